"""Copies the camera's events in one pass, which drops stray and masked ones and turns the image upright."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gestured.events import EVENT_DTYPE, SENSOR_SIDE, Events
from gestured.kernels import kernel

_POLARITY_BIT = 1 << 32


class Orientation(NamedTuple):
    """Turn clockwise by `rotation` degrees, and then mirror left and right."""

    rotation: int = 0
    flip: bool = False

    def then(self, other: Orientation) -> Orientation:
        turn = -other.rotation if self.flip else other.rotation
        return Orientation((self.rotation + turn) % 360, self.flip != other.flip)

    def undone(self) -> Orientation:
        return self if self.flip else Orientation(-self.rotation % 360)


class PixelMap:
    """`masked` pixels are in the sensor's own coordinates."""

    def __init__(self, orientation: Orientation, masked: tuple[tuple[int, int], ...] = ()) -> None:
        rotation, flip = orientation
        self._turn = rotation in (90, 270), (rotation in (90, 180)) != flip, rotation in (180, 270)
        self._masked = np.zeros(SENSOR_SIDE**2 if masked else 0, np.bool_)
        self._masked[[y * SENSOR_SIDE + x for x, y in masked]] = True

    def __call__(self, events: Events) -> Events:
        """A new array."""
        copy = np.empty(len(events), EVENT_DTYPE)
        return copy[: _copy(events.view(np.int64), copy.view(np.int64), self._masked, *self._turn)]


@kernel
def _copy(
    source: NDArray[np.int64],
    target: NDArray[np.int64],
    masked: NDArray[np.bool_],
    transpose: bool,
    reverse_x: bool,
    reverse_y: bool,
) -> int:
    """An event is two words: x, y and polarity from the lowest bits up, and then the time."""
    x_shift, y_shift = (16, 0) if transpose else (0, 16)
    x_step = (-1 if (reverse_y if transpose else reverse_x) else 1) << x_shift
    y_step = (-1 if (reverse_x if transpose else reverse_y) else 1) << y_shift
    corner = (SENSOR_SIDE - 1) * (reverse_x + (reverse_y << 16))
    kept = 0
    for index in range(min(len(source), len(target)) // 2):
        word = source[2 * index]
        x, y = word & 0xFFFF, word >> 16 & 0xFFFF
        if x < SENSOR_SIDE and y < SENSOR_SIDE and not (len(masked) and masked[y * SENSOR_SIDE + x]):
            target[np.uint64(2 * kept)] = corner + x * x_step + y * y_step | word & _POLARITY_BIT
            target[np.uint64(2 * kept + 1)] = source[2 * index + 1]
            kept += 1
    return kept
