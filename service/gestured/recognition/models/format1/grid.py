"""Reads the locator's grid, in which each cell bids for a hand against a fixed bid for none."""

import math
from collections.abc import Sequence

import numpy as np

from gestured.events import SENSOR_SIDE
from gestured.recognition.models.format1.crop import Aim
from gestured.recognition.step import Floats

TYPICAL_BOX_SIDE = 52.0
"""Stage 3 gives a box's side as the logarithm of its ratio to this."""

FAVOUR = 4.5
"""The log odds by which the cells around a trusted aim are preferred."""

HAND_REACH = 50.0
"""A cell within so many pixels of a hand, along both axes, bids for that hand and no other."""

_NO_BID = -1e4


class LocatorGrid:
    """`cells` has a row for each cell: its bid, its box's offset and size, its heading and its hand."""

    def __init__(self, cells: Floats) -> None:
        self._cells, self._side = cells, math.isqrt(len(cells))
        self._pitch = SENSOR_SIDE / self._side

    def best(
        self, held: Aim | None = None, trust: float = 0.0, taken: Sequence[Aim] = ()
    ) -> tuple[float, Aim]:
        """The chance of a hand away from those that are `taken`, and its likeliest aim.

        Cells around `held` are preferred as far as it is trusted, which does not affect that chance.
        """
        bids = self._cells[:, 0].reshape(self._side, self._side).copy()
        for aim in taken:
            bids[self._around(aim, HAND_REACH / self._pitch)] = _NO_BID
        highest = float(bids.max())
        log_odds = highest + math.log(np.exp(bids - highest).sum())
        if held:
            bids[self._around(held, 1.5)] += FAVOUR * trust
        best = int(bids.argmax())
        _, dx, dy, log_side, sine, cosine, left = self._cells[best].tolist()
        row, column = divmod(best, self._side)
        found = Aim(
            (column + 0.5 + dx) * self._pitch,
            (row + 0.5 + dy) * self._pitch,
            TYPICAL_BOX_SIDE * math.exp(min(log_side, 2.0)),
            math.atan2(sine, cosine),
            left > 0,
        )
        return 0.5 + 0.5 * math.tanh(log_odds / 2), found

    def _around(self, aim: Aim, cells: float) -> tuple[slice, slice]:
        row, column = aim.y / self._pitch, aim.x / self._pitch
        return (
            slice(max(round(row - cells), 0), max(round(row + cells), 0)),
            slice(max(round(column - cells), 0), max(round(column + cells), 0)),
        )
