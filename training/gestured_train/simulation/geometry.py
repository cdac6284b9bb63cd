"""Small helpers for vectors, rotations and smooth random signals."""

from bisect import bisect
from collections.abc import Mapping
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gestured.kernels import kernel

Array = NDArray[Any]
Rng = np.random.Generator

MIRROR = np.diag([-1.0, 1, 1, 0])[:3]
"""The transform that reflects left for right."""


def unit(vectors: ArrayLike) -> Array:
    array = np.asarray(vectors, dtype=float)
    units: Array = array / np.linalg.norm(array, axis=-1, keepdims=True)
    return units


def about(axis: str, radians: ArrayLike) -> Array:
    """Rotation matrices about the axis `x`, `y` or `z`, one for each angle."""
    angles, fixed = np.asarray(radians, dtype=float), "xyz".index(axis)
    a, b = (fixed + 1) % 3, (fixed + 2) % 3
    matrices = np.zeros((*angles.shape, 3, 3))
    matrices[..., fixed, fixed] = 1
    matrices[..., a, a] = matrices[..., b, b] = np.cos(angles)
    matrices[..., b, a] = np.sin(angles)
    matrices[..., a, b] = -matrices[..., b, a]
    return matrices


def pointing(z: ArrayLike, near_y: ArrayLike) -> Array:
    """Rotations whose z axis is along `z`, and whose y axis is as near to `near_y` as that allows."""
    z = unit(z)
    x = unit(np.cross(np.asarray(near_y), z) + 1e-9)
    return np.stack([x, np.cross(z, x), z], axis=-1)


def apply(matrices: Array, vectors: Array) -> Array:
    """Each matrix times its vector."""
    products: Array = np.einsum("...ij,...j->...i", matrices, vectors)
    return products


def rigid(rotations: Array, positions: ArrayLike) -> Array:
    """Transforms `(..., 3, 4)` from rotations and positions, which broadcast against each other."""
    positions = np.asarray(positions)
    transforms = np.empty((*np.broadcast_shapes(rotations.shape[:-2], positions.shape[:-1]), 3, 4))
    transforms[..., :3], transforms[..., 3] = rotations, positions
    return transforms


def compose(outer: Array, inner: Array) -> Array:
    """The transforms that apply `inner`, then `outer`. Up to three leading axes broadcast."""
    combined = np.empty(np.broadcast_shapes(outer.shape, inner.shape))
    _compose(*(np.array(part, float, copy=None, order="C", ndmin=5) for part in (outer, inner, combined)))
    return combined


@kernel
def _compose(outer: Array, inner: Array, combined: Array) -> None:
    (o0, o1, o2), (i0, i1, i2) = outer.shape[:3], inner.shape[:3]
    for a, b, c in np.ndindex(combined.shape[:3]):
        first = outer[min(a, o0 - 1), min(b, o1 - 1), min(c, o2 - 1)]
        second, out = inner[min(a, i0 - 1), min(b, i1 - 1), min(c, i2 - 1)], combined[a, b, c]
        for row in range(3):
            x, y, z = first[row, 0], first[row, 1], first[row, 2]
            for column in range(4):
                out[row, column] = x * second[0, column] + y * second[1, column] + z * second[2, column]
            out[row, 3] += first[row, 3]


def invert(transforms: Array) -> Array:
    back = transforms[..., :3].swapaxes(-1, -2)
    return rigid(back, -apply(back, transforms[..., 3]))


def carry(transforms: Array, points: ArrayLike) -> Array:
    """Each point, moved by its transform."""
    moved: Array = apply(transforms[..., :3], np.asarray(points, float)) + transforms[..., 3]
    return moved


def pick[Choice](rng: Rng, weights: Mapping[Choice, float]) -> Choice:
    """One of the keys, with a chance in proportion to its weight."""
    totals = list(accumulate(weights.values()))
    return list(weights)[bisect(totals, rng.random() * totals[-1])]


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def wander(rng: Rng, seconds: Array, low_hz: float, high_hz: float, channels: int = 1) -> Array:
    """Smooth noise of unit variance with its power between two frequencies: `(time, channels)`."""
    waves = 5
    hertz = np.exp(rng.uniform(np.log(low_hz), np.log(high_hz), (channels, waves)))
    noise: Array = _sum_of_sines(seconds, hertz, rng.random((channels, waves))) * np.sqrt(2 / waves)
    return noise


@kernel
def _sum_of_sines(seconds: Array, hertz: Array, turns: Array) -> Array:
    """For evenly spaced `seconds`, so that each wave is a phasor that turns by a fixed step."""
    step, sums = seconds[min(len(seconds) - 1, 1)] - seconds[0], np.zeros((len(seconds), len(hertz)))
    for channel in range(hertz.shape[0]):
        for wave in range(hertz.shape[1]):
            speed = 2 * np.pi * hertz[channel, wave]
            phase = speed * seconds[0] + 2 * np.pi * turns[channel, wave]
            x, y, cosine, sine = np.cos(phase), np.sin(phase), np.cos(speed * step), np.sin(speed * step)
            for time in range(len(seconds)):
                sums[time, channel] += y
                x, y = x * cosine - y * sine, x * sine + y * cosine
    return sums


def sigmoid_ramp(progress: Array, steepness: float = 7.0) -> Array:
    """A logistic curve stretched to run from exactly 0 to exactly 1 as `progress` does."""
    curve = np.tanh(steepness / 2 * (np.clip(progress, 0, 1) - 0.5))
    ramp: Array = 0.5 + 0.5 * curve / np.tanh(steepness / 4)
    return ramp
