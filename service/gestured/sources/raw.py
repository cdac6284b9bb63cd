"""Reads Prophesee recordings and their exports as a stream of event arrays, in bounded memory."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from gestured.columns import Columns
from gestured.events import Events
from gestured.sources.codecs.dat import DatDecoder
from gestured.sources.codecs.decoder import Decoder
from gestured.sources.codecs.event_csv import CsvDecoder, parse_csv_header
from gestured.sources.codecs.evt2 import Evt2Decoder, Evt21Decoder
from gestured.sources.codecs.evt3 import Evt3Decoder
from gestured.sources.codecs.raw_header import MAX_HEADER_BYTES, parse_header
from gestured.sources.damage import Damage, RecordingError
from gestured.sources.formats import Export, Format

CHUNK_BYTES = 256 * 1024


class RawRecording:
    """A `.raw`, `.dat` or `.csv` file. The header is checked at once, and every iteration reads afresh.

    `format` is for a dump whose header does not state one. `damage`, `share_read`, and `start_us` and
    `end_us`, the first and last times stated, describe what the latest iteration has read so far.
    """

    def __init__(self, path: str | PathLike[str], format: str | None = None) -> None:
        self.path = Path(path)
        if format is not None and format not in list(Format):
            raise RecordingError(f"unknown format {format!r}; choose from {', '.join(Format)}")
        suffix = self.path.suffix.lower()
        with self._open() as file:
            start = file.read(MAX_HEADER_BYTES + 1)
            if start and suffix == ".csv":
                self._header, self._layout = parse_csv_header(start)
            else:
                self._header = parse_header(start, Format(format) if format else None, suffix == ".dat")
        self.format = self._header.format
        self.width = self._header.width
        self.height = self._header.height
        self.damage = Damage()
        self.start_us = self.end_us = 0
        self.share_read = 0.0

    @property
    def duration_us(self) -> int:
        return max(self.end_us - self.start_us, 0)

    def __iter__(self) -> Iterator[Events]:
        """Arrays of events in file order, none of them empty."""
        return (columns.events() for columns in self.columns())

    def columns(self) -> Iterator[Columns]:
        """The same events, in the form that a recognizer takes fastest."""
        decoder = self._decoder()
        self.damage, self.start_us, self.end_us = decoder.damage, 0, 0
        with self._open() as file:
            size_bytes = os.fstat(file.fileno()).st_size
            file.seek(self._header.size_bytes)
            for events in decoder.read(file, CHUNK_BYTES):
                if self._header.size_assumed and self.damage.outside_events:
                    raise RecordingError(
                        "it states no sensor size, and has events beyond 320x320; use the .raw recording"
                    )
                self.start_us, self.end_us = decoder.start_us, decoder.now_us
                self.share_read = file.tell() / max(size_bytes, file.tell())
                if len(events):
                    yield events

    def _decoder(self) -> Decoder:
        match self.format:
            case Format.EVT2:
                return Evt2Decoder(self.width, self.height)
            case Format.EVT21:
                return Evt21Decoder(self.width, self.height, self._header.legacy_layout)
            case Format.EVT3:
                return Evt3Decoder(self.width, self.height)
            case Export.DAT:
                return DatDecoder(self.width, self.height)
            case Export.CSV:
                return CsvDecoder(self.width, self.height, self._layout)

    @contextmanager
    def _open(self) -> Iterator[BinaryIO]:
        """The open file. Whatever goes wrong meanwhile is reported under its name."""
        try:
            if self.path.exists() and not self.path.is_file():
                raise RecordingError("not a regular file; give the path of a .raw recording")
            with self.path.open("rb") as file:
                yield file
        except OSError as error:
            raise RecordingError(
                f"{self.path}: {error.strerror}; check the path and its permissions"
            ) from error
        except RecordingError as error:
            raise RecordingError(f"{self.path}: {error}") from None


def read_raw(path: str | PathLike[str], format: str | None = None) -> Iterator[Events]:
    """Yield a recording's events in file order, as structured arrays with the fields x, y, p and t.

    `t` is in microseconds from the stream's first time word, with wraps of the sensor's clock undone.
    A `.dat` or `.csv` export keeps the times that it was written with.
    """
    return iter(RawRecording(path, format))
