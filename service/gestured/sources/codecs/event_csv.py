"""A CSV with a row for each event, as Prophesee's tools, faery, OpenMV and spreadsheets save it."""

import codecs
import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from typing import BinaryIO

import numpy as np

from gestured.csv_dialect import DELIMITERS, Dialect, find_dialect, split_row
from gestured.events import Events
from gestured.kernels import State
from gestured.sources.codecs.csv_rows import parse_rows
from gestured.sources.codecs.decoder import Decoder, Integers
from gestured.sources.codecs.raw_header import MAX_HEADER_BYTES, Header
from gestured.sources.codecs.table import guess_names, meanings
from gestured.sources.damage import RecordingError
from gestured.sources.formats import Export

MAX_LINE_BYTES = 4096

_GUESSING_ROWS = 500
_GEOMETRY = re.compile(r"^[ \"]*% *geometry:? *(\d+)\D+(\d+)", re.IGNORECASE | re.MULTILINE)
_NO_EVENT = re.compile(rf"[ \"]*(?:[%#].*|sep=.*|[ \"{DELIMITERS}]*)", re.IGNORECASE)
_REMEDY = (
    "write x,y,p,t in plain digits, with p as 0 or 1 and t in whole microseconds, "
    "or name the columns in a first row, such as t_s,x,y,p for seconds"
)


@dataclass(frozen=True)
class CsvReader:
    columns: Integers
    """As `table.meanings` gives them."""
    delimiter: str
    first_line: int
    format = Export.CSV

    def read(self, file: BinaryIO, decoder: Decoder, chunk_bytes: int) -> Iterator[Events]:
        line, is_unended = self.first_line, False

        def parse(text: Integers, state: State, events: Events) -> int:
            nonlocal line
            used, lines, is_bad = parse_rows(text, self.columns, ord(self.delimiter), state, events)
            line += lines
            if is_bad and is_unended:
                decoder.damage.trailing_bytes = len(text) - 1
                return len(text)
            if is_bad:
                shown = text[used : used + 60].tobytes().splitlines()[0].decode(errors="replace")
                raise RecordingError(f"line {line} is {shown!r}; {_REMEDY}")
            return used

        rest = b""
        while data := file.read(chunk_bytes):
            text = bytearray(rest + data)
            # The last line waits for the next chunk, which may hold more of it or of its ending.
            rest = bytes(text[-MAX_LINE_BYTES - 1 :]).splitlines(keepends=True)[-1]
            if len(rest) > MAX_LINE_BYTES:
                raise RecordingError(f"a line is over the limit of {MAX_LINE_BYTES} bytes; {_REMEDY}")
            yield from decoder.decode(parse, [np.frombuffer(text, np.uint8, len(text) - len(rest))])
        is_unended = not rest.endswith((b"\n", b"\r"))
        yield from decoder.decode(parse, [np.frombuffer(bytearray(rest + b"\n"), np.uint8)])


def open_csv(start: bytes) -> tuple[Header, CsvReader]:
    """Read up to the row that names the columns, or else the first row of numbers."""
    marked = start.startswith(codecs.BOM_UTF8) * len(codecs.BOM_UTF8)
    written = start[marked : MAX_HEADER_BYTES + 1].splitlines(keepends=True)
    lines = [line.decode(errors="replace").rstrip("\r\n") for line in written]
    skipped = len(list(takewhile(_NO_EVENT.fullmatch, lines)))
    numbers = find_dialect(lines[skipped : skipped + 1], _is_numbers)
    dialect = find_dialect(lines[:skipped] if numbers else lines, lambda names: meanings(names) is not None)
    if dialect:
        skipped, columns = dialect.line, meanings(dialect.names)
    elif numbers or (skipped == len(lines) and len(start) <= MAX_HEADER_BYTES):
        dialect = numbers or Dialect(",", [], 0)
        columns = meanings(_guess_names(lines[skipped:][:_GUESSING_ROWS], dialect.delimiter))
    if dialect is None or columns is None:
        raise RecordingError(
            "not a CSV of events; it must be UTF-8 with commas, semicolons or tabs between its cells, "
            "and begin with rows of x,y,p,t or name those columns"
        )
    header = Header(Export.CSV, _size(lines[:skipped], dialect), marked + sum(map(len, written[:skipped])))
    return header, CsvReader(columns, dialect.delimiter, skipped + 1)


def _is_numbers(cells: list[str]) -> bool:
    return sum(cell.lstrip("+_")[:1].isdigit() for cell in cells) >= 3


def _guess_names(lines: list[str], delimiter: str) -> Sequence[str]:
    """Rows that fit no order are taken for x,y,p,t, and the first that is not is then refused."""
    rows = []
    for line in lines:
        with suppress(ValueError, csv.Error):
            rows.append([float(cell) for cell in split_row(line.rstrip(delimiter), delimiter)])
    alike = [row for row in rows if len(row) == len(rows[0])]
    return (alike and guess_names(np.array(alike))) or "xypt"


def _size(preamble: list[str], dialect: Dialect) -> str | None:
    """From a line `%geometry:320,320`, or from names such as `x@320`."""
    if geometry := _GEOMETRY.search("\n".join(preamble)):
        return f"{geometry[1]}x{geometry[2]}"
    sides = dict(name.partition("@")[::2] for name in dialect.names)
    return f"{sides['x']}x{sides['y']}" if sides.get("x") and sides.get("y") else None
