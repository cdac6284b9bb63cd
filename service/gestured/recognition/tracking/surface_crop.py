"""The papers' crop: the time surfaces inside a box, resized by nearest neighbour."""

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
        _sample(np.ascontiguousarray(plane), spec.values, centre - moved, *edges, crop[age])
    return crop


@kernel
def _sample(plane: Bytes, values: Bytes, centre: complex, top: complex, left: complex, crop: Bytes) -> None:
    size = len(crop)
    shares = (np.arange(size) + 0.5) / size - 0.5
    xs, ys = centre.real + top.real * shares, centre.imag + top.imag * shares
    height, width = plane.shape[:2]
    cells, pairs = np.empty(size, np.int32), plane.reshape(-1)
    for row in range(size):
        down, line = left * shares[row], crop[row].reshape(-1)
        for column in range(size):
            x, y = np.floor(xs[column] + down.real), np.floor(ys[column] + down.imag)
            inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
            cells[column] = np.int32(2 * (y * width + x) if inside else -1)
        for column in range(size):
            cell = cells[column]
            if cell >= 0:
                line[2 * column] = values[pairs[np.uint64(cell)]]
                line[2 * column + 1] = values[pairs[np.uint64(cell + 1)]]
