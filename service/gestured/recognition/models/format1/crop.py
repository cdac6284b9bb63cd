"""What stage 4 reads: the surfaces around the hand, upright and steadied, with the way their edges moved.

Every hand is shown as a right hand that points up, so the network need not learn each pose at each
angle.
"""

import math
from typing import NamedTuple

import numpy as np

from gestured.recognition.surface import Box, Bytes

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

    def to_sensor(self, across: float, down: float) -> tuple[float, float]:
        """A displacement in box sides along the crop's axes, in pixels along the sensor's."""
        cosine, sine = self.side * math.cos(self.heading), self.side * math.sin(self.heading)
        across = -across if self.left else across
        return cosine * across - sine * down, sine * across + cosine * down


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
