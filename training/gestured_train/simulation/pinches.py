"""The open and closed poses of a pinch, in each style. The thumb is placed by inverse kinematics."""

from typing import NamedTuple

import numpy as np

from gestured_train.simulation.geometry import Array, Rng, pick, unit
from gestured_train.simulation.hand import BASE_BEND, INDEX, MIDDLE, MIDDLE_BEND, SPREAD, THUMB, TWIST, Hand
from gestured_train.simulation.poses import BENDS, MAX_MISS, curled, fingers, relaxed, straight, with_thumb
from gestured_train.simulation.settings import PinchStyle

_PRESSED = 0.88
"""Fingertips that touch flatten a little, to this share of their radii."""

_OTHER_FINGERS: dict[PinchStyle, dict[str, float]] = {
    "spread": {"open": 7, "relaxed": 1.5, "following": 1.5},
    "L": {"curled": 1},
    "C": {"open": 1.5, "relaxed": 4, "following": 2, "curled": 2.5},
}


class Pinch(NamedTuple):
    opened: Array
    closed: Array


def oppose(rng: Rng, hand: Hand, pose: Array, finger: int = INDEX, air: float = 0.0) -> Array:
    """`pose` with one finger bent, flat or round, and the thumb's tip `air` metres from its tip."""
    pose, roundness = pose.copy(), rng.random()
    ease = max(1 - air / 0.1, 0.2)
    bends = np.array([52, 18, 2]) + roundness * np.array([-20, 42, 36]) + rng.normal(0, (9, 8, 6))
    inward = finger - INDEX
    pose[finger, [SPREAD, TWIST]] = np.radians(rng.normal((2 + 3 * inward, -6 * inward), 5))
    side = rng.uniform((-0.9, -0.7, -1), (0.15, 0.7, -0.45))
    thumb = np.radians(rng.normal((0, 10 + 6 * inward, 14, 0, 8, 0), (5, 5, 10, 3, 8, 12)))
    thumb[BENDS] += np.radians((0, 10, 34)) * roundness
    distance = _PRESSED * (hand.radii[THUMB] + hand.radii[finger]) + air
    # The finger bends further until it comes within the thumb's reach.
    for further in range(0, 60, 4):
        pose[finger, BENDS] = np.radians(np.minimum(bends * ease + further * np.array([1, 0.7, 0.3]), 88))
        frames, joints = (part[0] for part in hand.pose_digit(finger, pose[finger][None]))
        outward = unit(frames[2] @ unit(side) + unit(hand.joints[THUMB, 1] - joints[3]) * air / 0.04)
        target = joints[3] + outward * distance
        if np.linalg.norm(target - hand.joints[THUMB, 0]) < hand.lengths[THUMB].sum() * (1 - roundness / 14):
            pose[THUMB], miss = hand.reach(target, thumb)
            if miss < MAX_MISS / 2:
                break
    return pose


def solve_pinch(
    rng: Rng, hand: Hand, style: PinchStyle, openings: tuple[float, float], fist: Array | None
) -> Pinch:
    """A pinch that opens by between `openings` metres, or as nearly so as the style allows."""
    best, least = Pinch(straight(rng), straight(rng)), np.inf
    for _ in range(25):
        pinch = _from_fist(rng, hand, fist) if style == "fist" else _from_open_hand(rng, hand, style)
        opening, shut = hand.gap(np.stack(pinch))
        fault = abs(opening - np.clip(opening, *openings)) + 10 * abs(shut - np.clip(shut, -0.004, -0.0005))
        if fault < least:
            best, least = pinch, fault
        if fault == 0:
            break
    return best


