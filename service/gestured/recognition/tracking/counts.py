"""What stage 4 of the tracked design reads: one step's events, counted in cells around the hand.

Each event is moved back by the hand's own motion, so that the hand stands still and its fingers move.
It is then shared among its four nearest cells, which keeps its place to a fraction of a cell.
The trainer uses this code too.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from gestured.kernels import kernel
from gestured.recognition.packing import (
    COORDINATE_MASK,
    POLARITY_SHIFT,
    TIME_MASK,
    TIME_SHIFT,
    Y_SHIFT,
    Packed,
)
from gestured.recognition.step import Floats
from gestured.recognition.surface import Bytes
from gestured.recognition.tracking.pose import CropPose

SLICES = 4
"""A step is counted in so many slices of time."""

CHANNELS = 2 * SLICES

_BLOCK = 1024
f32 = np.float32


def projection(
    pose: CropPose[Any], size: int, palms: float, step_ms: Any, x_axis: Any = 1, y_axis: Any = 1j
) -> list[Any]:
    """The ten numbers that take an event to its cell, in a crop of `size` cells and `palms` palm lengths.

    The axes let the trainer mirror and stretch the sensor's image, about its corner.
    """
    per_pixel = size / palms / pose.palm
    start = (x_axis + y_axis) / 2 - pose.centre - pose.velocity * (0.5 / step_ms - 0.5)
    # Cells are counted from a border of one cell, which takes the shares that fall outside.
    origin = start * per_pixel + (size + 1) / 2 * (1 + 1j)
    terms = [x_axis * per_pixel, y_axis * per_pixel, -pose.velocity / step_ms * per_pixel, origin]
    return [
        *(term.real for term in terms),
        *(term.imag for term in terms),
        SLICES / step_ms,
        abs(per_pixel) ** 2,
    ]


@register_jitable
def unpack(event: Any, start_ms: Any) -> tuple[Any, Any, Any, Any]:
    """An event's x, y, polarity, and milliseconds since `start_ms`."""
    x, y = event & COORDINATE_MASK, (event >> Y_SHIFT) & COORDINATE_MASK
    return x, y, (event >> POLARITY_SHIFT) & 1, ((event >> TIME_SHIFT) - start_ms) & TIME_MASK


@register_jitable
def project(x: Any, y: Any, ms: Any, m: Any) -> tuple[Any, Any, Any]:
    """An event's column, row and slice, with their fractions, by the numbers of `projection`."""
    return (
        m[0] * x + m[1] * y + m[2] * ms + m[3],
        m[4] * x + m[5] * y + m[6] * ms + m[7],
        m[8] * ms + m[8] / 64,
    )


@register_jitable
def squash(density: Any) -> Any:
    """From events for each sensor pixel to a value below 256, which one pixel's burst cannot swamp."""
    # One event a pixel gives 127.5, which a processor's quick division may leave just short.
    return density * f32(255) / (density + f32(1)) + f32(0.501)


@kernel
def add_counts(events: Packed, start_ms: int, m: Floats, counts: Floats) -> None:
    """Add events for each sensor pixel to `counts`, which is `(size + 2, size + 2, CHANNELS)`."""
    side, flat = counts.shape[0], counts.reshape(-1)
    limit, density, line = f32(side - 1), m[9], np.uint32(side * CHANNELS)
    numbers = (m[0], m[1], m[2], m[3], m[4], m[5], m[6], m[7], m[8])
    cells, kept = np.empty(_BLOCK, np.int32), np.empty(_BLOCK + 1, np.uint32)
    across, down = np.empty(_BLOCK, f32), np.empty(_BLOCK, f32)
    # Three loops with no branch on an event's place are several times as fast as one with it.
    for first in range(0, len(events), _BLOCK):
        block = events[first : first + _BLOCK]
        for i in range(len(block)):
            x, y, polarity, ms = unpack(np.int32(block[i]), np.int32(start_ms))
            column, row, time = project(f32(np.int32(x)), f32(np.int32(y)), f32(np.int32(ms)), numbers)
            inside = (column >= 0) & (column < limit) & (row >= 0) & (row < limit)
            left, top = np.floor(column), np.floor(row)
            across[i], down[i] = column - left, row - top
            cell = (top * f32(side) + left) * f32(CHANNELS) + f32(2) * np.floor(min(time, f32(SLICES - 1)))
            cells[i] = np.int32(cell if inside else f32(-2)) + np.int32(polarity)
        count = np.uint32(0)
        for i in range(len(block)):
            kept[count] = i
            count = np.uint32(count + np.uint32(np.uint32(cells[i]) < len(flat) - line - CHANNELS))
        for i in kept[:count]:
            at, lower = np.uint32(cells[i]), down[i] * density
            upper = density - lower
            flat[at] += upper - upper * across[i]
            flat[at + np.uint32(CHANNELS)] += upper * across[i]
            flat[at + line] += lower - lower * across[i]
            flat[at + line + np.uint32(CHANNELS)] += lower * across[i]


@kernel
def _count_image(events: Packed, m: Floats, weight: float, size: int) -> Bytes:
    counts = np.zeros((size + 2, size + 2, CHANNELS), f32)
    add_counts(events, 0, m, counts)
    image = np.empty((size, size * CHANNELS), np.uint8)
    for row in range(size):
        densities, values = counts[row + 1].reshape(-1)[CHANNELS:], image[row]
        for i in range(len(values)):
            values[i] = np.int32(squash(densities[i] * f32(weight)))
    return image.reshape(size, size, CHANNELS)


def count_crop(
    events: Packed, weight: float, pose: CropPose[complex], size: int, palms: float, step_ms: float
) -> Bytes:
    """`(row, column, slice and polarity)` for one step's events, each of which stands for `weight`."""
    return _count_image(events, np.array(projection(pose, size, palms, step_ms), f32), float(weight), size)
