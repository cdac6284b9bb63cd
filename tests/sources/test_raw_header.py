import pytest

from gestured.sources.codecs.raw_header import MAX_HEADER_BYTES, parse_header
from gestured.sources.damage import RecordingError
from gestured.sources.raw import RawRecording

WORDS = bytes.fromhex("15240180 16240180")


@pytest.fixture
def opened(tmp_path):
    def opened(content, *options, **named):
        (tmp_path / "a.raw").write_bytes(content)
        return RawRecording(tmp_path / "a.raw", *options, **named)

    return opened


@pytest.mark.parametrize(
    ("text", "format", "size"),
    [
        ("% endianness little\n% format EVT21;height=320;width=320\n% end\n", "evt21", (320, 320)),
        ("% format EVT3;width=1280;height=720\r\n% end\r\n", "evt3", (1280, 720)),
        ("% evt 2.1\n% geometry 320x320\n", "evt21", (320, 320)),
        ("% evt 2.0\n% system_ID 21\n", "evt2", (640, 480)),
        ("% evt 3.0\n% plugin_name hal_plugin_imx636_evk4\n", "evt3", (1280, 720)),
        ("% wearer Zoë\n%\n% evt 2.0\n% system_ID 59\n% end\n", "evt2", (320, 320)),
    ],
)
def test_spellings(opened, text, format, size):
    recording = opened(text.encode() + WORDS)
    assert (recording.format, (recording.width, recording.height)) == (format, size)
    assert parse_header(text.encode() + WORDS).size_bytes == len(text.encode())


@pytest.mark.parametrize("words", [b"% \x00\x00", b"% A\n", b"%\n\x00\x80"])
def test_words_that_start_with_a_percent_sign_are_not_header(words):
    text = b"% evt 2.0\n% geometry 320x320\n"
    assert parse_header(text + words + WORDS).size_bytes == len(text)


def test_a_stated_format_makes_a_bare_dump_a_genx320_recording(opened):
    recording = opened(WORDS, "evt2")
    assert (recording.format, recording.width, recording.height) == ("evt2", 320, 320)


def test_a_header_outranks_a_stated_format(opened):
    recording = opened(b"% evt 2.0\n% geometry 640x480\n", "evt3")
    assert (recording.format, recording.width) == ("evt2", 640)


@pytest.mark.parametrize("size", [(320, 320), "320x320"])
@pytest.mark.parametrize("line", [b"% system_ID 21\n", b"% geometry 0x0\n", b""])
def test_a_stated_size_outranks_a_header(opened, line, size):
    recording = opened(b"% evt 2.0\n" + line + WORDS + bytes([7, 0, 0, 0]), size=size)
    assert (recording.width, recording.height) == (320, 320)
    assert [events.tolist() for events in recording] == [[(0, 7, 0, 64)]]


@pytest.mark.parametrize("size", [(0, 320), (320, 4096), (320,), (320.5, 320), "big", 320])
def test_a_size_that_is_none_is_refused(opened, size):
    with pytest.raises(RecordingError, match="sides of 1 to 2048"):
        opened(b"% evt 2.0\n", size=size)


def test_a_header_s_lines_are_kept_as_written(opened):
    assert opened("% evt 2.0\n% system_ID 59\n% Wearer Zoë A\n% end\n".encode()).fields["Wearer"] == "Zoë A"


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (b"", "empty"),
        (WORDS, "look like evt2; pass --format evt2"),
        (bytes(range(100)), "--format evt2.evt21.evt3"),
        (b"\x89HDF\r\n\x1a\n" + WORDS, "HDF5"),
        (b"% format EVT4;height=320;width=320\n", "'EVT4'.*EVT2, EVT2.1 or EVT3"),
        (b"% evt 2.0\n", "no sensor size.*--size"),
        (b"% evt 2.0\n% geometry 0x320\n", "'0x320'"),
        (b"% format EVT2;height=320;width=99999\n", "'99999x320'.*2048"),
        pytest.param(b"% key value\n" * MAX_HEADER_BYTES, "64 KiB", id="many lines"),
        pytest.param(b"% key " + b"v" * MAX_HEADER_BYTES, "64 KiB", id="one long line"),
    ],
)
def test_refusals_name_their_cause(opened, start, message):
    with pytest.raises(RecordingError, match=message):
        opened(start)
