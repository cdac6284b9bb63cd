"""`NAME.labels.csv`: which gestures were made in `NAME.raw`, and when."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import astuple, dataclass
from decimal import Decimal
from itertools import islice
from os import PathLike
from pathlib import Path

from gestured.csv_dialect import find_dialect, plain_name
from gestured.errors import GesturedError

COLUMNS = ("gesture", "start_us", "end_us")
MAX_LABELS_BYTES = 4 << 20
MAX_TITLE_ROWS = 1000

_PLAIN = re.compile(r"\+?([0-9]{1,18})(?:[.,]0{1,2})?")
# One group after a comma or a point, as in 1.250, could as well be a fraction.
_GROUPED = re.compile(
    r"([1-9][0-9]{0,2}(?:(?:[\s'\u2019\ufffd][0-9]{3}){1,5}|(?:,[0-9]{3}){2,5}|(?:\.[0-9]{3}){2,5}))(?:[.,]0{1,2})?"
)
_NUMBER = re.compile(r"[\s+]*[0-9][^a-df-zA-DF-Z]*")
_SCIENTIFIC = re.compile(r"[0-9][.,][0-9]{1,30}[eE]\+?(?:0?[0-9]|1[0-7])")


class LabelsError(GesturedError):
    """A file of labels is missing or cannot be understood."""


@dataclass(frozen=True, slots=True)
class Label:
    """A stroke without its return, in the recording's time."""

    gesture: str
    start_us: int
    end_us: int


def recording_name(recording: Path) -> str:
    """Metavision exports `NAME.raw` as `NAME_cd.dat`."""
    return recording.stem.removesuffix("_cd") if recording.suffix.lower() == ".dat" else recording.stem


def labels_path(raw_path: str | PathLike[str]) -> Path:
    """`NAME.labels.csv`, also for `NAME_cd.dat` unless that has labels under its own name."""
    recording = Path(raw_path)
    own = recording.parent / f"{recording.stem}.labels.csv"
    return own if own.exists() else recording.parent / f"{recording_name(recording)}.labels.csv"


def write_labels(path: str | PathLike[str], labels: Iterable[Label]) -> None:
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([COLUMNS, *map(astuple, labels)])


def read_labels(path: str | PathLike[str], known: Collection[str] | None = None) -> list[Label]:
    """The labels in file order. With `known`, any other gesture is an error."""
    labels = []
    for number, cells in _records(Path(path)):
        try:
            labels.append(_label(*cells, known))
        except ValueError as error:
            raise LabelsError(f"{path}, row {number}: {error}") from None
    return labels


def _label(gesture: str, start: str, end: str, known: Collection[str] | None) -> Label:
    label = Label(plain_name(gesture), _microseconds("start_us", start), _microseconds("end_us", end))
    if not label.gesture:
        raise ValueError("the gesture is empty; name it or delete the row")
    if known is not None and label.gesture not in known:
        raise ValueError(f"unknown gesture {gesture[:40]!r}; use one of {', '.join(known)}")
    if label.end_us < label.start_us:
        raise ValueError(f"end_us {label.end_us} is before start_us {label.start_us}; correct the times")
    return label


def _microseconds(column: str, cell: str) -> int:
    if number := _PLAIN.fullmatch(cell) or _GROUPED.fullmatch(cell):
        return int(re.sub(r"\D", "", number[1]))
    if _SCIENTIFIC.fullmatch(cell):
        value = Decimal(cell.replace(",", "."))
        # Spreadsheets show 1443562 as 1.44E+06, and save what they show.
        if int(value.as_tuple().exponent) <= 0 and value == int(value):
            return int(value)
    raise ValueError(f"{column} is {cell[:40]!r}; write whole microseconds in plain digits, such as 1250000")


def _records(path: Path) -> Iterator[tuple[int, tuple[str, str, str]]]:
    """Each row under the header: its number, and its cells in the order of `COLUMNS`."""
    lines = io.StringIO(_read_text(path), newline=None).readlines()
    dialect = find_dialect(islice(lines, MAX_TITLE_ROWS + 1), set(COLUMNS).issubset)
    if dialect is None:
        raise LabelsError(f"{path}: no row names the columns; begin the file with {','.join(COLUMNS)}")
    names = dialect.names
    if repeated := [column for column in COLUMNS if names.count(column) > 1]:
        raise LabelsError(f"{path}: the column {repeated[0]} appears twice; delete or rename one")
    gesture, start, end = map(names.index, COLUMNS)
    number = dialect.line + 1
    try:
        for row in csv.reader(lines[dialect.line :], delimiter=dialect.delimiter, skipinitialspace=True):
            if any(_holds_a_row(cell, dialect.delimiter) for cell in row):
                raise ValueError(
                    'a quote (") opens a cell that takes in the next rows; close it or remove it, '
                    "and write out what a ditto mark stands for"
                )
            cells = [cell.strip() for cell in row] + [""] * (len(names) - len(row))
            is_comment = not any(cells[1:]) and cells[0].startswith("#")
            if any(cells) and not is_comment and plain_name(cells[start]) != names[start]:
                if any(cells[len(names) :]):
                    raise ValueError("more cells than the header has; remove separators from the numbers")
                yield number, (cells[gesture], cells[start], cells[end])
            number += 1
    except csv.Error as error:
        raise LabelsError(f"{path}, row {number}: {error}; check its quotes") from None
    except ValueError as error:
        raise LabelsError(f"{path}, row {number}: {error}") from None


def _holds_a_row(cell: str, delimiter: str) -> bool:
    """Whether a cell of several lines has one with a label's cells, which a note would not."""
    rows = (line.split(delimiter) for line in cell.split("\n")) if "\n" in cell else ()
    return any(len(row) >= len(COLUMNS) and any(map(_NUMBER.fullmatch, row)) for row in rows)


def _read_text(path: Path) -> str:
    if not path.is_file():
        raise LabelsError(
            f"{path}: no such file; create it with the header {','.join(COLUMNS)} and a row for each gesture"
        )
    if path.stat().st_size > MAX_LABELS_BYTES:
        raise LabelsError(f"{path}: over the limit of {MAX_LABELS_BYTES >> 20} MiB; split the recording")
    # Only notes go beyond ASCII, and they are not read, so a code page need not be known.
    data = path.read_bytes()
    return data.decode(json.detect_encoding(data), errors="replace")
