import tracemalloc

import pytest

import gestured
from gestured.sources import raw
from gestured.sources.damage import RecordingError
from gestured.sources.raw import RawRecording

ROWS = "319,2,1,1000\n0,300,0,6000000000\n"
EVENTS = [(319, 2, 1, 1000), (0, 300, 0, 6_000_000_000)]


@pytest.fixture(params=[1, 13, raw.CHUNK_BYTES])
def read(tmp_path, monkeypatch, request):
    monkeypatch.setattr(raw, "CHUNK_BYTES", request.param)

    def read(text):
        (tmp_path / "a.csv").write_bytes(text.encode())
        recording = RawRecording(tmp_path / "a.csv")
        return [row for events in recording for row in events.tolist()], recording

    return read


@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        ROWS.rstrip(),
        ROWS.replace("\n", "\r"),
        "%geometry:320,320\n" + ROWS,
        "\ufeff" + ROWS.replace("\n", "\r\n,,,\r\n"),
        "sep=;\n" + ROWS.replace(",", ";"),
        "# x,y,p,t\n" + ROWS.replace(",", ".0, "),
        'Take 1\n\n,"Timestamp",X,Y,polarity\n0,"1000",319,2,1\n1,6000000000,0,300,-1\n',
    ],
)
def test_spellings_give_the_same_events(read, text):
    events, recording = read(text)
    assert (events, recording.format, recording.width, bool(recording.damage)) == (EVENTS, "csv", 320, False)


def test_the_geometry_line_gives_the_size(read):
    events, recording = read("%geometry:1280,720\n1279,719,1,5\n1280,0,1,6\n")
    assert (events, recording.width, recording.height) == ([(1279, 719, 1, 5)], 1280, 720)
    assert recording.damage.outside_events == 1


def test_a_cut_row_is_damage(read):
    events, recording = read(ROWS + "12,3")
    assert (events, recording.damage.trailing_bytes) == (EVENTS, 4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y,p,t\r\n1,2,0,3\r\n\r\n1,2,0,0.004\r\n", "line 4 is '1,2,0,0.004'.*whole microseconds"),
        (ROWS + "1,2,0,1.000\n", "line 3"),
        (ROWS + "#N/A,2,0,4\n", "line 3"),
        (ROWS + "-1,2,0,4\n", "line 3"),
        ("1000,319,2,1\n", "line 1.*x,y,p,t"),
        ("640,2,1,1000\n", "no sensor size"),
        ("when,column,row,sign\n0,1,1,1\n", "not a CSV of events"),
        ("gesture,start_us,end_us\npinch,1,2\n", "not a CSV of events"),
        pytest.param(ROWS + "1" * 5000, "4096 bytes", id="endless line"),
        ("", "empty"),
    ],
)
def test_refusals_name_their_cause(read, text, message):
    with pytest.raises(RecordingError, match=rf"a\.csv: .*{message}"):
        read(text)


def test_memory_does_not_grow_with_the_file(tmp_path):
    def peak_bytes(rows):
        (tmp_path / "long.csv").write_text("100,200,1,1000000000\n" * rows)
        tracemalloc.start()
        count = sum(map(len, gestured.read_raw(tmp_path / "long.csv")))
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert count == rows
        return peak

    assert peak_bytes(400_000) < 1.2 * peak_bytes(80_000)
