"""Cuts a right hand and forearm out of the Anny body model (Apache-2.0, CC0 assets).

Anny is slow to load, so the result is kept in `hand.npz` and only this module needs Anny.
The hand's frame has its origin in the wrist, y toward the middle knuckle, z out of the back of the
hand and x toward the little finger. Lengths are in units of wrist to middle knuckle.
"""

from pathlib import Path

import numpy as np

from gestured_train.simulation.geometry import Array, unit
from gestured_train.simulation.hand import BAKED_HAND

DIGIT_BONES = [f"finger{digit}-{bone}.R" for digit in range(1, 6) for bone in range(1, 4)]
PALM_BONES = ["wrist.R", *(f"metacarpal{number}.R" for number in range(1, 5))]
ARM_BONES = ["lowerarm01.R", "lowerarm02.R"]
INFLUENCES = 3


def bake_hand(path: Path, shapes: int = 32, seed: int = 0) -> None:
    """Save `shapes` hands of one topology, with 17 bones: palm, forearm and three for each digit."""
    import anny
    import torch

    body = anny.Anny()
    rng = np.random.default_rng(seed)
    phenotypes = {name: rng.uniform(0, 1, shapes) for name in body.phenotype_labels}
    phenotypes["age"] = rng.uniform(0.5, 1, shapes)
    rest = body(phenotype_kwargs={name: torch.tensor(values) for name, values in phenotypes.items()})
    vertices, heads = rest["rest_vertices"].numpy(), rest["rest_bone_heads"].numpy()

    bone = body.bone_labels.index
    dense = np.zeros((vertices.shape[1], len(body.bone_labels)))
    rows = np.arange(len(dense))[:, None]
    np.add.at(dense, (rows, body.vertex_bone_indices.numpy()), body.vertex_bone_weights.numpy())
    groups = [PALM_BONES, ARM_BONES, *([name] for name in DIGIT_BONES)]
    weights = np.stack([dense[:, [bone(name) for name in group]].sum(axis=1) for group in groups], axis=1)

    faces = body.faces.numpy()
    faces = faces[(weights.sum(axis=1) > 0.3)[faces].all(axis=1)]
    kept, faces = np.unique(faces, return_inverse=True)
    weights = weights[kept]
    bones = np.argsort(-weights, axis=1)[:, :INFLUENCES]
    weights = np.take_along_axis(weights, bones, axis=1)

    joints = heads[:, [bone(name) for name in ["wrist.R", ARM_BONES[0], *DIGIT_BONES]]]
    points = np.concatenate([joints, vertices[:, kept]], axis=1)
    points = np.stack([_in_hand_frame(shape) for shape in points])
    np.savez_compressed(
        path,
        joints=points[:, : len(groups)].astype(np.float32),
        vertices=points[:, len(groups) :].astype(np.float16),
        faces=faces.reshape(-1, 3).astype(np.int16),
        bones=bones.astype(np.int8),
        weights=(weights / weights.sum(axis=1, keepdims=True)).astype(np.float32),
    )


def _in_hand_frame(points: Array) -> Array:
    points = points - points[0]
    index, middle, little = points[5], points[8], points[14]
    y = unit(middle)
    z = unit(np.cross(little - index, y))
    turned: Array = points @ np.stack([np.cross(y, z), y, z], axis=1) / np.linalg.norm(middle)
    return turned


if __name__ == "__main__":
    bake_hand(BAKED_HAND)
