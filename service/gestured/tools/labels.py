"""`NAME.labels.csv`: which gestures were made in `NAME.raw`, and when."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import astuple, dataclass
from decimal import Decimal
from os import PathLike
from pathlib import Path

from gestured.errors import GesturedError

COLUMNS = ("gesture", "start_us", "end_us")
MAX_LABELS_BYTES = 4 << 20

_DELIMITERS = ",;\t|"
_PLAIN = re.compile(r"\+?([0-9]{1,18})(?:[.,]0{1,2})?")
# One group after a comma or a point, as in 1.250, could as well be a fraction.
_GROUPED = re.compile(
    r"([1-9][0-9]{0,2}(?:(?:[\s'\u2019][0-9]{3}){1,5}|(?:,[0-9]{3}){2,5}|(?:\.[0-9]{3}){2,5}))(?:[.,]0{1,2})?"
)
_SCIENTIFIC = re.compile(r"[0-9][.,][0-9]{1,30}[eE]\+?(?:0?[0-9]|1[0-7])")


class LabelsError(GesturedError):
    """A file of labels is missing or cannot be understood."""


@dataclass(frozen=True, slots=True)
class Label:
    """A stroke without its return, in the recording's time."""

    gesture: str
    start_us: int
    end_us: int


def labels_path(raw_path: str | PathLike[str]) -> Path:
    return Path(raw_path).with_suffix(".labels.csv")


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
    label = Label(_name(gesture), _microseconds("start_us", start), _microseconds("end_us", end))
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


def _name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.lower())


def _records(path: Path) -> Iterator[tuple[int, tuple[str, str, str]]]:
    """Each row under the header: its number, and its cells in the order of `COLUMNS`."""
    rows = _rows_from_header(path)
    _, header = next(rows)
    names = [_name(cell) for cell in header]
    if repeated := [column for column in COLUMNS if names.count(column) > 1]:
        raise LabelsError(f"{path}: the column {repeated[0]} appears twice; delete or rename one")
    gesture, start, end = map(names.index, COLUMNS)
    for number, cells in rows:
        is_comment = not any(cells[1:]) and "".join(cells).startswith("#")
        if is_comment or not any(cells) or cells == header:
            continue
        if any(cells[len(header) :]):
            raise LabelsError(
                f"{path}, row {number}: more cells than the header has; remove separators from the numbers"
            )
        cells += [""] * (len(header) - len(cells))
        yield number, (cells[gesture], cells[start], cells[end])


def _rows_from_header(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Numbered rows, split by the delimiter that reveals the header. Title rows are passed over."""
    text = _read_text(path)
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        found = False
        try:
            for number, row in enumerate(reader, 1):
                cells = [cell.strip() for cell in row]
                found = found or (len(cells) >= len(COLUMNS) and set(map(_name, cells)).issuperset(COLUMNS))
                if found:
                    yield number, cells
        except csv.Error as error:
            raise LabelsError(f"{path}, row {reader.line_num}: {error}; check its quotes") from None
        if found:
            return
    raise LabelsError(f"{path}: no row names the columns; begin the file with {','.join(COLUMNS)}")


def _read_text(path: Path) -> str:
    if not path.is_file():
        raise LabelsError(
            f"{path}: no such file; create it with the header {','.join(COLUMNS)} and a row for each gesture"
        )
    if path.stat().st_size > MAX_LABELS_BYTES:
        raise LabelsError(f"{path}: over the limit of {MAX_LABELS_BYTES >> 20} MiB; split the recording")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise LabelsError(f"{path}: not UTF-8 text; save it as CSV UTF-8") from None
