"""The papers' crop: the time surfaces inside a box, resized by nearest neighbour."""

import math
from collections.abc import Sequence

import numpy as np

from gestured.kernels import kernel
from gestured.recognition.surface import Bytes, SurfaceSpec


def surface_crop(
    planes: Sequence[Bytes],
    centre: complex,
    edges: tuple[complex, complex],
    size: int,
    spec: SurfaceSpec,
    velocity: complex = 0j,
) -> Bytes:
    """`(age, row, column, polarity)` surface values, and zero beyond the sensor.

    `edges` are the crop's top and left ones. Each older surface is cut where `velocity` puts the hand then.
    """
    crop = np.zeros((len(planes), size, size, 2), np.uint8)
    for age, plane in enumerate(planes):
        moved = complex(round(age * velocity.real), round(age * velocity.imag))
        _sample(plane, spec.values, centre - moved, *edges, crop[age])
    return crop


@kernel
def _sample(plane: Bytes, values: Bytes, centre: complex, top: complex, left: complex, crop: Bytes) -> None:
    size = len(crop)
    for row in range(size):
        for column in range(size):
            point = centre + top * ((column + 0.5) / size - 0.5) + left * ((row + 0.5) / size - 0.5)
            x, y = math.floor(point.real), math.floor(point.imag)
            if 0 <= y < plane.shape[0] and 0 <= x < plane.shape[1]:
                crop[row, column, 0], crop[row, column, 1] = values[plane[y, x, 0]], values[plane[y, x, 1]]
