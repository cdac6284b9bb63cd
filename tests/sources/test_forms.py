"""Files as users save them: each gives the right events, or a refusal that names what it is."""

import gzip
import io
import pickle
import struct

import numpy as np
import pytest

from benchmarks.evt3_writer import write_evt3
from gestured import read_raw
from gestured.events import EVENT_DTYPE
from gestured.sources.damage import RecordingError
from gestured.sources.raw import RawRecording
from gestured.sources.raw_writer import RawEncoder

FORMATS = ["evt2", "evt21", "evt3"]
ROWS = [(12, 34, 1, 3_000_250), (319, 0, 0, 3_001_000), (5, 319, 1, 4_999_999)]
TABLE = np.array(ROWS)
SPLIT = np.array(
    [(1, 3, 0, 250, 12, 34), (2, 3, 0, 300, 0, 0), (0, 3, 1, 0, 319, 0), (1, 4, 999, 999, 5, 319)]
)
MARKERS = {"evt2": b"\x19\0\0\xe0", "evt21": b"\0\0\0\0\x19\0\0\xe0", "evt3": b"\x19\xe0"}


@pytest.fixture
def read(tmp_path):
    def read(name, content, *options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return [row for events in read_raw(tmp_path / name, *options) for row in events.tolist()]

    return read


def saved(array, save=np.save, **options):
    save(file := io.BytesIO(), array, **options)
    return file.getvalue()


def lines(pattern):
    return "".join(
        pattern.format(x=x, y=y, p=p, t=t, on=bool(p), s=t / 1e6, ms=t / 1e3) + "\n" for x, y, p, t in ROWS
    )


def stream(count, gap_us=40, side=320):
    rng, events = np.random.default_rng(count), np.zeros(count, EVENT_DTYPE)
    events["x"], events["y"] = rng.integers(side, size=(2, count))
    events["p"], events["t"] = rng.integers(2, size=count), np.arange(count) * gap_us
    return events


def dump(events, format, folder):
    """The words of a recording, without its header."""
    if format == "evt3":
        write_evt3(folder / "made.raw", [events])
        return (folder / "made.raw").read_bytes().partition(b"% end\n")[2]
    encoder = RawEncoder(format)
    return encoder.header.partition(b"% end\n")[2] + encoder.encode(events)


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("t,x@320,y@320,on\r\n" + lines("{t},{x},{y},{p}\r"), id="faery"),
        pytest.param(
            saved(SPLIT, np.savetxt, fmt="%d", delimiter=",", header="type,sec,ms,us,x,y"), id="OpenMV"
        ),
        pytest.param(saved(SPLIT, np.savetxt, fmt="%d", delimiter=","), id="OpenMV with no names"),
        pytest.param(saved(TABLE, np.savetxt, delimiter=","), id="numpy's exponents"),
        pytest.param(lines("{t},{x},{y},{p}"), id="time first"),
        pytest.param(lines("{x}\t{y}\t{t}\t{p}"), id="polarity last"),
        pytest.param(",x,y,p,t\n" + lines("7,{x},{y},{on},{t}"), id="pandas"),
        pytest.param("X;Y;Polarity;Time [ms]\n" + lines("{x};{y};{p};{ms}").replace(".", ","), id="ms"),
        pytest.param("timestamp (s),x,y,pol\n" + lines("{s:.9f},{x},{y},{p}"), id="seconds"),
        pytest.param("x,y,p,t_ns\n" + lines("{x},{y},{p},{t}000"), id="ns"),
        pytest.param(
            "x,y,type,note,p,t (\u00b5s)\n" + lines('{x},{y},cd,"a, b",{p},{t}'), id="other columns"
        ),
        pytest.param("% made 1,2,3,4\nx,y,p,t\n" + lines("{x},{y},{p},{t}"), id="numbers in a comment"),
    ],
)
def test_csv(read, text):
    assert read("a.csv", text) == ROWS


