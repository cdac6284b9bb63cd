"""Finds the pixels that fire often and alone, and takes their events out of each step."""

import numpy as np
from numpy.typing import NDArray

from gestured.events import SENSOR_SIDE
from gestured.kernels import inlined, kernel
from gestured.recognition.packing import COORDINATE_MASK, POLARITY_SHIFT, Packed
from gestured.recognition.surface import Bytes

SURVEY_US = 960_000
"""Which pixels are hot is decided afresh after this much sensor time."""

HOT_RATE_HZ = 60
HOT_CONTRAST = 8
"""A hot pixel fires this many times as often as all but one of its neighbours. Edges and lamps do not."""

MAX_HOT_PIXELS = 512

Counts = NDArray[np.uint16]
Pixels = NDArray[np.int64]
"""Rows of x and y."""

_FEW_EVENTS, _STRIDE = 8192, 5
"""In a step with more than a few events, only every fifth is counted."""

HOT = 1 << 15
"""Marks the count of a pixel that is known to be hot."""

MAX_COUNT = HOT - 1
_PLACE_MASK = (1 << POLARITY_SHIFT) - 1


class HotPixels:
    """Sees whole steps and sensor time only, so chunking changes nothing."""

    def __init__(self) -> None:
        self.ignored_events = 0
        """A total over all streams. Of a step with many events it is estimated from those counted."""
        self._counts = np.zeros((COORDINATE_MASK + 1, COORDINATE_MASK + 1), np.uint16)
        self._pixels: Pixels = np.empty((0, 2), np.int64)
        self._since_us: int | None = None
        self._until_us, self._weight = 0, 1

    @property
    def found(self) -> list[tuple[int, int]]:
        """The x and y of the pixels that are ignored now."""
        return [(x, y) for x, y in self._pixels.tolist()]

    def forget(self) -> None:
        """Begin another stream."""
        self._counts[:SENSOR_SIDE] = 0
        self._pixels, self._since_us, self._weight = self._pixels[:0], None, 1

    def count(self, plane: Bytes, events: Packed, weight: int, start_us: int, end_us: int) -> int:
        """Take a step, and clear the hot pixels in its plane. Gives how many events they made."""
        if self._since_us is None or start_us - self._until_us >= SURVEY_US:
            # No pixel was hot through such a silence.
            self.forget()
            self._since_us = start_us
        elif (elapsed_us := start_us - self._since_us) >= SURVEY_US:
            self._pixels = find_hot(self._counts[:SENSOR_SIDE], elapsed_us, self._weight)
            restart_counts(self._counts[:SENSOR_SIDE], self._pixels)
            self._since_us, self._weight = start_us, 1
        stride = 1 if len(events) < _FEW_EVENTS else _STRIDE
        self._until_us, self._weight = end_us, max(self._weight, stride * weight)
        ignored = _count(self._counts, self._pixels, plane, events, stride, stride * weight)
        self.ignored_events += ignored
        return ignored

    def others(self, events: Packed) -> Packed:
        """The events of the step just counted, less the hot pixels'. They are moved in place."""
        return events[: _keep_others(self._counts, events)] if len(self._pixels) else events


def find_hot(counts: Counts, elapsed_us: int, weight: int = 1) -> Pixels:
    """The hot pixels, busiest first. `counts` is by y and x, and went up in steps of `weight` at most."""
    found = np.empty((4 * MAX_HOT_PIXELS, 3), np.int64)
    least = min(max(HOT_RATE_HZ * elapsed_us // 1_000_000, 2), MAX_COUNT)
    while (number := _find(counts, least, weight, found)) > len(found) and least < MAX_COUNT:
        least = min(2 * least, MAX_COUNT)
    found = found[:number]
    return found[np.argsort(-found[:, 2], kind="stable")[:MAX_HOT_PIXELS], :2].copy()


def restart_counts(counts: Counts, hot: Pixels) -> None:
    counts.fill(0)
    counts[hot[:, 1], hot[:, 0]] = HOT


@kernel
def _count(counts: Counts, hot: Pixels, plane: Bytes, events: Packed, stride: int, weight: int) -> int:
    """Counts one event in `stride` as `weight`, and gives the count of the hot pixels' events."""
    table, cells = counts.reshape(_PLACE_MASK + 1), plane.reshape(SENSOR_SIDE, SENSOR_SIDE, 2)
    ignored = 0
    for event in events[::stride]:
        place = np.uint64(event & _PLACE_MASK)
        ignored += table[place] >= HOT
        table[place] = min(table[place] + weight, table[place] | MAX_COUNT)
    for index in range(len(hot)):
        x, y = hot[index, 0], hot[index, 1]
        if 0 <= x < SENSOR_SIDE and 0 <= y < SENSOR_SIDE:
            cells[y, x, 0] = cells[y, x, 1] = 0
    return weight * ignored


@kernel
def _keep_others(counts: Counts, events: Packed) -> int:
    table, others = counts.reshape(_PLACE_MASK + 1), 0
    for index in range(len(events)):
        event = events[np.uint64(others)] = events[index]
        others += table[np.uint64(event & _PLACE_MASK)] < HOT
    return others


@kernel
def _find(counts: Counts, least: int, weight: int, found: Pixels) -> int:
    """Gives how many there are, and fills in x, y and count for as many as `found` holds."""
    height, width = counts.shape
    number = 0
    for y in range(height):
        most = np.uint16(0)
        for x in range(width):
            most = max(most, counts[y, x])
        for x in range(width if most >= least else 0):
            events = counts[y, x] & MAX_COUNT
            # One that is known stays hot while it fires, even as a hand lights its neighbours up.
            if counts[y, x] >= HOT:
                is_hot = events >= least // 2
            else:
                # Nearly every pixel fails beside two of its neighbours, which saves looking at all eight.
                beside = 0
                if 0 < x < width - 1:
                    beside = min(counts[y, x - 1] & MAX_COUNT, counts[y, x + 1] & MAX_COUNT)
                is_hot = events >= max(least, HOT_CONTRAST * (beside + weight))
                is_hot = is_hot and events >= HOT_CONTRAST * (_around(counts, x, y) + weight)
            if is_hot and number < len(found):
                found[number, 0], found[number, 1], found[number, 2] = x, y, events
            number += is_hot
    return number


@inlined
def _around(counts: Counts, x: int, y: int) -> int:
    """The count of a pixel's second busiest neighbour."""
    busiest = second = 0
    for near_y in range(max(y - 1, 0), min(y + 2, counts.shape[0])):
        for near_x in range(max(x - 1, 0), min(x + 2, counts.shape[1])):
            if near_x != x or near_y != y:
                near = counts[near_y, near_x] & MAX_COUNT
                busiest, second = max(busiest, near), max(second, min(busiest, near))
    return second
