"""The text header of a `.raw` or `.dat` file: its format, its sensor's size, and where its words begin."""

import re
from dataclasses import dataclass, field

from gestured.sources.damage import RecordingError
from gestured.sources.formats import Export, Format

MAX_HEADER_BYTES = 64 * 1024
MAX_SIDE = 2048

_TEXT = rb"[^\x00-\x08\x0a-\x1f]"
_ENDED_HEADER = re.compile(rb"(?:%" + _TEXT + rb"*+\r?\n)*?% end *\r?\n")
# With no "% end", words that happen to start with "%" must not pass for a line.
_OPEN_HEADER = re.compile(rb"(?:% \w[\t -~]{2,}+\r?\n)*")
_ONLY_HEADER_TEXT = re.compile(rb"(?:%" + _TEXT + rb"*+\r?\n?)++")
_DAT_PIXEL_EVENTS = (bytes([0, 8]), bytes([12, 8]))
"""The type and size that follow a DAT file's text: Event2d or EventCD, of 8 bytes."""

_GENX320 = "320x320"
_SIZE_BY_SYSTEM_ID = {"21": "640x480", "49": "1280x720", "59": _GENX320}
_SIZE_BY_PLUGIN = {"genx320": _GENX320, "gen3": "640x480", "gen4": "1280x720", "imx636": "1280x720"}


@dataclass(frozen=True)
class Header:
    """What a file says of itself. None stands for what it does not say."""

    format: Format | Export | None
    size: str | None
    size_bytes: int
    legacy_layout: bool | None = None
    """Whether the halves of EVT2.1 words are swapped."""
    origin_us: int = 0
    fields: dict[str, str] = field(default_factory=dict)


def parse_header(start: bytes, named_dat: bool = False) -> Header:
    """Parse a file's first bytes: more than `MAX_HEADER_BYTES` of them, unless that is the whole file."""
    text = _header_text(start)
    written = dict(re.findall(r"^% (\S+)[ \t]+(.*\S)", text.decode(errors="replace"), re.MULTILINE))
    fields = _plain_fields(written)
    format, size = _format(fields), _size(fields)
    if text and not format and named_dat:
        _check_dat(fields, start[len(text) : len(text) + 2])
        return Header(Export.DAT, size, len(text) + 2, origin_us=int(fields.get("t0", 0)), fields=written)
    legacy = {"little": False, "legacy": True}.get(fields.get("endianness", ""))
    return Header(format, size, len(text), legacy, fields=written)


def _check_dat(fields: dict[str, str], type_and_size: bytes) -> None:
    if (version := fields.get("version", "2")) != "2":
        raise RecordingError(f"DAT version {version[:40]!r} is not supported; export the recording again")
    if type_and_size not in _DAT_PIXEL_EVENTS:
        raise RecordingError("this DAT file holds no pixel events; use the one whose name ends in _cd.dat")
    if not re.fullmatch(r"-?[0-9]{1,17}", origin := fields.get("t0", "0")):
        raise RecordingError(f"the header's T0 is {origin[:40]!r}; correct it to whole microseconds")


def _header_text(start: bytes) -> bytes:
    ended = _ENDED_HEADER.match(start, endpos=MAX_HEADER_BYTES)
    past_limit = MAX_HEADER_BYTES + 1
    if not ended and len(start) >= past_limit and _ONLY_HEADER_TEXT.fullmatch(start, endpos=past_limit):
        raise RecordingError(f"the header is over the limit of {MAX_HEADER_BYTES // 1024} KiB; shorten it")
    header = ended or _OPEN_HEADER.match(start)
    return header[0] if header else b""


def _plain_fields(written: dict[str, str]) -> dict[str, str]:
    """The header's lines in lower case, with the options of its `format` line as if they were lines too."""
    fields = {key.lower(): value.lower() for key, value in written.items()}
    if "format" in fields:
        fields["format"], *options = fields["format"].split(";")
        for key, _, value in (option.partition("=") for option in options):
            fields[key.strip()] = value.strip()
    return fields


def _format(fields: dict[str, str]) -> Format | None:
    name = fields.get("format") or ("evt" + fields["evt"] if "evt" in fields else None)
    if name is None:
        return None
    try:
        return Format(name.strip().removesuffix(".0").replace(".", ""))
    except ValueError:
        raise RecordingError(
            f"the format {name[:40].upper()!r} is not supported; record in EVT2, EVT2.1 or EVT3"
        ) from None


def _size(fields: dict[str, str]) -> str | None:
    if "width" in fields and "height" in fields:
        return f"{fields['width']}x{fields['height']}"
    plugin = fields.get("plugin_name", "")
    by_plugin = next((size for sensor, size in _SIZE_BY_PLUGIN.items() if sensor in plugin), None)
    return fields.get("geometry") or _SIZE_BY_SYSTEM_ID.get(fields.get("system_id", "")) or by_plugin


def parse_size(size: str) -> tuple[int, int]:
    sides = re.fullmatch(r"([0-9]{1,4})x([0-9]{1,4})", size)
    if not sides or not all(1 <= int(side) <= MAX_SIDE for side in sides.groups()):
        raise RecordingError(
            f"the sensor size is given as {size[:40]!r}; pass --size with sides of 1 to {MAX_SIDE} pixels"
        )
    return int(sides[1]), int(sides[2])
