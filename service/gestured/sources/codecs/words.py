"""Reads the files that are a run of words: `.raw`, `.dat` and bare dumps."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from gestured.events import Events
from gestured.sources.codecs.dat import decode_dat
from gestured.sources.codecs.decoder import Decoder, Integers, Kernel
from gestured.sources.codecs.evt2 import decode_evt2, decode_evt21, from_legacy
from gestured.sources.codecs.evt3 import decode_evt3
from gestured.sources.codecs.frames import FRAMINGS, find_frame_bytes
from gestured.sources.codecs.raw_header import Header
from gestured.sources.codecs.sniffing import guess_format, is_legacy, sample
from gestured.sources.damage import RecordingError
from gestured.sources.formats import Export, Format

_WORDS: dict[Format | Export, tuple[Kernel, str]] = {
    Format.EVT2: (decode_evt2, "<u4"),
    Format.EVT21: (decode_evt21, "<u8"),
    Format.EVT3: (decode_evt3, "<u2"),
    Export.DAT: (decode_dat, "<u8"),
}
_PROBE_BYTES = 512 << 10
_HEADER_PROBE_BYTES, _MIN_DOUBT_BYTES = 16 << 10, 1024
"""A header's format is checked on fewer words than a dump's, and is believed if there are very few."""

_MAX_OUTSIDE_SHARE = 0.1


@dataclass(frozen=True)
class WordReader:
    format: Format | Export
    legacy_layout: bool = False
    frame_bytes: int | None = None

    def read(self, file: BinaryIO, decoder: Decoder, chunk_bytes: int) -> Iterator[Events]:
        return decoder.decode(_WORDS[self.format][0], self._chunks(file, decoder, chunk_bytes))

    def _chunks(self, file: BinaryIO, decoder: Decoder, chunk_bytes: int) -> Iterator[Integers]:
        dtype = np.dtype(_WORDS[self.format][1])
        buffer = np.empty(max((self.frame_bytes or chunk_bytes) // dtype.itemsize, 1), dtype)
        while size_bytes := file.readinto(buffer):  # type: ignore[attr-defined]
            whole, trailing_bytes = divmod(size_bytes, dtype.itemsize)
            words = from_legacy(buffer[:whole]) if self.legacy_layout else buffer[:whole]
            yield FRAMINGS[Format(self.format)].payload(words) if self.frame_bytes else words
            if trailing_bytes:
                decoder.damage.trailing_bytes = trailing_bytes
                return


def word_reader(
    file: BinaryIO, header: Header, given: Format | None, size: tuple[int, int], size_assumed: bool
) -> WordReader:
    """Look at the first words, to learn what the header leaves out and to check what it and the user say."""
    if isinstance(header.format, Export):
        return WordReader(header.format)
    file.seek(header.size_bytes)
    start = file.read(_PROBE_BYTES)
    if header.format:
        format = _format_under_header(start, header.format, given, size)
    else:
        format = _format_of_dump(start, given, size)
    if size_assumed and not given:
        raise RecordingError("the header gives no sensor size; pass --size, which is 320x320 for a GenX320")
    if size_assumed and sample(start, format).outside_share(*size) > _MAX_OUTSIDE_SHARE:
        raise RecordingError(
            "it states no sensor size, and many of its events lie beyond 320x320; pass --size"
        )
    if format is Format.EVT21 and (
        is_legacy(start) if header.legacy_layout is None else header.legacy_layout
    ):
        return WordReader(format, legacy_layout=True)
    file.seek(header.size_bytes)
    total_bytes = os.fstat(file.fileno()).st_size - header.size_bytes
    return WordReader(format, frame_bytes=find_frame_bytes(file, start, total_bytes, FRAMINGS[format]))


def _format_under_header(start: bytes, stated: Format, given: Format | None, size: tuple[int, int]) -> Format:
    """The header outranks the user, unless its words are plainly of another format."""
    start = start[:_HEADER_PROBE_BYTES]
    found = guess_format(start, size, stated) if len(start) >= _MIN_DOUBT_BYTES else None
    if found in (None, stated):
        return stated
    if given and found is given:
        return given
    raise RecordingError(f"its header says {stated}, but its words are {found}; pass --format {found}")


def _format_of_dump(start: bytes, given: Format | None, size: tuple[int, int]) -> Format:
    found = guess_format(start, size, given)
    if given and (found is given or not start):
        return given
    if found and given:
        raise RecordingError(f"its words are {found}, not {given}; pass --format {found}")
    if found:
        raise RecordingError(
            f"no header names an event format, and its words look like {found}; pass --format {found}"
        )
    if start and start.isascii() and start.decode().translate(dict.fromkeys(b"\t\r\n")).isprintable():
        raise RecordingError("this is a text file; if it lists events, give it the suffix .csv")
    if given:
        raise RecordingError(f"its words are not {given}, nor any other format of --format; check the file")
    raise RecordingError(
        f"no header names an event format; if this is a bare dump of events, pass --format {'|'.join(Format)}"
    )
