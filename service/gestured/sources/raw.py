"""Reads Prophesee `.raw` recordings as a stream of event arrays, in bounded memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from gestured.events import Events
from gestured.sources.damage import Damage, RecordingError
from gestured.sources.decoder import Decoder
from gestured.sources.evt2 import Evt2Decoder, Evt21Decoder
from gestured.sources.evt3 import Evt3Decoder
from gestured.sources.formats import Format
from gestured.sources.raw_header import MAX_HEADER_BYTES, parse_header

CHUNK_BYTES = 128 * 1024


class RawRecording:
    """A `.raw` file. The header is checked at once, and every iteration reads the events afresh.

    `format` is for a file whose header does not state one. `damage` and `end_us`, the time of the
    last time word, describe what the latest iteration has read so far.
    """

    def __init__(self, path: str | PathLike[str], format: str | None = None) -> None:
        self.path = Path(path)
        if format is not None and format not in list(Format):
            raise RecordingError(f"unknown format {format!r}; choose from {', '.join(Format)}")
        with self._open() as file:
            self._header = parse_header(file.read(MAX_HEADER_BYTES + 1), Format(format) if format else None)
        self.format = self._header.format
        self.width = self._header.width
        self.height = self._header.height
        self.damage = Damage()
        self.end_us = 0

    def __iter__(self) -> Iterator[Events]:
        """Arrays of events in file order, none of them empty."""
        decoder = self._decoder()
        self.damage, self.end_us = decoder.damage, 0
        with self._open() as file:
            file.seek(self._header.size_bytes)
            while data := file.read(CHUNK_BYTES):
                trailing = len(data) % decoder.word_bytes
                events = decoder.decode(data[: len(data) - trailing])
                decoder.damage.trailing_bytes = trailing
                self.end_us = decoder.now_us
                if len(events):
                    yield events
                if trailing:
                    break

    def _decoder(self) -> Decoder:
        match self.format:
            case Format.EVT2:
                return Evt2Decoder(self.width, self.height)
            case Format.EVT21:
                return Evt21Decoder(self.width, self.height, self._header.legacy_layout)
            case Format.EVT3:
                return Evt3Decoder(self.width, self.height)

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
    """
    return iter(RawRecording(path, format))
