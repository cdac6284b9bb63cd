"""A wearer's key poses. The thumb's are solved by inverse kinematics against the index finger."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import least_squares

from gestured_train.simulation.geometry import Array, Rng, unit
from gestured_train.simulation.hand import (
    BASE_BEND,
    INDEX,
    MIDDLE_BEND,
    SPREAD,
    THUMB,
    TIP_BEND,
    Hand,
)

REACH = 0.030
"""The thumb's track covers this much of the index finger's axis, either way from its resting place."""

SHORTEST_TRACK = 0.038
"""A fist must leave the thumb room for the longest swipe."""

LIFT = 0.020
MAX_MISS = 0.003
_STOPS = np.linspace(-REACH, REACH, 7)
_THUMB_STIFFNESS = np.array([1, 1, 2.5, 3.5, 1.5, 1.5]) * 0.003
_THUMB_LIMITS = np.radians([(-70, -45, -45, -25, -20, -30), (50, 60, 55, 25, 65, 80)])


def fingers(rng: Rng, base_degrees: ArrayLike, middle_degrees: ArrayLike, fan_degrees: float = 2) -> Array:
    """A pose with the four fingers bent as given, and the thumb relaxed."""
    pose = np.zeros((5, 6))
    pose[INDEX:, BASE_BEND] = np.add(base_degrees, rng.normal(0, 3, 4))
    pose[INDEX:, MIDDLE_BEND] = np.add(middle_degrees, rng.normal(0, 3, 4))
    pose[INDEX:, TIP_BEND] = pose[INDEX:, MIDDLE_BEND] * rng.uniform(0.35, 0.75)
    pose[INDEX:, SPREAD] = fan_degrees * np.array([1, 0, -1, -2]) + rng.normal(0, 1.5, 4)
    pose[THUMB] = rng.normal((0, 0, 0, 0, 10, 10), (10, 8, 6, 3, 8, 12))
    return np.radians(pose)


def everyday_pose(rng: Rng) -> Array:
    """An open, relaxed, pointing, grasping, thumbs-up or arbitrary pose, with the thumb clear."""
    match rng.choice(["open", "relaxed", "pointing", "grasping", "thumbs up", "arbitrary"]):
        case "open":
            pose = fingers(rng, rng.uniform(-5, 15), rng.uniform(0, 15), rng.uniform(0, 12))
        case "relaxed":
            pose = fingers(rng, rng.uniform(10, 30) + np.arange(4) * 5, rng.uniform(15, 45))
        case "pointing":
            pose = fingers(rng, [rng.uniform(0, 25), 70, 75, 75], [rng.uniform(0, 20), 90, 90, 90])
        case "grasping":
            pose = fingers(rng, rng.uniform(10, 35), rng.uniform(30, 55), 5)
        case "thumbs up":
            pose = fingers(rng, rng.uniform(60, 85), rng.uniform(80, 100))
            pose[THUMB, [BASE_BEND, MIDDLE_BEND, TIP_BEND]] -= rng.uniform(0.2, 0.5, 3)
        case _:
            pose = fingers(rng, rng.uniform(0, [30, 75, 75, 75]), rng.uniform(0, [40, 95, 95, 95]), 5)
    return pose


def reach(hand: Hand, target: Array, relaxed: Array) -> tuple[Array, float]:
    """The thumb angles nearest to `relaxed` that bring its tip to `target`, and by how far they miss."""

    def errors(angles: Array) -> Array:
        tip = hand.pose_digit(THUMB, angles[None])[1][0, 3]
        return np.concatenate([tip - target, (angles - relaxed) * _THUMB_STIFFNESS])

    solution = least_squares(errors, relaxed, method="lm", xtol=1e-3, ftol=1e-3)
    angles = np.clip(solution.x, *_THUMB_LIMITS)
    return angles, float(np.linalg.norm(errors(angles)[:3]))


@dataclass(frozen=True)
class Track:
    """The poses of a loose fist with the thumb on, or above, the side of the index finger."""

    poses: Array
    """`(touching or lifted, stop, 5, 6)`."""
    places: Array
    """How far the thumb's tip travels to each stop. Inside a bend that is less than along the finger."""

    def at(self, along: ArrayLike, lift: ArrayLike = 0.0) -> Array:
        """The pose with the thumb `along` metres toward the fingertip and `lift` metres off the finger."""
        place = np.asarray(np.interp(np.asarray(along, float), self.places, np.arange(len(self.places))))
        stop = np.minimum(place.astype(int), len(self.places) - 2)
        share = (place - stop)[..., None, None]
        touching, lifted = self.poses[:, stop] * (1 - share) + self.poses[:, stop + 1] * share
        pose: Array = touching + (lifted - touching) * (np.asarray(lift) / LIFT)[..., None, None]
        return pose


