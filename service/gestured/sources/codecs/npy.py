"""An array that numpy saved: structured, with named fields, or plain, with a row for each event."""

import io
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy_format

from gestured.events import Events
from gestured.kernels import State, kernel
from gestured.sources.codecs.decoder import Decoder, Integers, has_room, put_stated
from gestured.sources.codecs.raw_header import Header
from gestured.sources.codecs.table import (
    KIND,
    MAX_TIME_US,
    OTHER,
    POLARITY,
    TIME,
    TIME_BITS,
    X,
    Y,
    guess_names,
    meanings,
)
from gestured.sources.damage import RecordingError
from gestured.sources.formats import Export

SIGNATURE = npy_format.MAGIC_PREFIX

_GUESSING_ROWS = 500
_MAX_ROW_BYTES = 4096
_REMEDY = "save a structured array with the fields x, y, p and t, with t in whole microseconds"


@dataclass(frozen=True)
class NpyReader:
    dtype: np.dtype[Any]
    length: int
    width: int
    """How many items make an event: 1 in a structured array."""
    by_column: bool
    start_bytes: int
    columns: Integers
    format = Export.NPY

    def read(self, file: BinaryIO, decoder: Decoder, chunk_bytes: int) -> Iterator[Events]:
        row_bytes, data_bytes = self.width * self.dtype.itemsize, file.seek(0, io.SEEK_END) - self.start_bytes
        decoder.damage.missing_bytes = max(self.length * row_bytes - data_bytes, 0)
        if data_bytes > self.length * row_bytes:
            raise RecordingError("more follows the end of its array; join the arrays, and save them as one")
        count = max(chunk_bytes // row_bytes, 1)
        for start in range(0, self.length, count):
            if not len((cells := self.cells(file, start, count))[0]):
                return
            yield from decoder.decode(_decode_rows, [self._rows(cells)])

    def cells(self, file: BinaryIO, start: int, count: int) -> list[Integers]:
        """Each column's values in these rows, as far as the file holds them whole."""
        count = min(count, self.length - start)
        if self.by_column:
            columns = [self._items(file, column * self.length + start, count) for column in range(self.width)]
            return [column[: len(columns[-1])] for column in columns]
        items = self._items(file, start * self.width, count * self.width)
        if self.dtype.names:
            return [items[name] for name in self.dtype.names]
        return list(items[: len(items) // self.width * self.width].reshape(-1, self.width).T)

    def _items(self, file: BinaryIO, start: int, count: int) -> Integers:
        file.seek(min(self.start_bytes + start * self.dtype.itemsize, file.seek(0, io.SEEK_END)))
        data = file.read(count * self.dtype.itemsize)
        return np.frombuffer(data, self.dtype, len(data) // self.dtype.itemsize)

    def _rows(self, cells: list[Integers]) -> Integers:
        """Of x, y, p and t, for the pixel events."""
        values: dict[int, Any] = {TIME: 0}
        for column, (role, power) in zip(cells, self.columns.tolist(), strict=True):
            if role != OTHER:
                values[role] = values.get(role, 0) + _whole(column, power)
        p = values[POLARITY if POLARITY in values else KIND]
        if POLARITY in values and np.abs(p).max() > 1:
            raise RecordingError(f"an event has p = {p[np.abs(p).argmax()]}; {_REMEDY}")
        rows = np.column_stack((values[X], values[Y], p, values[TIME]))
        return rows[p <= 1] if KIND in values else rows


def open_npy(file: BinaryIO) -> tuple[Header, NpyReader]:
    shape, in_fortran_order, dtype = _read_header(file)
    parts = [dtype[name] for name in dtype.names] if dtype.names else [dtype]
    is_table = len(shape) == (1 if dtype.names else 2) and 0 < dtype.itemsize <= _MAX_ROW_BYTES
    if not is_table or min(shape) < 0 or any(part.kind not in "biuf" for part in parts):
        raise RecordingError(f"its array, of shape {shape}, is not a table of numbers; {_REMEDY}")
    length, width = (*shape, 1)[:2]
    if width not in (1, 4, 6) and length in (4, 6):
        length, width, in_fortran_order = width, length, not in_fortran_order
    reader = NpyReader(dtype, length, width, in_fortran_order and width > 1, file.tell(), np.empty(0))
    names: Any = dtype.names
    if not names and width in (4, 6):
        names = guess_names(np.column_stack(reader.cells(file, 0, _GUESSING_ROWS)))
    if (columns := meanings(names or ())) is None:
        raise RecordingError(f"it is not clear which of its columns are x, y, p and t; {_REMEDY}")
    return Header(Export.NPY, None, reader.start_bytes), replace(reader, columns=columns)


def _read_header(file: BinaryIO) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    file.seek(0)
    try:
        with warnings.catch_warnings(action="ignore"):
            is_first_version = npy_format.read_magic(file) == (1, 0)
            read = npy_format.read_array_header_1_0 if is_first_version else npy_format.read_array_header_2_0
            return read(file)
    except Exception as error:
        # numpy evaluates the header as a literal, which fails in many ways.
        raise RecordingError("its .npy header is damaged; save the array again") from error


def _whole(column: Integers, power: int) -> Integers:
    """Times `10 ** power`, as integers. Only a time in a named unit is rounded."""
    with np.errstate(all="ignore"):
        scaled = column.astype(np.float64) * 10.0**power
        is_bad = ~(np.abs(scaled) < MAX_TIME_US) | (not power and scaled != np.rint(scaled))
    if is_bad.any():
        raise RecordingError(f"it holds the value {column[is_bad][0]}; {_REMEDY}")
    exact = column.dtype.kind != "f" and power >= 0
    return column.astype(np.int64) * 10**power if exact else np.rint(scaled).astype(np.int64)


@kernel
def _decode_rows(rows: Integers, state: State, events: Events) -> int:
    at = 0
    while at < len(rows) and has_room(state, events):
        put_stated(state, events, rows[at, 0], rows[at, 1], rows[at, 2], rows[at, 3], TIME_BITS)
        at += 1
    return at