def test_a_csv_s_names_can_give_the_size_and_a_stated_size_outranks_them(read):
    text = "t,x@640,y@480,on\n5,639,479,1\n"
    assert read("a.txt", text) == [(639, 479, 1, 5)]
    assert read("a.txt", text, None, (320, 320)) == []
    assert read("a.csv", "639,479,1,5\n", None, (640, 480)) == [(639, 479, 1, 5)]


@pytest.mark.parametrize(
    "text",
    [
        "x,y,p,t\n1,2,1,1.44E+06\n",
        "x,y,p,t\n1,2,1,1" + "0" * 17 + "\n",
        "x,y,p,t\n1,2,1,maybe\n",
        "x,y,p,t\n1,2,1\n1,2,1,5\n",
        "x,y,p,t,t_s\n1,2,1,5,5\n",
        "5,6,7,1\n8,9,10,0\n",
        "0.25,1,2,1\n",
        "0.25 1 2 1\n",
    ],
)
def test_a_csv_that_is_not_clear_is_refused(read, text):
    with pytest.raises(RecordingError, match=r"name th\w+ columns"):
        read("a.csv", text)


@pytest.mark.parametrize(
    "array",
    [
        pytest.param(np.array(ROWS, EVENT_DTYPE), id="ours"),
        pytest.param(
            np.array(
                [(t, x, y, p) for x, y, p, t in ROWS], [("t", ">u8"), ("x", "u2"), ("y", "u2"), ("on", "?")]
            ),
            id="faery",
        ),
        pytest.param(np.rec.fromarrays((TABLE / (1, 1, 1, 1e6)).T, names="x,y,polarity,t_s"), id="seconds"),
        pytest.param(SPLIT.astype(np.uint16), id="OpenMV"),
        pytest.param(TABLE, id="plain"),
        pytest.param(TABLE * (1, 1, 2, 1.0) - (0, 0, 1, 0), id="floats, with -1 for darker"),
        pytest.param(np.asfortranarray(TABLE[:, [3, 0, 1, 2]]), id="time first, by column"),
        pytest.param(TABLE.T.copy(), id="a row for each field"),
    ],
)
def test_npy(read, array):
    assert read("a.npy", saved(array)) == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (saved(TABLE / (1, 1, 1, 1e6)), "3.00025.*whole microseconds"),
        (saved(np.zeros((320, 320))), "which of its columns"),
        (saved(np.zeros((2, 320, 320))), "not a table"),
        (saved(np.array([[print] * 4])), "not a table"),
        (saved(np.array([(1, 2, 7, 3)], EVENT_DTYPE)), "p = 7"),
        (saved(TABLE) * 2, "join the arrays"),
        (saved(TABLE)[:40], "damaged"),
    ],
    ids=range(7),
)
def test_an_array_that_is_not_events_is_refused(read, content, message):
    with pytest.raises(RecordingError, match=message):
        read("a.npy", content)


def test_a_cut_array_keeps_its_whole_events(tmp_path):
    (tmp_path / "a.npy").write_bytes(saved(TABLE)[:-5])
    recording = RawRecording(tmp_path / "a.npy")
    assert ([events.tolist() for events in recording], recording.damage.missing_bytes) == ([ROWS[:2]], 5)


def test_a_dat_file_s_times_count_from_its_origin(read):
    words = b"".join(struct.pack("<II", t - 3_000_000, x | y << 14 | p << 28) for x, y, p, t in ROWS)
    assert read("a.dat", b"% Version 2\n% T0 3000000\n\x0c\x08" + words) == ROWS
    with pytest.raises(RecordingError, match="T0 is 'noon'"):
        read("a.dat", b"% Version 2\n% T0 noon\n\x0c\x08" + words)


