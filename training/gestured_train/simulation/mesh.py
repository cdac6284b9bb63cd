"""Skinned triangle meshes, simple solids, and figures: meshes with a transform for each bone and frame."""

from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from gestured.kernels import kernel
from gestured_train.simulation.geometry import Array, Rng, compose, unit


@dataclass(frozen=True)
class Mesh:
    """Faces wind counter-clockwise seen from outside. Each vertex follows three weighted bones."""

    vertices: Array
    normals: Array
    faces: Array
    albedo: Array
    bones: Array
    weights: Array

    @classmethod
    def build(cls, vertices: Array, faces: Array, albedo: Array, bones: Array, weights: Array) -> Self:
        return cls(
            vertices.astype(np.float32),
            vertex_normals(vertices, faces).astype(np.float32),
            faces.astype(np.int32),
            albedo.astype(np.float32),
            bones.astype(np.int32),
            weights.astype(np.float32),
        )


@dataclass(frozen=True)
class Figure:
    mesh: Mesh
    transforms: Array
    """`(time, bone, 3, 4)`. One that never moves may give a single time."""
    capsules: Array = field(default_factory=lambda: np.zeros((0, 8)))
    """Stand-ins for the parts that shade the rest of this figure: see `Hand.capsules`."""

    def within(self, transforms: Array) -> Figure:
        """Carried into another frame by one transform, or by one for each time."""
        return replace(self, transforms=compose(transforms.reshape(-1, 1, 3, 4), self.transforms))


class Solid(NamedTuple):
    """An ellipsoid, whose `ends` along z and whose `sides` grow square as they fall from 1 to 0."""

    radii: tuple[float, ...]
    centre: tuple[float, ...] = (0, 0, 0)
    ends: float = 1.0
    sides: float = 1.0
    taper: float = 0.0
    lumps: float = 0.0

    def figure(self, rng: Rng, albedo: float, transforms: Array, rings: int = 9) -> Figure:
        """Plain, mottled or striped, on one bone."""
        sphere, faces = _sphere(rings)
        girth = np.hypot(sphere[:, :1], sphere[:, 1:2]) + 1e-9
        around, along = sphere[:, :2] / girth, sphere[:, 2:]
        around = np.sign(around) * np.abs(around) ** self.sides * girth**self.ends
        # The rings are spread along a square-ended solid, so that its sides can carry a pattern.
        along = np.clip(along * (1.25 - 0.25 * self.ends), -1, 1) * (0.98 + 0.02 * np.abs(along))
        shape = np.hstack([around * (1 + self.taper * along), along]) * self.radii
        if self.lumps:
            waves = np.sin(shape @ rng.normal(0, 1.6 / np.mean(self.radii), (3, 3)) + rng.uniform(0, 7, 3))
            shape += waves * self.lumps * np.mean(self.radii)
        mottling, stripes = rng.uniform(0, 0.6, 2) * (rng.random(2) < (0.6, 0.35))
        bands = np.repeat(rng.normal(0, stripes, rings), len(shape) // rings)
        pattern = albedo * np.exp(rng.normal(0, mottling, len(shape)) * girth[:, 0] ** 0.5 + bands)
        weights = np.zeros((len(shape), 3))
        weights[:, 0] = 1
        mesh = Mesh.build(shape + self.centre, faces, pattern, np.zeros_like(weights), weights)
        return Figure(mesh, transforms.reshape(-1, 1, 3, 4))


@cache
def _sphere(rings: int) -> tuple[Array, Array]:
    around = 4 * (rings // 4 + 1)
    latitude, longitude = np.meshgrid(
        np.linspace(0, np.pi, rings), (np.arange(around) + 0.5) * 2 * np.pi / around, indexing="ij"
    )
    points = np.stack(
        [np.sin(latitude) * np.cos(longitude), np.sin(latitude) * np.sin(longitude), np.cos(latitude)], -1
    )
    grid = np.arange(rings * around).reshape(rings, around)
    grid[[0, -1]] = grid[[0, -1], :1]
    a, d = grid[:-1], grid[1:]
    b, c = np.roll(a, -1, axis=1), np.roll(d, -1, axis=1)
    lower, upper = np.stack((a, d, c), -1)[:-1], np.stack((a, c, b), -1)[1:]
    return points.reshape(-1, 3), np.concatenate([lower, upper]).reshape(-1, 3).astype(np.int32)


def vertex_normals(vertices: Array, faces: Array) -> Array:
    sums = np.full(vertices.shape, 1e-15)
    _add_areas(np.ascontiguousarray(vertices, float), faces, sums)
    return unit(sums)


@kernel
def _add_areas(vertices: Array, faces: Array, sums: Array) -> None:
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        for axis in range(3):
            u, v = (axis + 1) % 3, (axis + 2) % 3
            area = (vertices[b, u] - vertices[a, u]) * (vertices[c, v] - vertices[a, v])
            area -= (vertices[b, v] - vertices[a, v]) * (vertices[c, u] - vertices[a, u])
            for corner in (a, b, c):
                sums[corner, axis] += area
