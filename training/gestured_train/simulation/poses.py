"""Everyday poses of the hand, and the pieces that pinches and grips are built from."""

import numpy as np
from numpy.typing import ArrayLike

from gestured_train.simulation.geometry import Array, Rng, pick
from gestured_train.simulation.hand import (
    BASE_BEND,
    INDEX,
    MIDDLE,
    MIDDLE_BEND,
    RING,
    SPREAD,
    THUMB,
    TIP_BEND,
    Hand,
)

MAX_MISS = 0.003
BENDS = [BASE_BEND, MIDDLE_BEND, TIP_BEND]

_THUMBS = {
    "out": ((48, 0, -14, -40), (80, 34, 12, 12)),
    "opposed": ((8, 36, -5, -20), (45, 56, 22, 30)),
    "relaxed": ((22, 18, 0, -5), (48, 42, 25, 30)),
    "alongside": ((20, 5, 5, -10), (34, 22, 25, 20)),
    "across": ((0, 25, 30, 20), (18, 42, 55, 65)),
}
"""Degrees of the thumb's metacarpal out from the fingers and down from the palm, and of its two bends."""


def fingers(rng: Rng, base_degrees: ArrayLike, middle_degrees: ArrayLike, fan_degrees: float = 2) -> Array:
    """A pose with the four fingers bent as given, and the thumb as the rig rests."""
    pose = np.zeros((5, 6))
    pose[INDEX:, BASE_BEND] = np.add(base_degrees, rng.normal(0, 3, 4))
    pose[INDEX:, MIDDLE_BEND] = np.add(middle_degrees, rng.normal(0, 3, 4))
    pose[INDEX:, TIP_BEND] = pose[INDEX:, MIDDLE_BEND] * rng.uniform(0.35, 0.75)
    fan = fan_degrees * np.array([1, 0, -1, -2.2]) * np.cos(np.radians(pose[INDEX:, BASE_BEND]))
    pose[INDEX:, SPREAD] = fan + rng.normal(0, 1.5, 4)
    pose[THUMB] = rng.normal((0, 0, 0, 0, 10, 10), (10, 8, 6, 3, 8, 12))
    return np.radians(pose)


def with_thumb(rng: Rng, hand: Hand, pose: Array, *manners: str) -> Array:
    """`pose` with the thumb held in one of these manners."""
    out, down, middle, tip = np.radians(rng.uniform(*_THUMBS[manners[rng.integers(len(manners))]]))
    direction = np.array([-np.sin(out) * np.cos(down), np.cos(out) * np.cos(down), -np.sin(down)])
    x, y, z = direction @ hand.frames[THUMB, 0]
    pose = pose.copy()
    pose[THUMB] = np.arctan2(-x, y), -np.arcsin(z), rng.normal(0, 0.12), rng.normal(0, 0.06), middle, tip
    return pose


def straight(rng: Rng) -> Array:
    return fingers(rng, rng.uniform(-10, 15), rng.uniform(0, 16), rng.uniform(1, 15))


def relaxed(rng: Rng) -> Array:
    cascade = np.arange(4) * rng.uniform(-2, 8)
    return fingers(rng, rng.uniform(5, 35) + cascade, rng.uniform(12, 48) + cascade, rng.uniform(0, 7))


def curled(rng: Rng) -> Array:
    return fingers(rng, rng.uniform(50, 88), rng.uniform(80, 105), 0)


def tuck_thumb(rng: Rng, hand: Hand, pose: Array, finger: int) -> Array:
    """`pose` with the thumb laid over the middle bone of a curled finger."""
    frames, joints = (part[0] for part in hand.pose_digit(finger, pose[finger][None]))
    outward = frames[1, :, 2] - frames[1, :, 0] * rng.uniform(0, 0.6)
    outward *= (hand.radii[THUMB] + hand.radii[finger]) * 1.05 / np.linalg.norm(outward)
    target = joints[1] + (joints[2] - joints[1]) * rng.uniform(0.2, 0.8) + outward
    pose = pose.copy()
    pose[THUMB], _ = hand.reach(target, np.radians(rng.normal((0, 10, 10, 0, 30, 35), 6)))
    return pose


def fist(rng: Rng, hand: Hand) -> Array:
    """A closed fist, with the thumb over the fingers."""
    return tuck_thumb(rng, hand, fingers(rng, rng.uniform(72, 92), rng.uniform(92, 108), 0), MIDDLE)


def extended(rng: Rng, hand: Hand, raised: ArrayLike, thumb_out: bool) -> Array:
    """The fingers that `raised` marks are straight and the others curled, as in pointing and counting."""
    raised = np.asarray(raised, bool)
    pose = np.where(np.append(False, raised)[:, None], straight(rng), curled(rng))
    if thumb_out:
        return with_thumb(rng, hand, pose, "out", "out", "relaxed")
    for finger in (MIDDLE, RING):
        if not raised[finger - INDEX]:
            return tuck_thumb(rng, hand, pose, finger)
    return with_thumb(rng, hand, pose, "across")


def everyday_pose(rng: Rng, hand: Hand) -> Array:
    kinds = {"open": 3, "relaxed": 3, "pointing": 2, "grasping": 1.5, "fist": 1.5, "any": 1.5}
    match pick(rng, kinds | {"thumbs up": 1, "flat": 1, "claw": 0.5, "counting": 1}):
        case "open":
            return with_thumb(rng, hand, straight(rng), "out", "out", "relaxed", "opposed")
        case "relaxed":
            return with_thumb(rng, hand, relaxed(rng), "relaxed", "relaxed", "alongside", "out")
        case "pointing":
            return extended(rng, hand, (1, 0, 0, 0), rng.random() < 0.35)
        case "grasping":
            pose = fingers(rng, rng.uniform(10, 35), rng.uniform(30, 55), 5)
            return with_thumb(rng, hand, pose, "opposed")
        case "fist":
            return fist(rng, hand)
        case "thumbs up":
            return with_thumb(rng, hand, curled(rng), "out")
        case "flat":
            pose = fingers(rng, rng.uniform(-5, 45), rng.uniform(0, 12), -1)
            return with_thumb(rng, hand, pose, "alongside", "out")
        case "claw":
            pose = fingers(rng, rng.uniform(-10, 20), rng.uniform(55, 95), 6)
            return with_thumb(rng, hand, pose, "out", "opposed")
        case "counting":
            return extended(rng, hand, rng.random(4) < 0.55, rng.random() < 0.4)
        case _:
            pose = fingers(rng, rng.uniform(0, [45, 75, 75, 75]), rng.uniform(0, [60, 95, 95, 95]), 5)
            return with_thumb(rng, hand, pose, *_THUMBS)
