"""Time surfaces, and the coarse view of them that the locator reads. The trainer uses this code too.

A *plane* holds one byte of *freshness* for each pixel and polarity: the ticks left until that
pixel's newest event leaves the window. An event is then one store and ageing one subtraction, and
the papers' exponential is applied by table to the crop alone.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gestured.events import SENSOR_SIDE
from gestured.kernels import inlined, kernel
from gestured.lanes import LANES, Lanes, count, load, store
from gestured.recognition.packing import COORDINATE_MASK, POLARITY_SHIFT, TIME_SHIFT, Y_SHIFT, Packed

Bytes = NDArray[np.uint8]

POOL = 5
COARSE_SIDE = SENSOR_SIDE // POOL
CELLS = 2 * SENSOR_SIDE * SENSOR_SIDE
BLOCK = 1024
"""Events are prepared this many at a time, and then painted, which keeps the work in cache."""

_ROW = 2 * SENSOR_SIDE


class Box(NamedTuple):
    """A square around the hand: its centre and side, in sensor pixels."""

    x: float
    y: float
    side: float


@dataclass(frozen=True)
class SurfaceSpec:
    """`exp(-decay * age / window)` every `step_us`, stacked with the `depth - 1` surfaces before it."""

    window_us: int = 240_000
    step_us: int = 80_000
    decay: float = 5.0
    depth: int = 3

    def check(self) -> None:
        """Raise `ValueError` unless planes can hold these surfaces."""
        if not (
            1000 <= self.step_us <= self.window_us <= 2_000_000 and 1 <= self.depth <= 8 and self.decay >= 0
        ):
            raise ValueError(
                "needs 1 ms <= step <= window <= 2 s, a depth of 1 to 8, and a decay of 0 or more"
            )
        if self.step_us % self.tick_us or self.window_us % self.tick_us:
            raise ValueError(f"step and window must be multiples of {self.tick_us} us")

    @cached_property
    def tick_us(self) -> int:
        """The shortest whole number of milliseconds that lets the window fit in a byte."""
        return 1000 * math.ceil(self.window_us / 255_000)

    @cached_property
    def tick_rate(self) -> int:
        """Ticks in 65,536 ms, rounded up. With it kernels divide by a tick, exactly for up to 2 s."""
        return math.ceil(65_536_000 / self.tick_us)

    @cached_property
    def values(self) -> Bytes:
        """The surface's value, times 255, for each freshness.

        Ages are rounded to the middle of a tick, so with the defaults a value is within 0.013 of
        the formula's.
        """
        age_us = self.window_us - (np.arange(256) - 0.5) * self.tick_us
        table: Bytes = np.rint(255 * np.exp(-self.decay * np.maximum(age_us, 0) / self.window_us)).astype(
            np.uint8
        )
        table[0] = 0
        return table

    @property
    def span_steps(self) -> int:
        """How many steps an event stays in the stack."""
        return math.ceil(self.window_us / self.step_us) + self.depth - 1

    @property
    def input_channels(self) -> int:
        """The stack's channels, padded to a multiple of four, which int8 convolutions run faster on."""
        return 4 * math.ceil(self.depth / 2)


class Surface:
    """The rolling stack of planes, each `(y, x, polarity)`. `planes[0]` is the step being painted."""

    def __init__(self, spec: SurfaceSpec) -> None:
        self.spec = spec
        self.planes = [np.zeros((SENSOR_SIDE, SENSOR_SIDE, 2), np.uint8) for _ in range(spec.depth)]
        self._step_ticks = spec.step_us // spec.tick_us
        self._strokes = np.empty(BLOCK, np.uint32)

    def paint_packed(self, events: Packed) -> None:
        """Add events in any order. They are timed from the start of the step being painted."""
        spec, events = self.spec, np.require(events, np.uint32, ["C", "W"])
        times = spec.window_us // 1000, spec.step_us // 1000, spec.tick_rate
        if not _paint_packed(events, self.planes[0], self._strokes, *times):
            raise ValueError("an event lies outside the sensor or the step")

    def roll(self) -> None:
        """Begin the next step."""
        newest, spare = self.planes[0], self.planes.pop()
        _age(newest, spare, self._step_ticks)
        self.planes.insert(0, spare)

    def clear(self) -> None:
        for plane in self.planes:
            plane.fill(0)


