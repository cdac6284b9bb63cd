"""What stage 4 reads: the surfaces around the hand, upright and steadied, with the way their edges moved.

Every hand is shown as a right hand that points up, so the network need not learn each pose at each
angle. The trainer uses this code too.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gestured.events import SENSOR_SIDE
from gestured.recognition.surface import Box, Bytes, SurfaceSpec

CROP_SHARE = 0.8
"""A crop's side, as a share of the box's."""

FLOW_ZERO = 128
"""The byte that stands for zero in `with_flow`'s channels."""

_FLOW_STEP = 48
_FAINT = 16
"""A surface value up to this is of an event too old to be compared with its neighbour's."""


class Aim(NamedTuple):
    """Where to crop: a box, and how the hand in it lies and moves."""

    x: float
    y: float
    side: float
    heading: float = 0.0
    """From the thumb's root to the box's centre: radians clockwise from the image's top."""
    left: bool = False
    vx: float = 0.0
    """Pixels for each step."""
    vy: float = 0.0

    @property
    def box(self) -> Box:
        return Box(self.x, self.y, self.side)

    @property
    def axes(self) -> tuple[float, ...]:
        """The crop's top edge and then its left edge, each as x and y in the sensor's pixels."""
        return (*self.to_sensor(CROP_SHARE, 0), *self.to_sensor(0, CROP_SHARE))

    def to_sensor(self, across: float, down: float) -> tuple[float, float]:
        """A displacement in box sides along the crop's axes, in pixels along the sensor's."""
        cosine, sine = self.side * math.cos(self.heading), self.side * math.sin(self.heading)
        across = -across if self.left else across
        return cosine * across - sine * down, sine * across + cosine * down


def crop(planes: Sequence[Bytes], aim: Aim, size: int, spec: SurfaceSpec) -> Bytes:
    """`(age, row, column, polarity)` surface values, by nearest neighbour; zero beyond the sensor.

    Each older surface is cut where the hand was then, so that the hand stands still and its thumb moves.
    """
    to_sensor = np.array([*aim.axes, aim.x, aim.y]).reshape(3, 2).T
    columns, rows = np.floor(to_sensor @ _grid(size)).astype(np.intp)
    index = rows * SENSOR_SIDE + columns
    inside = SENSOR_SIDE / 2 - aim.side * CROP_SHARE * math.sqrt(0.5)
    pairs = np.empty((len(planes), size * size), np.uint16)
    for age, plane in enumerate(planes):
        dx, dy = round(age * aim.vx), round(age * aim.vy)
        plane.view(np.uint16).take(index - (dy * SENSOR_SIDE + dx), out=pairs[age], mode="clip")
        if max(abs(aim.x - dx - SENSOR_SIDE / 2), abs(aim.y - dy - SENSOR_SIDE / 2)) >= inside:
            # Seen as unsigned, a negative coordinate is too large.
            pairs[age] *= np.maximum((columns - dx).view(np.uintp), (rows - dy).view(np.uintp)) < SENSOR_SIDE
    return _pair_values(spec).take(pairs).view(np.uint8).reshape(len(planes), size, size, 2)


def with_flow(crops: Bytes) -> Bytes:
    """From `(n, age, row, column, polarity)` crops to `(n, row, column, 4 * ages)` images.

    The channels are, each for every age: the darker events, the brighter ones, and the flow to the right
    and downward. An edge reaches the pixel ahead of it later, so flow is the sign of a neighbour's
    difference, summed over polarities. A small network is slow to learn that for itself.
    """
    count, ages, size = crops.shape[:3]
    values = np.ascontiguousarray(crops.reshape(-1, 2).T)
    fresh = (values > _FAINT).view(np.int8)
    channels = np.zeros((4, values.shape[1]), np.int8)
    np.right_shift(values, 1, out=channels[:2].view(np.uint8))
    for channel, shift in ((2, 1), (3, size)):
        here, ahead = values[:, :-shift], values[:, shift:]
        signs = (ahead > here).view(np.int8) - (ahead < here).view(np.int8)
        signs *= fresh[:, :-shift] & fresh[:, shift:]
        np.add(signs[0], signs[1], out=channels[channel, :-shift])
    channels[2:] *= _FLOW_STEP
    images = (channels.view(np.uint8) + FLOW_ZERO).reshape(4, count, ages, size, size)
    images[2, ..., -1] = images[3, ..., -1, :] = FLOW_ZERO  # These have no neighbour.
    return np.ascontiguousarray(images.transpose(1, 3, 4, 0, 2).reshape(count, size, size, 4 * ages))


@cache
def _grid(size: int) -> NDArray[np.float64]:
    """Each pixel's column and row from -0.5 to 0.5, over a row of ones."""
    rows, columns = (np.indices((size, size)).reshape(2, -1) + 0.5) / size - 0.5
    return np.stack([columns, rows, np.ones_like(rows)])


@cache
def _pair_values(spec: SurfaceSpec) -> NDArray[np.uint16]:
    """`spec.values` for both polarities of a pixel in one look-up."""
    pairs = np.arange(1 << 16, dtype=np.uint16).view(np.uint8)
    return spec.values[pairs].view(np.uint16)
