"""Writes events as EVT3, which the project itself only reads."""

from pathlib import Path

import numpy as np

from gestured.events import Events

HEADER = b"% evt 3.0\n% format EVT3;height=320;width=320\n% end\n"

_ROW, _SINGLE, _BASE, _VECTOR_12, _VECTOR_8, _LOW, _HIGH = (kind << 12 for kind in (0, 2, 3, 4, 5, 6, 8))


def write_evt3(path: Path, chunks: list[Events]) -> None:
    """Neighbours in a row that share a time and a polarity become a vector of 12+12+8 bits."""
    with path.open("wb") as file:
        file.write(HEADER + _HIGH.to_bytes(2, "little"))
        for events in filter(len, chunks):
            file.write(_encode(events))


def _encode(events: Events) -> bytes:
    x, y, p, t = (events[field].astype(np.int64) for field in "xypt")
    group = ((t * 2 + p) * 512 + y) * 16 + x // 32
    starts = np.flatnonzero(np.append(True, (group[1:] != group[:-1]) | (x[1:] <= x[:-1])))
    masks = np.bitwise_or.reduceat(1 << x % 32, starts)
    x, y, p, t = x[starts], y[starts], p[starts], t[starts]
    many = np.bitwise_count(masks) > 1
    slots = [
        (_HIGH | t >> 12 & 0xFFF, np.diff(t >> 12, prepend=-1) != 0),
        (_LOW | t & 0xFFF, np.diff(t, prepend=-1) != 0),
        (_ROW | y, np.diff(y, prepend=-1) != 0),
        (_SINGLE | p << 11 | x, ~many),
        (_BASE | p << 11 | x & ~31, many),
        (_VECTOR_12 | masks & 0xFFF, many),
        (_VECTOR_12 | masks >> 12 & 0xFFF, many),
        (_VECTOR_8 | masks >> 24, many),
    ]
    words = np.column_stack([word.astype("<u2") for word, _ in slots])
    return bytes(words[np.column_stack([used for _, used in slots])].tobytes())
