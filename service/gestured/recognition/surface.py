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

Bytes = NDArray[np.uint8]

POOL = 5
COARSE_SIDE = SENSOR_SIDE // POOL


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
        self._step_ticks = np.full_like(self.planes[0], spec.step_us // spec.tick_us)

    def paint(
        self,
        x: NDArray[np.integer],
        y: NDArray[np.integer],
        p: NDArray[np.integer],
        t: NDArray[np.int64],
        end_us: int,
    ) -> None:
        """Add events that lie on the sensor, and in the window that ends just before `end_us`."""
        freshness = (t - (end_us - self.spec.window_us - self.spec.tick_us)).astype(np.uint32)
        freshness //= self.spec.tick_us
        index = y.astype(np.uint32, copy=False) * SENSOR_SIDE
        index += x.astype(np.uint32, copy=False)
        index += index
        index += p.astype(np.uint32, copy=False)
        self.planes[0].reshape(-1)[index.astype(np.intp)] = freshness.astype(np.uint8)

    def roll(self) -> None:
        """Begin the next step."""
        newest, spare = self.planes[0], self.planes.pop()
        np.maximum(newest, self._step_ticks, out=spare)
        spare -= self._step_ticks
        self.planes.insert(0, spare)

    def clear(self) -> None:
        for plane in self.planes:
            plane.fill(0)


def downsample(plane: Bytes) -> Bytes:
    """The mean freshness of each 5x5 block, per polarity."""
    rows = plane.reshape(COARSE_SIDE, POOL, -1).sum(axis=1, dtype=np.uint16)
    # One uint32 holds the sums of both polarities, which are too small to carry into each other.
    pairs = rows.view(np.uint32)
    blocks = pairs[:, ::POOL].copy()
    for column in range(1, POOL):
        blocks += pairs[:, column::POOL]
    means: NDArray[np.uint16] = blocks.view(np.uint16) // (POOL * POOL)
    return means.astype(np.uint8).reshape(COARSE_SIDE, COARSE_SIDE, 2)


def stack(planes: Sequence[Bytes], spec: SurfaceSpec) -> Bytes:
    """Planes of one size as the channels of one image, newest first."""
    image = np.zeros((*planes[0].shape[:2], spec.input_channels), np.uint8)
    pairs = image.view(np.uint16)
    for age, plane in enumerate(planes):
        pairs[..., age] = plane.view(np.uint16)[..., 0]
    return image
