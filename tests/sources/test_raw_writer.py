import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gestured.events import EVENT_DTYPE
from gestured.sources.damage import RecordingError
from gestured.sources.raw import RawRecording
from gestured.sources.raw_writer import RawWriter

HOUR_US = 3_600_000_000
GAPS_US = st.sampled_from([0, 0, 0, 1, 64, -62, 300_000, 2**32, 2**34, 3 * HOUR_US, 24 * HOUR_US])
ROWS = st.tuples(st.integers(0, 319), st.sampled_from([0, 319]), st.integers(0, 1), GAPS_US)


@pytest.mark.parametrize("format", ["evt2", "evt21"])
@settings(derandomize=True, deadline=None, max_examples=80)
@given(rows=st.lists(ROWS, min_size=1, max_size=40), pieces=st.integers(1, 5))
def test_events_read_back_unchanged(tmp_path_factory, format, rows, pieces):
    events = np.array(rows, EVENT_DTYPE)
    events["t"] = events["t"].cumsum().clip(0)
    path = tmp_path_factory.getbasetemp() / "round_trip.raw"
    with RawWriter(path, format) as writer:
        for piece in np.array_split(events, pieces):
            writer.write(piece)
    recording = RawRecording(path)
    assert np.concatenate(list(recording)).tolist() == events.tolist()
    assert (recording.format, recording.width, recording.height) == (format, 320, 320)
    assert not recording.damage


def test_neighbours_share_an_evt21_word_as_on_the_sensor(tmp_path):
    with RawWriter(tmp_path / "a.raw", comments={"origin": "simulated"}) as writer:
        writer.write(np.array([(x, 7, 1, 133) for x in (33, 35, 63, 64)], EVENT_DTYPE))
    header, words = (tmp_path / "a.raw").read_bytes().split(b"% end\n")
    assert b"% format EVT21;endianness=little;height=320;width=320\n" in header
    assert b"% origin simulated\n" in header
    expected = [0x8000_0000_0000_0000, 0x8000_0002_0000_0000, 0x1141_0007_8000_000A, 0x1142_0007_0000_0001]
    assert np.frombuffer(words, "<u8").tolist() == expected


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ((320, 0, 0, 0), "x = 320"),
        ((0, 400, 0, 0), "y = 400"),
        ((0, 0, -1, 0), "p = -1"),
        ((0, 0, 0, -5), "t = -5"),
    ],
)
def test_an_event_that_does_not_fit_is_refused(tmp_path, row, message):
    with RawWriter(tmp_path / "a.raw") as writer, pytest.raises(RecordingError, match=message):
        writer.write(np.array([row], EVENT_DTYPE))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"format": "evt3"}, "evt2, evt21"),
        ({"comments": {"geometry": "1x1"}}, "'geometry'"),
        ({"comments": {"note": "two\nlines"}}, "one line"),
        ({"comments": {"note": "n" * 70_000}}, "64 KiB"),
    ],
)
def test_bad_arguments_leave_no_file(tmp_path, arguments, message):
    with pytest.raises(RecordingError, match=message):
        RawWriter(tmp_path / "a.raw", **arguments)
    assert not list(tmp_path.iterdir())


def test_times_in_seconds_are_refused(tmp_path):
    events = np.array([(1, 2, 1, 0.25)], [("x", "u2"), ("y", "u2"), ("p", "i2"), ("t", "f8")])
    with (
        RawWriter(tmp_path / "a.raw") as writer,
        pytest.raises(RecordingError, match=r"a\.raw.*microseconds"),
    ):
        writer.write(events)


@pytest.mark.parametrize("back_us", [251_000, 3 * HOUR_US])
def test_a_big_step_back_is_refused_and_spoils_nothing(tmp_path, back_us):
    events = np.array([(0, 0, 0, 5 * HOUR_US + t_us) for t_us in (0, -back_us, -249_000)], EVENT_DTYPE)
    with RawWriter(tmp_path / "a.raw") as writer:
        for wrong in (events, events[1:]):
            with pytest.raises(RecordingError, match=f"steps back from {5 * HOUR_US} to"):
                writer.write(wrong)
            writer.write(events[:1])
        writer.write(events[2:])
    assert np.concatenate(list(RawRecording(writer.path))).tolist() == events[[0, 0, 2]].tolist()


@pytest.mark.parametrize("name", ["take.csv", "take.DAT", "take.npy", "take.hdf5", "take.mp4"])
def test_a_name_that_says_another_format_is_refused_and_its_file_kept(tmp_path, name):
    (tmp_path / name).write_text("precious")
    with pytest.raises(RecordingError, match=r"name it take\.raw"):
        RawWriter(tmp_path / name)
    assert (tmp_path / name).read_text() == "precious"


@pytest.mark.parametrize("format", ["evt2", "evt21"])
def test_a_still_ending_is_part_of_the_recording(tmp_path, format):
    with RawWriter(tmp_path / "a.raw", format) as writer:
        writer.write(np.array([(1, 2, 1, 500)], EVENT_DTYPE))
        for t_us in (510, 9 * HOUR_US, 0):
            writer.advance(t_us)
    recording = RawRecording(writer.path)
    assert ([events.tolist() for events in recording], recording.end_us) == ([[(1, 2, 1, 500)]], 9 * HOUR_US)
