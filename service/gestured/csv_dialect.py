"""How a CSV was saved: what separates its cells, and which line names its columns."""

import csv
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

DELIMITERS = ",;\t|"


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    names: list[str]
    line: int
    """The number of the line that holds `names`, counted from 1."""


def find_dialect(lines: Iterable[str], is_header: Callable[[list[str]], bool]) -> Dialect | None:
    """The first line, and the delimiter, that give names which `is_header` accepts."""
    for number, line in enumerate(lines, 1):
        for delimiter in filter(line.__contains__, DELIMITERS):
            try:
                names = [plain_name(cell) for cell in split_row(line.lstrip("%# "), delimiter)]
            except csv.Error:
                continue
            if is_header(names):
                return Dialect(delimiter, names, number)
    return None


def split_row(line: str, delimiter: str) -> list[str]:
    """One line's cells, without their quotes and padding. May raise `csv.Error`."""
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]


def plain_name(cell: str) -> str:
    """`Swipe Left` and `swipe-left` are `swipe_left`."""
    return re.sub(r"[\s-]+", "_", cell.lower())