def downsample(plane: Bytes) -> Bytes:
    """The mean freshness of each 5x5 block, per polarity."""
    coarse = np.empty((COARSE_SIDE, COARSE_SIDE, 2), np.uint8)
    _downsample(np.ascontiguousarray(plane), coarse)
    return coarse


def stack(planes: Sequence[Bytes], spec: SurfaceSpec) -> Bytes:
    """Planes of one size as the channels of one image, newest first."""
    image = np.zeros((*planes[0].shape[:2], spec.input_channels), np.uint8)
    for age, plane in enumerate(planes):
        _interleave(np.ascontiguousarray(plane), image, age)
    return image


@inlined
def stroke(x: Lanes, y: Lanes, p: Lanes, window_ms: Lanes, tick_rate: int) -> Lanes:
    """Where in a plane an event goes, above a byte of freshness. `window_ms` is from the window's start."""
    ticks = window_ms * tick_rate >> 16
    return ((y * SENSOR_SIDE + x) * 2 + p) << 8 | ticks + 1


@inlined
def paint_strokes(cells: Bytes, strokes: Packed, length: int, in_order: bool) -> None:
    """The caller has checked that the events lie on the sensor, and that `cells` is a whole plane."""
    if in_order:
        for index in range(length):
            cells[np.uint64(strokes[index] >> 8)] = strokes[index]
    else:
        for index in range(length):
            cell = np.uint64(strokes[index] >> 8)
            cells[cell] = max(cells[cell], np.uint8(strokes[index]))


@kernel
def _paint_packed(
    events: Packed, plane: Bytes, strokes: Packed, window_ms: int, step_ms: int, tick_rate: int
) -> bool:
    if plane.size != CELLS or len(strokes) < BLOCK:
        return False
    for start in range(0, len(events), BLOCK):
        length = min(BLOCK, len(events) - start)
        for at in range(0, length, LANES):
            words = load(events, start + at)
            x, y, ms = words & COORDINATE_MASK, words >> Y_SHIFT & COORDINATE_MASK, words >> TIME_SHIFT
            if count((x >= SENSOR_SIDE) | (y >= SENSOR_SIDE) | (ms >= step_ms)):
                return False
            p = words >> POLARITY_SHIFT & 1
            store(strokes, at, stroke(x, y, p, ms + (window_ms - step_ms), tick_rate))
        paint_strokes(plane.reshape(CELLS), strokes, length, False)
    return True


@kernel
def _age(plane: Bytes, older: Bytes, ticks: int) -> None:
    cells, older_cells, loss = plane.reshape(CELLS), older.reshape(CELLS), np.uint8(ticks)
    # A depth of 1 ages its plane in place, and a loop over two arrays that overlap is not vectorised.
    if cells.ctypes.data == older_cells.ctypes.data:
        for cell in range(CELLS):
            cells[cell] = max(cells[cell], loss) - loss
    else:
        for cell in range(CELLS):
            older_cells[cell] = max(cells[cell], loss) - loss


@kernel
def _downsample(plane: Bytes, coarse: Bytes) -> None:
    rows, means = plane.reshape(SENSOR_SIDE, _ROW), coarse.reshape(COARSE_SIDE, _ROW // POOL).view(np.uint16)
    tall, wide = np.zeros(_ROW + 2 * POOL, np.uint16), np.empty(_ROW, np.uint8)
    pairs = wide.view(np.uint16)
    for row in range(COARSE_SIDE):
        for cell in range(_ROW):
            total = 0
            for down in range(POOL):
                total += rows[POOL * row + down, cell]
            tall[cell] = total
        # Every mean along the row is quicker to find than every fifth.
        for cell in range(_ROW):
            total = 0
            for across in range(POOL):
                total += tall[cell + 2 * across]
            wide[cell] = np.uint16(total) // np.uint16(POOL * POOL)
        for column in range(COARSE_SIDE):
            means[row, column] = pairs[POOL * column]


@kernel
def _interleave(plane: Bytes, image: Bytes, age: int) -> None:
    pairs, slots = plane.reshape(-1).view(np.uint16), image.reshape(-1).view(np.uint16)
    depth = image.shape[2] // 2
    if len(pairs) * depth != len(slots) or not 0 <= age < depth:
        raise ValueError("the planes do not fit the stack")
    for pixel in range(len(pairs)):
        slots[np.uint64(pixel * depth + age)] = pairs[pixel]