def _from_open_hand(rng: Rng, hand: Hand, style: PinchStyle) -> Pinch:
    others = pick(rng, _OTHER_FINGERS[style])
    if style == "C":
        wide = fingers(rng, rng.uniform(-3, 32), rng.uniform(8, 42), rng.uniform(0, 6))
        wide = with_thumb(rng, hand, wide, "opposed", "opposed", "opposed", "relaxed", "out")
    else:
        wide = with_thumb(rng, hand, straight(rng), *["out"] * 5, "opposed", "relaxed")
    if others != "following" and not (others == "open" and style == "spread"):
        wide[MIDDLE:] = {"open": straight, "relaxed": relaxed, "curled": curled}[others](rng)[MIDDLE:]
    closed = oppose(rng, hand, wide)

    # Tendons drag the neighbouring fingers along; in a beak they come all the way.
    travel = closed[INDEX, BENDS] - wide[INDEX, BENDS]
    if others == "following":
        shares = rng.uniform(0.65, 1.05) * rng.uniform(0.85, 1.05) ** np.arange(3)
        closed[MIDDLE:, SPREAD] *= 0.3
    elif others == "curled":
        shares = np.full(3, rng.uniform(0, 0.12))
        closed[MIDDLE:, BASE_BEND] -= travel[0] * shares / 2
    else:
        shares = rng.triangular(-0.1, 0.12, 0.65) * rng.uniform(0.3, 0.9) ** np.arange(3)
        closed[MIDDLE:, SPREAD] *= rng.uniform(0.15, 1.2)
        # The palm cups as the thumb comes across it, which brings the far fingers forward.
        cupping = rng.uniform(0, 0.25) * (rng.random() < 0.7) * np.array([0.4, 0.75, 1])
        closed[MIDDLE:, BASE_BEND] += cupping
        closed[MIDDLE:, TWIST] -= cupping
    closed[MIDDLE:, BENDS] += np.outer(shares, travel)

    # Either digit may do most of the travelling.
    extents = np.ones(5)
    extents[[THUMB, INDEX]] = np.minimum(rng.uniform(0.5 if style == "C" else 0.8, 1.15, 2), 1)
    if rng.random() < 0.22:
        extents[pick(rng, {THUMB: 2, INDEX: 1})] = rng.uniform(0.08, 0.5)
    extents[MIDDLE:] = extents[INDEX]
    return Pinch(closed + (wide - closed) * extents[:, None], closed)


def _from_fist(rng: Rng, hand: Hand, fist: Array | None) -> Pinch:
    """A small pinch, a short way from the pose in which the thumb rests on the index finger."""
    fist = curled(rng) if fist is None else fist
    closed = fist.copy() if rng.random() < 0.8 else fingers(rng, rng.uniform(10, 50), rng.uniform(15, 60))
    if rng.random() < 0.4:
        closed[INDEX] = fist[INDEX]
        closed[INDEX, [BASE_BEND, MIDDLE_BEND]] += rng.uniform(-0.15, 0.35, 2)
    else:
        closed[INDEX] = fingers(rng, rng.uniform(30, 65), rng.uniform(25, 75))[INDEX]
    frames, joints = (part[0] for part in hand.pose_digit(INDEX, closed[INDEX][None]))
    outward = frames[2] @ unit(rng.uniform((-0.9, 0, -1), (0, 0.8, -0.4)))
    touch = joints[3] + outward * _PRESSED * (hand.radii[THUMB] + hand.radii[INDEX])
    thumb = np.radians(rng.normal((0, 10, 10, 0, 15, 15), (5, 5, 12, 3, 9, 12)))
    closed[THUMB], _ = hand.reach(touch, thumb)

    gap, thumb_share, knuckle = rng.uniform(0.018, 0.06), rng.uniform(0.1, 0.8), rng.uniform(0.35, 1)
    opened = closed.copy()
    away = unit(outward + rng.uniform((-1.2, -0.3, -0.3), (0, 0.3, 0.3)))
    opened[THUMB], _ = hand.reach(touch + away * gap * thumb_share, thumb)
    levers = np.array([knuckle / 0.07, (1 - knuckle) / 0.05, (1 - knuckle) / 0.08])
    straighten = gap * (1 - thumb_share) * levers
    opened[INDEX, BENDS] = np.maximum(opened[INDEX, BENDS] - straighten, 0)
    opened[MIDDLE:, BASE_BEND] -= straighten[0] * rng.uniform(0, 0.4)
    return Pinch(opened, closed)
