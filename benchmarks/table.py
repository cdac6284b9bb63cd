"""The Markdown table that a run prints, a row at a time."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """`met` is `None` where there is no target, or nothing to hold to it."""

    measure: str
    figure: str
    target: str = ""
    met: bool | None = None


def at_most(measure: str, value: float, limit: float, unit: str = "", detail: str = "") -> Row:
    figure = f"{value:.3g}{unit}" + (f" ({detail})" if detail else "")
    return Row(measure, figure, f"{limit:.3g}{unit}", value <= limit)


def print_table(rows: Iterable[Row]) -> bool:
    """Whether every target was met."""
    print("| Measure | Figure | Target | Met |\n|---|---|---|---|", flush=True)
    all_met = True
    for row in rows:
        verdict = {True: "yes", False: "**no**", None: ""}[row.met]
        print(f"| {row.measure} | {row.figure} | {row.target} | {verdict} |", flush=True)
        all_met &= row.met is not False
    return all_met
