"""The CSV that Prophesee's tools export: a row `x,y,p,t` for each event."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from gestured.columns import Columns
from gestured.sources.codecs.decoder import ExportDecoder
from gestured.sources.codecs.raw_header import MAX_HEADER_BYTES, Header, export_header
from gestured.sources.damage import RecordingError
from gestured.sources.formats import Export

MAX_LINE_BYTES = 4096

FIELDS = ("x", "y", "p", "t")
_SYNONYMS = {"polarity": "p", "pol": "p", "timestamp": "t", "time": "t", "ts": "t", "t_us": "t"}
_PATTERNS = {"x": r"\+?\d{1,5}", "y": r"\+?\d{1,5}", "p": r"(?:\+?[01]|-1)", "t": r"[+-]?\d{1,17}"}
_DELIMITER = re.compile(r"[,;\t|]")
_GEOMETRY = re.compile(r"%geometry:?(\d+)\D(\d+)")
_NO_EVENT = r"%.*|[,;\t|]*"
_ZERO_FRACTION = re.compile(r"\.00?\b")
_PADDING = str.maketrans("", "", ' "\r')
_REMEDY = "write x,y,p,t in plain digits, with p as 0 or 1 and t in whole microseconds"


@dataclass(frozen=True)
class Layout:
    names: tuple[str, ...] = FIELDS
    delimiter: str = ","
    first_line: int = 1


def parse_csv_header(start: bytes) -> tuple[Header, Layout]:
    """Read up to the row that names the columns, or else the first row of numbers."""
    size, size_bytes, has_text = None, 0, False
    for number, line in enumerate(start.splitlines(keepends=True), 1):
        text = _text(line).removesuffix("\n").lower()
        cells = tuple(_SYNONYMS.get(cell, cell) for cell in _DELIMITER.split(text.lstrip("%#")))
        delimiter = found[0] if (found := _DELIMITER.search(text)) else ","
        if geometry := _GEOMETRY.match(text):
            size = f"{geometry[1]}x{geometry[2]}"
        elif all(cells.count(field) == 1 for field in FIELDS):
            columns = Layout(cells, delimiter, number + 1)
            return export_header(Export.CSV, size, size_bytes + len(line)), columns
        elif len(cells) >= len(FIELDS) and text[0] != "%" and any(map(str.isdigit, cells)):
            if has_text:
                break
            return export_header(Export.CSV, size, size_bytes), Layout(FIELDS, delimiter, number)
        elif not re.fullmatch(_NO_EVENT, text) and not text.startswith(("#", "sep=")):
            has_text = True
        size_bytes += len(line)
    if has_text or size_bytes > MAX_HEADER_BYTES:
        raise RecordingError(
            "not a CSV of events; it must be UTF-8, and begin with rows of x,y,p,t or name those columns"
        )
    return export_header(Export.CSV, size, size_bytes), Layout()


class CsvDecoder(ExportDecoder):
    counter_bits = 60  # more than any time that a row can state, so nothing is taken for a wrap

    def __init__(self, width: int, height: int, columns: Layout) -> None:
        super().__init__(width, height)
        self._columns = columns
        self._line = columns.first_line
        delimiter = re.escape(columns.delimiter)
        row = delimiter.join(_PATTERNS.get(name, rf"[^{delimiter}\n]*") for name in columns.names)
        self._good_lines = re.compile(rf"(?:{row}{delimiter}*\n|(?:{_NO_EVENT})\n)*+", re.ASCII)

    def read(self, file: BinaryIO, chunk_bytes: int) -> Iterator[Columns]:
        rest = b""
        while data := file.read(chunk_bytes):
            data = rest + data
            # The last line waits for the next chunk, which may hold more of it or of its ending.
            rest = data[-MAX_LINE_BYTES - 1 :].splitlines(keepends=True)[-1]
            if len(rest) > MAX_LINE_BYTES:
                raise RecordingError(f"a line is over the limit of {MAX_LINE_BYTES} bytes; {_REMEDY}")
            yield self.decode(data[: -len(rest)])
        if rest.endswith((b"\n", b"\r")) or self._good_lines.fullmatch(_text(rest) + "\n"):
            yield self.decode(rest)
        else:
            self.damage.trailing_bytes = len(rest)

    def decode(self, data: bytes) -> Columns:
        """The events in whole lines."""
        written = data.splitlines()
        checked = self._good_lines.match(_text(b"\n".join([*written, b""])))
        *lines, _ = (checked[0] if checked else "").split("\n")
        if len(lines) < len(written):
            shown = written[len(lines)][:60].decode(errors="replace")
            raise RecordingError(f"line {self._line + len(lines)} is {shown!r}; {_REMEDY}")
        self._line += len(lines)
        columns = self._columns
        rows = [line for line in lines if line.strip(",;\t|") and line[0] != "%"]
        table = np.empty((0, len(FIELDS)), np.int64)
        if rows:
            wanted = [columns.names.index(field) for field in FIELDS]
            table = np.loadtxt(rows, np.int64, None, columns.delimiter, usecols=wanted, ndmin=2)
        x, y, p, t = table.T
        return self._on_sensor(x, y, p > 0, self._times(t))


def _text(data: bytes) -> str:
    return _ZERO_FRACTION.sub("", data.decode("utf-8-sig", errors="replace").translate(_PADDING))
