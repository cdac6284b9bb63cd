"""The text header of a `.raw` or `.dat` file: its format, its sensor's size, and where its words begin."""

import re
from dataclasses import dataclass

from gestured.sources.damage import RecordingError
from gestured.sources.formats import Export, Format

MAX_HEADER_BYTES = 64 * 1024
MAX_SIDE = 2048

_TEXT = rb"[^\x00-\x08\x0a-\x1f]"
_ENDED_HEADER = re.compile(rb"(?:%" + _TEXT + rb"*+\r?\n)*?% end *\r?\n")
# With no "% end", words that happen to start with "%" must not pass for a line.
_OPEN_HEADER = re.compile(rb"(?:% \w[\t -~]{2,}+\r?\n)*")
_ONLY_HEADER_TEXT = re.compile(rb"(?:%" + _TEXT + rb"*+\r?\n?)++")
_HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_DAT_PIXEL_EVENTS = (bytes([0, 8]), bytes([12, 8]))
"""The type and size that follow a DAT file's text: Event2d or EventCD, of 8 bytes."""

_GENX320 = "320x320"
_SIZE_BY_SYSTEM_ID = {"21": "640x480", "49": "1280x720", "59": _GENX320}
_SIZE_BY_PLUGIN = {"genx320": _GENX320, "gen3": "640x480", "gen4": "1280x720", "imx636": "1280x720"}
_FORMAT_OPTION = f"--format {'|'.join(Format)}"


@dataclass(frozen=True)
class Header:
    format: Format | Export
    width: int
    height: int
    legacy_layout: bool | None
    """Whether the halves of EVT2.1 words are swapped; None where the header does not say."""
    size_bytes: int
    size_assumed: bool = False
    """Whether this is an export that states no size, and is taken for a GenX320's."""


def export_header(format: Export, size: str | None, size_bytes: int) -> Header:
    return Header(format, *_parse_size(size or _GENX320), None, size_bytes, size_assumed=not size)


def parse_header(start: bytes, fallback: Format | None = None, named_dat: bool = False) -> Header:
    """Parse a file's first bytes: more than `MAX_HEADER_BYTES` of them, unless that is the whole file.

    `fallback` is the format of a file that does not state its own, and lets its size default to 320x320.
    """
    if not start:
        raise RecordingError("the file is empty; record or copy it again")
    if start.startswith(_HDF5_SIGNATURE):
        raise RecordingError("this is an HDF5 file, which needs the vendor's codec; use the .raw recording")
    text = _header_text(start)
    fields = _fields(text.decode(errors="replace"))
    if named_dat and text and not _format(fields):
        return _dat_header(fields, start[len(text) : len(text) + 2], len(text))
    format = _format(fields) or fallback
    if format is None:
        raise RecordingError(
            f"no header names an event format; if this is a bare dump of events, pass {_FORMAT_OPTION}"
        )
    size = _size(fields) or (fallback and _GENX320)
    if not size:
        raise RecordingError(f"the header gives no sensor size; pass --format {format} to read it as 320x320")
    width, height = _parse_size(size)
    legacy = {"little": False, "legacy": True}.get(fields.get("endianness", ""))
    return Header(format, width, height, legacy, len(text))


def _dat_header(fields: dict[str, str], type_and_size: bytes, text_bytes: int) -> Header:
    if (version := fields.get("version", "2")) != "2":
        raise RecordingError(f"DAT version {version[:40]!r} is not supported; export the recording again")
    if type_and_size not in _DAT_PIXEL_EVENTS:
        raise RecordingError("this DAT file holds no pixel events; use the one whose name ends in _cd.dat")
    return export_header(Export.DAT, _size(fields), text_bytes + len(type_and_size))


def _header_text(start: bytes) -> bytes:
    ended = _ENDED_HEADER.match(start, endpos=MAX_HEADER_BYTES)
    past_limit = MAX_HEADER_BYTES + 1
    if not ended and len(start) >= past_limit and _ONLY_HEADER_TEXT.fullmatch(start, endpos=past_limit):
        raise RecordingError(f"the header is over the limit of {MAX_HEADER_BYTES // 1024} KiB; shorten it")
    header = ended or _OPEN_HEADER.match(start)
    return header[0] if header else b""


def _fields(text: str) -> dict[str, str]:
    """The header's lines, with the options of its `format` line as if they were lines too."""
    fields = dict(re.findall(r"^% (\S+)[ \t]+(.*\S)", text.lower(), re.MULTILINE))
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


def _parse_size(size: str) -> tuple[int, int]:
    sides = re.fullmatch(r"([0-9]{1,4})x([0-9]{1,4})", size)
    if not sides or not all(1 <= int(side) <= MAX_SIDE for side in sides.groups()):
        raise RecordingError(
            f"the header gives the sensor size {size[:40]!r}; correct it to sides of 1 to {MAX_SIDE} pixels"
        )
    return int(sides[1]), int(sides[2])
