"""What the columns of a table of events mean, whether it is saved as a CSV or as an array."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gestured.csv_dialect import plain_name
from gestured.sources.codecs.decoder import Integers

OTHER, X, Y, POLARITY, KIND, TIME = range(6)
"""`KIND` is OpenMV's type: 0 and 1 are polarities, and the rest are not pixel events. `TIME`s add up."""

TIME_BITS = 60
MAX_TIME_US = 10**17
"""Far less than `TIME_BITS` hold, so no step between two rows is taken for a wrap."""

_ROLES = {"x": X, "y": Y, "type": KIND} | dict.fromkeys(["p", "pol", "polarity", "on"], POLARITY)
_UNITS = {
    **dict.fromkeys(["s", "sec", "secs", "seconds"], 6),
    **dict.fromkeys(["ms", "msec", "milliseconds"], 3),
    **dict.fromkeys(["", "us", "usec", "microseconds"], 0),
    **dict.fromkeys(["ns", "nsec", "nanoseconds"], -3),
}
_TIME = re.compile(rf"(t|ts|time|time_?stamps?)?_?({'|'.join(_UNITS)})")
_DECORATION = re.compile(r"@\d+$|[()\[\]]")
_MICRO = str.maketrans("\u00b5\u03bc", "uu")
_ORDERS = {4: ("xypt", "txyp", "xytp"), 6: (("type", "s", "ms", "us", "x", "y"),)}


def meanings(names: Sequence[str]) -> Integers | None:
    """A row for each column: its role, and the power of ten that makes a time microseconds.

    None unless the names give x, y, polarity and time once each.
    """
    names = [_DECORATION.sub("", plain_name(name)).translate(_MICRO) for name in names]
    columns = np.array([(_ROLES.get(name, OTHER), 0) for name in names], np.int64).reshape(-1, 2)
    roles = columns[:, 0]
    if POLARITY in roles:
        roles[roles == KIND] = OTHER
    times = {index: found for index, name in enumerate(names) if name and (found := _TIME.fullmatch(name))}
    whole = {index: found for index, found in times.items() if found[1]}
    for index, found in (whole or times).items():
        columns[index] = TIME, _UNITS[found[2]]
    counts = np.bincount(roles, minlength=TIME + 1)
    is_clear = counts[X] == counts[Y] == counts[POLARITY] + counts[KIND] == 1 and len(whole) <= 1
    return columns if is_clear and 0 < counts[TIME] == len(set(columns[roles == TIME, 1])) else None


def guess_names(rows: NDArray[np.float64]) -> Sequence[str] | None:
    """The names of a table's columns, if its first rows fit one of the usual orders and no other."""
    fitting = [
        order for order in _ORDERS.get(rows.shape[1], ()) if _fits(dict(zip(order, rows.T, strict=True)))
    ]
    return fitting[0] if len(fitting) == 1 or "xypt" in fitting else None


def _fits(columns: dict[str, NDArray[np.float64]]) -> bool:
    if "type" in columns:
        return bool(np.all((columns["type"] < 16) & (columns["ms"] < 1000) & (columns["us"] < 1000)))
    steps_back = np.count_nonzero(columns["t"][1:] < columns["t"][:-1])
    return bool(
        np.isin(columns["p"], (-1, 0, 1)).all()
        and np.all((columns["x"] < 4096) & (columns["y"] < 4096))
        and steps_back <= len(columns["t"]) // 10
    )
