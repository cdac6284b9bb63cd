"""The Markdown table that a run prints, a row at a time."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """A row that checks something says what was `expected`, which is printed only if it was not `met`."""

    measure: str
    figure: str
    expected: str = ""
    met: bool = True


def print_table(rows: Iterable[Row]) -> bool:
    """Whether every check passed."""
    print("| Measure | Figure |\n|---|---|", flush=True)
    all_met = True
    for row in rows:
        verdict = "" if row.met else f". **Failed**: expected {row.expected}"
        print(f"| {row.measure} | {row.figure}{verdict} |", flush=True)
        all_met &= row.met
    return all_met
