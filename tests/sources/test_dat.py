import struct

import pytest

from gestured.sources import raw
from gestured.sources.damage import RecordingError
from gestured.sources.raw import RawRecording

HEADER = b"% Date 2026-03-01 10:00:00\n% Height 480\n% Version 2\n% Width 640\n"
CD = b"\x0c\x08"


@pytest.fixture
def read(tmp_path):
    def read(content, format=None):
        (tmp_path / "a_cd.DAT").write_bytes(content)
        recording = RawRecording(tmp_path / "a_cd.DAT", format)
        return [row for events in recording for row in events.tolist()], recording

    return read


def at(*times_us):
    return b"".join(struct.pack("<II", t_us % 2**32, 0) for t_us in times_us)


@pytest.mark.parametrize(
    "start",
    [HEADER + CD, HEADER + b"% end\n" + CD, b"% Data file containing CD events.\n" + HEADER + b"\0\x08"],
)
def test_the_published_layout(read, start):
    # By hand: t 1000, then x 639 in bits 0-13, y 2 in bits 14-27 and polarity 1 in bit 28.
    events, recording = read(start + bytes.fromhex("e8030000 7f820010  e9030000 01c07700"))
    assert events == [(639, 2, 1, 1000), (1, 479, 0, 1001)]
    assert (recording.format, recording.width, recording.height) == ("dat", 640, 480)
    assert not recording.damage


@pytest.mark.parametrize("chunk_bytes", [8, 1024])
def test_times_are_kept_and_the_wrap_is_undone(read, monkeypatch, chunk_bytes):
    monkeypatch.setattr(raw, "CHUNK_BYTES", chunk_bytes)
    times_us = [2**32 - 9_000_000, 2**32 - 5, 2**32 + 7, 2**32 + 3_000_000]
    events, recording = read(HEADER + CD + at(*times_us))
    assert [event[3] for event in events] == times_us
    assert (recording.duration_us, bool(recording.damage)) == (12_000_000, False)


def test_a_cut_file_keeps_its_whole_events(read):
    events, recording = read(HEADER + CD + at(1, 2)[:-3])
    assert (len(events), recording.damage.trailing_bytes) == (1, 5)


def test_a_dump_of_words_may_be_named_dat(read):
    words = struct.pack("<II", 0x8000_0000, 5)
    assert read(words, "evt2")[0] == read(b"% evt 2.0\n% system_ID 59\n" + words)[0] == [(0, 5, 0, 0)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + b"\x0e\x08" + at(1), r"no pixel events.*_cd\.dat"),
        (HEADER.replace(b"Version 2", b"Version 1") + CD, "version '1'"),
        (b"% Version 2\n" + CD + struct.pack("<II", 1, 320), "no sensor size"),
    ],
)
def test_refusals_name_their_cause(read, content, message):
    with pytest.raises(RecordingError, match=message):
        read(content)
