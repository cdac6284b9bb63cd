"""Small helpers for vectors, rotations and smooth random signals."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

Array = NDArray[Any]
Rng = np.random.Generator


def unit(vectors: ArrayLike) -> Array:
    array = np.asarray(vectors, dtype=float)
    units: Array = array / np.linalg.norm(array, axis=-1, keepdims=True)
    return units


def about(axis: str, radians: ArrayLike) -> Array:
    """Rotation matrices about the axis `x`, `y` or `z`, one for each angle."""
    vectors = np.multiply.outer(np.asarray(radians, dtype=float), np.eye(3)["xyz".index(axis)])
    matrices: Array = Rotation.from_rotvec(vectors).as_matrix()
    return matrices


def apply(matrices: Array, vectors: Array) -> Array:
    """Each matrix times its vector."""
    products: Array = (matrices @ vectors[..., None])[..., 0]
    return products


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def wander(rng: Rng, seconds: Array, low_hz: float, high_hz: float, channels: int = 1) -> Array:
    """Smooth noise of unit variance with its power between two frequencies: `(time, channels)`."""
    waves = 5
    hertz = np.exp(rng.uniform(np.log(low_hz), np.log(high_hz), (channels, waves)))
    phases = 2 * np.pi * (seconds[:, None, None] * hertz + rng.random((channels, waves)))
    noise: Array = np.sin(phases).sum(axis=-1) * np.sqrt(2 / waves)
    return noise


def sigmoid_ramp(progress: Array, steepness: float = 7.0) -> Array:
    """A logistic curve stretched to run from exactly 0 to exactly 1 as `progress` does."""
    curve = np.tanh(steepness / 2 * (np.clip(progress, 0, 1) - 0.5))
    ramp: Array = 0.5 + 0.5 * curve / np.tanh(steepness / 4)
    return ramp
