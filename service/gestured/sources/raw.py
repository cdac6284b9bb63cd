"""Reads files of events as a stream of event arrays, in bounded memory."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from gestured.events import SENSOR_SIDE, Events
from gestured.sources.codecs import npy
from gestured.sources.codecs.decoder import Decoder, Reader
from gestured.sources.codecs.event_csv import open_csv
from gestured.sources.codecs.foreign import refuse_foreign
from gestured.sources.codecs.raw_header import MAX_HEADER_BYTES, Header, parse_header, parse_size
from gestured.sources.codecs.words import word_reader
from gestured.sources.damage import Damage, RecordingError
from gestured.sources.formats import TEXT_SUFFIXES, Export, Format

CHUNK_BYTES = 512 * 1024


class RawRecording:
    """A `.raw`, `.dat`, `.csv` or `.npy` file. It is checked at once, and every iteration reads afresh.

    `format` is for a dump whose header does not state one. `size`, as width and height, outranks a
    header. `damage`, `share_read`, and `start_us` and `end_us`, the first and last times stated,
    describe what the latest iteration has read so far.
    """

    format: Format | Export

    def __init__(
        self, path: str | PathLike[str], format: str | None = None, size: tuple[int, int] | str | None = None
    ) -> None:
        self.path = Path(path)
        if format is not None and format not in list(Format):
            raise RecordingError(f"unknown format {format!r}; choose from {', '.join(Format)}")
        with self._open() as file:
            header, reader = self._read_header(file)
            stated = "x".join(map(str, size)) if isinstance(size, tuple | list) else size or header.size
            sides = parse_size(str(stated)) if stated else (SENSOR_SIDE, SENSOR_SIDE)
            self._reader = reader or word_reader(
                file, header, Format(format) if format else None, sides, not stated
            )
        self.format = self._reader.format
        self.width, self.height = sides
        self.fields = header.fields
        """The lines of its header, such as the comments that `RawWriter` was given."""
        self._header, self._refuses_outside = header, not stated and isinstance(self.format, Export)
        self.damage = Damage()
        self.start_us = self.end_us = 0
        self.share_read = 0.0

    @property
    def duration_us(self) -> int:
        return max(self.end_us - self.start_us, 0)

    def __iter__(self) -> Iterator[Events]:
        """Arrays of events in file order, none of them empty."""
        decoder = Decoder(self.width, self.height, self._header.origin_us)
        self.damage, self.start_us, self.end_us = decoder.damage, 0, 0
        with self._open() as file:
            size_bytes = max(os.fstat(file.fileno()).st_size, 1)
            file.seek(self._header.size_bytes)
            for events in self._reader.read(file, decoder, CHUNK_BYTES):
                if self._refuses_outside and self.damage.outside_events:
                    raise RecordingError(
                        "it states no sensor size, and has events beyond 320x320; pass --size"
                    )
                self.start_us, self.end_us = decoder.start_us, decoder.now_us
                self.share_read = min(file.tell() / size_bytes, 1.0)
                if len(events):
                    yield events

    def _read_header(self, file: BinaryIO) -> tuple[Header, Reader | None]:
        """A file of words gets its reader later, once its sensor's size is known."""
        start, suffix = file.read(MAX_HEADER_BYTES + 1), self.path.suffix.lower()
        if not start:
            raise RecordingError("the file is empty; record or copy it again")
        if start.startswith(npy.SIGNATURE):
            return npy.open_npy(file)
        refuse_foreign(start)
        return open_csv(start) if suffix in TEXT_SUFFIXES else (parse_header(start, suffix == ".dat"), None)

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


def read_raw(
    path: str | PathLike[str], format: str | None = None, size: tuple[int, int] | str | None = None
) -> Iterator[Events]:
    """Yield a recording's events in file order, as structured arrays with the fields x, y, p and t.

    `t` is in microseconds from the stream's first time word, with wraps of the sensor's clock undone.
    A `.dat`, `.csv` or `.npy` export keeps the times that it was written with.
    """
    return iter(RawRecording(path, format, size))
