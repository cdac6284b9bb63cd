"""Tells a still scene from one in which something moves, far more cheaply than the model can."""

import math

import numpy as np

from gestured.events import SENSOR_SIDE
from gestured.kernels import kernel
from gestured.recognition.surface import CELLS, Bytes, SurfaceSpec

STILL_SIGMAS = 5.0
"""A scene is still while no patch of it stands out from the noise by this many standard deviations.

Lower is safer and saves less. At 0 the model reads every step.
"""

HOLD_US = 1_920_000
"""The model reads on for this long after the last movement, and at the start of a stream."""

_BLOCK = 16
_BLOCKS = SENSOR_SIDE // _BLOCK
_BLOCK_CELLS = 2 * _BLOCK**2
_MIN_SHARE, _MAX_SHARE = 0.001, 0.6
"""Of a plane's cells that noise fills. Below the first a few hot pixels would stand out, and
beyond the second nothing could."""


class Gate:
    """Decides from planes alone, so chunking changes nothing."""

    def __init__(self, spec: SurfaceSpec) -> None:
        self._hold_steps = self._steps_left = math.ceil(HOLD_US / spec.step_us)
        # A plane holds a whole window, so while the gate is open one look in each misses no event.
        self._steps_between_looks = min(spec.window_us // spec.step_us, self._hold_steps)

    def admits(self, plane: Bytes) -> bool:
        """Whether the model should read the step that ends with this plane."""
        self._steps_left = max(self._steps_left - 1, 0)
        looks = not self._steps_left or (self._hold_steps - self._steps_left) % self._steps_between_looks == 0
        if looks and sigmas(plane) >= STILL_SIGMAS:
            self._steps_left = self._hold_steps
        return self._steps_left > 0


def sigmas(plane: Bytes) -> float:
    """How far the busiest patch, 16 or 32 pixels wide, stands out from noise spread evenly.

    Only which pixels fired counts, and not how often, so a hot pixel weighs no more than any other.
    """
    fired, most_in_block, most_in_four = _count_fired(plane)
    share = max(fired / CELLS, _MIN_SHARE)
    if share > _MAX_SHARE:
        return math.inf
    return max(_excess(most_in_block, _BLOCK_CELLS, share), _excess(most_in_four, 4 * _BLOCK_CELLS, share))


@kernel
def _count_fired(plane: Bytes) -> tuple[int, int, int]:
    """How many cells have fired: in all, in the busiest block, and in the busiest square of four blocks."""
    rows = plane.reshape(_BLOCKS, _BLOCK, 2 * SENSOR_SIDE)
    columns, blocks = np.empty(2 * SENSOR_SIDE, np.uint8), np.zeros((_BLOCKS + 1, _BLOCKS + 1), np.int64)
    fired = most_in_block = most_in_four = 0
    for y in range(_BLOCKS):
        for cell in range(2 * SENSOR_SIDE):
            total = 0
            for row in range(_BLOCK):
                total += rows[y, row, cell] != 0
            columns[cell] = total
        for x in range(_BLOCKS):
            total = 0
            for cell in range(2 * _BLOCK):
                total += columns[2 * _BLOCK * x + cell]
            total = blocks[y + 1, x + 1] = total & 0xFFFF
            fired, most_in_block = fired + total, max(most_in_block, total)
            most_in_four = max(most_in_four, total + blocks[y + 1, x] + blocks[y, x + 1] + blocks[y, x])
    return fired, most_in_block, most_in_four


def _excess(fired: int, cells: int, share: float) -> float:
    """The root of the binomial deviance, which is near normal even where few cells fire."""
    if fired <= cells * share:
        return 0.0
    outcomes = ((fired, cells * share), (cells - fired, cells * (1 - share)))
    deviance = 2 * sum(seen * math.log(seen / expected) for seen, expected in outcomes if seen)
    return math.sqrt(max(deviance, 0.0))
