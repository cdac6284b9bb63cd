"""Skinned triangle meshes, and figures: meshes with a transform for each bone at each frame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from gestured_train.simulation.geometry import Array, Rng, unit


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
    """`(time, bone, 3, 4)`."""

    def mirrored(self) -> "Figure":
        """Reflected left for right."""
        mesh = replace(self.mesh, faces=np.ascontiguousarray(self.mesh.faces[:, ::-1]))
        return Figure(mesh, self.transforms * np.array([-1, 1, 1])[:, None])


def join(figures: Sequence[Figure]) -> Figure:
    meshes, vertices, bones = [], 0, 0
    for figure in figures:
        mesh = figure.mesh
        meshes.append(replace(mesh, faces=mesh.faces + vertices, bones=mesh.bones + bones))
        vertices += len(mesh.vertices)
        bones += figure.transforms.shape[1]
    parts = zip(*(vars(mesh).values() for mesh in meshes), strict=True)
    transforms = np.concatenate([figure.transforms for figure in figures], axis=1)
    return Figure(Mesh(*map(np.concatenate, parts)), transforms)


def vertex_normals(vertices: Array, faces: Array) -> Array:
    a, b, c = vertices[faces].swapaxes(0, 1)
    areas = np.repeat(np.cross(b - a, c - a), 3, axis=0)
    sums = [np.bincount(faces.ravel(), areas[:, axis], len(vertices)) for axis in range(3)]
    return unit(np.stack(sums, axis=1) + 1e-15)


def rigid(rotations: Array, positions: Array) -> Array:
    """Transforms `(..., 3, 4)` from rotations and positions, which broadcast against each other."""
    transforms = np.empty((*np.broadcast_shapes(rotations.shape[:-2], positions.shape[:-1]), 3, 4))
    transforms[..., :3], transforms[..., 3] = rotations, positions
    return transforms


def compose(outer: Array, inner: Array) -> Array:
    """The transforms that apply `inner`, then `outer`."""
    combined: Array = outer[..., :3] @ inner
    combined[..., 3] += outer[..., 3]
    return combined


def rounded_solid(
    rng: Rng, radii: ArrayLike, albedo: float, transforms: Array, boxiness: float = 0.8, rings: int = 8
) -> Figure:
    """A patterned ellipsoid on one bone; a `boxiness` below 1 squares its corners."""
    around = rings + 2
    latitude, longitude = np.meshgrid(
        np.linspace(0.05, np.pi - 0.05, rings), np.arange(around) * 2 * np.pi / around, indexing="ij"
    )
    sphere = np.stack(
        [np.sin(latitude) * np.cos(longitude), np.sin(latitude) * np.sin(longitude), np.cos(latitude)], -1
    ).reshape(-1, 3)
    vertices = np.sign(sphere) * np.abs(sphere) ** boxiness * np.asarray(radii)
    grid = np.arange(rings * around).reshape(rings, around)
    a, d = grid[:-1], grid[1:]
    b, c = np.roll(a, -1, axis=1), np.roll(d, -1, axis=1)
    faces = np.concatenate([np.stack(corners, -1).reshape(-1, 3) for corners in ((a, d, c), (a, c, b))])
    pattern = albedo * np.exp(rng.normal(0, rng.uniform(0, 0.6), len(vertices)))
    weights = np.tile([1.0, 0, 0], (len(vertices), 1))
    return Figure(Mesh.build(vertices, faces, pattern, np.zeros_like(weights), weights), transforms[:, None])