def solve_track(rng: Rng, hand: Hand) -> Track:
    """Try ever tighter fists until the thumb can follow the index finger."""
    for tightness in np.arange(0, 200, 2.0):
        base, middle = rng.uniform(20 + min(tightness, 40), 70), rng.uniform(30, 90)
        others = rng.uniform(0, 1) * np.array([0, 1, 1.1, 1.2])
        fist = fingers(rng, base + others * (75 - base), middle + others * (95 - middle))
        relaxed = np.radians(rng.normal((0, 10, 0, 0, 15, 15), (5, 5, 12, 3, 9, 12)))
        home = hand.lengths[INDEX, 0] + hand.lengths[INDEX, 1] * rng.uniform(0.35, 1.1)
        toward_back, give = rng.uniform(-0.7, 0.4), rng.normal(0, 0.08, 2)
        poses, misses = np.tile(fist, (2, len(_STOPS), 1, 1)), np.zeros((2, len(_STOPS)))
        centres = np.zeros((len(_STOPS), 3))
        for stop, along in enumerate(_STOPS):
            # The finger gives a little under the thumb.
            poses[:, stop, INDEX, [BASE_BEND, MIDDLE_BEND]] += give * along / REACH
            centres[stop], frame = _on_index(hand, poses[0, stop], home + along)
            outward = frame @ unit((-1, 0, toward_back))
            for lifted in (0, 1):
                distance = 0.9 * (hand.radii[THUMB] + hand.radii[INDEX]) + lifted * LIFT
                poses[lifted, stop, THUMB], misses[lifted, stop] = reach(
                    hand, centres[stop] + outward * distance, relaxed
                )
            if 0 < stop < len(_STOPS) - 1 and misses[0, stop] > MAX_MISS:
                break
        else:
            track = _measured_track(hand, poses, centres)
            if np.ptp(track.places) >= SHORTEST_TRACK:
                return track
    raise RuntimeError("this hand's thumb cannot reach its index finger")


def _measured_track(hand: Hand, poses: Array, centres: Array) -> Track:
    """Place each stop by the thumb tip's own progress, and leave out those at which it doubles back."""
    touching, lifted = np.array([[fingertip(hand, pose, THUMB) for pose in row] for row in poses])
    moves = np.diff([touching, (touching + lifted) / 2], axis=1)
    way = np.cumsum([0, *(moves * unit(np.diff(centres, axis=0))).sum(axis=2).min(axis=0)])
    onward = way > np.maximum.accumulate([-np.inf, *way[:-1]]) + MAX_MISS
    return Track(poses[:, onward], way[onward] - way[len(way) // 2])


def solve_pinch(rng: Rng, hand: Hand, fist: Array) -> tuple[Array, Array]:
    """An open pose, and a closed one in which the tips of thumb and index finger touch."""
    others = fist if rng.random() < 0.7 else fingers(rng, rng.uniform(10, 50), rng.uniform(15, 60))
    for tightness in np.arange(0, 200, 2.0):
        closed = others.copy()
        if rng.random() < 0.4 and tightness == 0:
            closed[INDEX] = fist[INDEX]
            closed[INDEX, [BASE_BEND, MIDDLE_BEND]] += rng.uniform(-0.15, 0.35, 2)
        else:
            bends = rng.uniform(30 + min(tightness, 25), 65), rng.uniform(25 + min(tightness, 25), 75)
            closed[INDEX] = fingers(rng, *bends)[INDEX]
        frames, joints = (part[0] for part in hand.pose_digit(INDEX, closed[INDEX][None]))
        outward = frames[2] @ unit(rng.uniform((-0.9, 0, -1), (0, 0.8, -0.4)))
        touch = joints[3] + outward * 0.9 * (hand.radii[THUMB] + hand.radii[INDEX])
        relaxed = np.radians(rng.normal((0, 10, 10, 0, 15, 15), (5, 5, 12, 3, 9, 12)))
        closed[THUMB], miss = reach(hand, touch, relaxed)
        gap, thumb_share = rng.uniform(0.018, 0.06), rng.uniform(0.1, 0.7)
        opened = closed.copy()
        away = unit(outward + rng.uniform((-1.2, -0.3, -0.3), (0, 0.3, 0.3)))
        opened[THUMB], _ = reach(hand, touch + away * gap * thumb_share, relaxed)
        share = rng.uniform(0.35, 1)
        straighten = (
            gap * (1 - thumb_share) * np.array([share / 0.07, (1 - share) / 0.05, (1 - share) / 0.08])
        )
        bends_now = opened[INDEX, [BASE_BEND, MIDDLE_BEND, TIP_BEND]]
        opened[INDEX, [BASE_BEND, MIDDLE_BEND, TIP_BEND]] = np.maximum(bends_now - straighten, 0)
        opened[INDEX + 1 :, BASE_BEND] -= straighten[0] * rng.uniform(0, 0.4)
        if miss < MAX_MISS and pinch_gap(hand, opened) > 0.012:
            return opened, closed
    raise RuntimeError("this hand's thumb cannot reach its index fingertip")


def fingertip(hand: Hand, pose: Array, digit: int) -> Array:
    tip: Array = hand.pose_digit(digit, pose[digit][None])[1][0, 3]
    return tip


def pinch_gap(hand: Hand, pose: Array) -> float:
    """The air between the tips of thumb and index finger."""
    apart = np.linalg.norm(fingertip(hand, pose, THUMB) - fingertip(hand, pose, INDEX))
    return float(apart - hand.radii[THUMB] - hand.radii[INDEX])


def _on_index(hand: Hand, pose: Array, distance: float) -> tuple[Array, Array]:
    """The point this far along the index finger, or straight on past its tip, and its bone's frame."""
    frames, joints = hand.pose_digit(INDEX, pose[INDEX][None])
    starts = np.cumsum(hand.lengths[INDEX]) - hand.lengths[INDEX]
    bone = max(int(starts.searchsorted(distance)) - 1, 0)
    return joints[0, bone] + frames[0, bone, :, 1] * (distance - starts[bone]), frames[0, bone]
