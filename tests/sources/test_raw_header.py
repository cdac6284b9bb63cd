import pytest

from gestured.sources.codecs.raw_header import MAX_HEADER_BYTES, parse_header
from gestured.sources.damage import RecordingError
from gestured.sources.formats import Format

WORDS = bytes.fromhex("15240180 16240180")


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
def test_spellings(text, format, size):
    header = parse_header(text.encode() + WORDS)
    assert (header.format, (header.width, header.height)) == (format, size)
    assert header.size_bytes == len(text.encode())


@pytest.mark.parametrize("words", [b"% \x00\x00", b"% A\n", b"%\n\x00\x80"])
def test_words_that_start_with_a_percent_sign_are_not_header(words):
    text = b"% evt 2.0\n% geometry 320x320\n"
    assert parse_header(text + words + WORDS).size_bytes == len(text)


def test_a_stated_format_makes_a_bare_dump_a_genx320_recording():
    header = parse_header(WORDS, Format.EVT3)
    assert (header.format, header.width, header.height, header.size_bytes) == ("evt3", 320, 320, 0)


def test_a_header_outranks_a_stated_format():
    header = parse_header(b"% evt 2.0\n% geometry 640x480\n", Format.EVT3)
    assert (header.format, header.width) == ("evt2", 640)


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (b"", "empty"),
        (WORDS, "--format evt2.evt21.evt3"),
        (b"\x89HDF\r\n\x1a\n" + WORDS, "HDF5"),
        (b"% format EVT4;height=320;width=320\n", "'EVT4'.*EVT2, EVT2.1 or EVT3"),
        (b"% evt 2.0\n", "no sensor size.*--format evt2"),
        (b"% evt 2.0\n% geometry 0x320\n", "'0x320'"),
        (b"% format EVT2;height=320;width=99999\n", "'99999x320'.*2048"),
        pytest.param(b"% key value\n" * MAX_HEADER_BYTES, "64 KiB", id="many lines"),
        pytest.param(b"% key " + b"v" * MAX_HEADER_BYTES, "64 KiB", id="one long line"),
    ],
)
def test_refusals_name_their_cause(start, message):
    with pytest.raises(RecordingError, match=message):
        parse_header(start)