@pytest.mark.parametrize(("count", "gap_us"), [(12, 70), (3000, 1), (3000, 40), (3000, 50_000)])
@pytest.mark.parametrize("format", FORMATS)
def test_a_dump_is_read_in_its_own_format_and_refused_in_any_other(read, tmp_path, format, count, gap_us):
    words = dump(events := stream(count, gap_us), format, tmp_path)
    assert read("a.bin", words, format) == events.tolist()
    for wrong in {None, *FORMATS} - {format}:
        with pytest.raises(RecordingError, match=f"pass --format {format}$"):
            read("a.bin", words, wrong)


def test_a_header_that_names_the_wrong_format_can_be_overruled(read, tmp_path):
    content = b"% evt 2.0\n% geometry 320x320\n" + dump(events := stream(500), "evt21", tmp_path)
    with pytest.raises(RecordingError, match="header says evt2, but its words are evt21"):
        read("a.raw", content)
    assert read("a.raw", content, "evt21") == events.tolist()


def test_a_dump_from_a_larger_sensor_needs_its_size(read, tmp_path):
    words = dump(events := stream(500, side=480), "evt3", tmp_path)
    with pytest.raises(RecordingError, match="--size"):
        read("a.bin", words, "evt3")
    assert read("a.bin", words, "evt3", (640, 480)) == events.tolist()


def frames(words, format, frame_bytes, fresh):
    """Two buffers take turns, and keep what they held beyond each frame's end."""
    rng, marker = np.random.default_rng(0), MARKERS[format]
    buffers, written = [bytearray(frame_bytes), bytearray(frame_bytes)], []
    if not fresh:
        buffers = [bytearray(words[:frame_bytes]) for _ in buffers]
        words = words[8 * frame_bytes :]
    kept = words
    while words:
        payload = words[: 8 * rng.integers(frame_bytes // 32, frame_bytes // 10)]
        buffers[0][: len(payload + marker)] = payload + marker
        written.append(bytes(buffers[0]))
        words, buffers = words[len(payload) :], buffers[::-1]
    return b"".join(written), kept


@pytest.mark.parametrize("fresh", [True, False])
@pytest.mark.parametrize("frame_bytes", [1024, 2400])
@pytest.mark.parametrize("format", FORMATS)
def test_the_stale_tails_of_v4l2_frames_are_left_out(read, tmp_path, format, frame_bytes, fresh):
    content, words = frames(dump(stream(9000, 700), format, tmp_path), format, frame_bytes, fresh)
    assert read("a.bin", content, format) == read("b.bin", words, format) != []


def test_frames_whose_size_is_not_clear_are_refused(read, tmp_path):
    content, _ = frames(dump(stream(9000, 700), "evt21", tmp_path), "evt21", 1024, fresh=False)
    with pytest.raises(RecordingError, match="V4L2 frames"):
        read("a.bin", content[:-8], "evt21")


def test_end_markers_with_no_tails_lose_nothing(read, tmp_path):
    words = dump(events := stream(900), "evt21", tmp_path)
    content = MARKERS["evt21"].join(words[start : start + 400] for start in range(0, len(words), 400))
    assert read("a.bin", content, "evt21") == events.tolist()


@pytest.mark.parametrize("format", [None, "evt2", "evt3"])
@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"#!AER-DAT3.1\r\n" + bytes(99), "AEDAT"),
        (b"\x89HDF\r\n\x1a\n" + bytes(99), "HDF5"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 5\n", "git lfs pull"),
        (saved(TABLE, np.savez), "npz"),
        (gzip.compress(b"% evt 2.0\n"), "unpack"),
        (pickle.dumps(ROWS, 4), "pickle"),
        (b"\0\0\0\x18ftypmp42" + bytes(99), "video"),
        (b"\n<!DOCTYPE html>", "web page"),
        (b"1,2,1,5\n" * 99, "text file"),
        (np.random.default_rng(0).bytes(9999), "--format"),
    ],
    ids=range(10),
)
def test_a_foreign_file_is_refused_by_name(read, content, kind, format):
    with pytest.raises(RecordingError, match=kind):
        read("a.raw", content, format)
