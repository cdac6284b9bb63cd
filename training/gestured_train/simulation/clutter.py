"""Furniture and small things, at every depth from just behind the hand to the walls."""

import numpy as np

from gestured_train.simulation.geometry import Array, Rng, about, log_uniform, pick, rigid
from gestured_train.simulation.mesh import Figure, Solid
from gestured_train.simulation.surroundings import Surroundings

_SHAPES = {
    ((1, 1, 1), 0.12, 0.12): 3,  # A box.
    ((0.6, 0.6, 1), 0.2, 1.0): 2.5,  # A jar.
    ((1, 1, 0.15), 0.6, 1.0): 1,  # A plate.
    ((1, 0.7, 0.06), 0.15, 0.12): 1.5,  # A book, a board or a shelf.
    ((0.1, 0.1, 2), 0.2, 1.0): 2.5,  # A rod, a cable or a chair's leg.
    ((1, 0.8, 0.6), 0.9, 0.9): 2,  # A heap.
}


def random_clutter(
    rng: Rng, count: int, surroundings: Surroundings, cameras: Array, hand: Array, focal_px: float
) -> list[Figure]:
    """Things in the world frame, seen from `cameras` near the hand or anywhere, but never before it.

    `hand` is the hand's centre in the camera frame at each time.
    """
    figures, floor = [], float(surroundings.room[0, 2])
    walks = np.ptp(cameras[:, :, 3], axis=0).max() > 0.4
    usual = np.median(hand, axis=0)
    for _ in range(count):
        camera = cameras[rng.integers(len(cameras))]
        beside_hand = usual[:2] / max(usual[2], 0.2) + rng.normal(0, 0.1 / max(usual[2], 0.2), 2)
        ray = camera[:, :3] @ (
            *(beside_hand if rng.random() < 0.4 else rng.uniform(-175, 175, 2) / focal_px),
            1,
        )
        furthest, nearest = surroundings.hit(camera[:, 3], ray), usual[2] + 0.09
        stands = walks or furthest < nearest or rng.random() < 0.6
        depth = furthest if stands else log_uniform(rng, nearest, furthest)
        proportions, ends, sides = pick(rng, _SHAPES)
        radii = (
            np.multiply(proportions, rng.uniform(0.6, 1.3, 3)) * depth * log_uniform(rng, 7, 55) / focal_px
        )
        turn = about("z", rng.uniform(0, 7))
        if rng.random() < 0.35:
            turn = turn @ about("x", np.pi / 2 if stands else rng.uniform(0, 3))
        # Push it back until none of it can come before the hand.
        depth = max(depth, nearest + np.abs(camera[:, 2] @ turn) @ radii * 0.8)
        centre = camera[:, 3] + ray * depth
        if walks:
            centre[2] = min(centre[2], max(floor, -0.8 - radii.max()))
        lumps = rng.uniform(0, 0.3) * (ends > 0.8)
        solid = Solid(tuple(radii), ends=ends, sides=sides, taper=rng.normal(0, 0.1), lumps=lumps)
        figures.append(solid.figure(rng, log_uniform(rng, 0.025, 0.9), rigid(turn, centre), 7))
    return figures
