"""The thumb's track along the side of the index finger, on which it rests and swipes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gestured_train.simulation.geometry import Array, Rng, unit
from gestured_train.simulation.hand import BASE_BEND, INDEX, MIDDLE_BEND, THUMB, Hand
from gestured_train.simulation.poses import MAX_MISS, fingers

REACH = 0.030
"""The thumb's track covers this much of the index finger's axis, either way from its resting place."""

SHORTEST_TRACK = 0.038
"""A fist must leave the thumb room for the longest swipe."""

LIFT = 0.020
_STOPS = np.linspace(-REACH, REACH, 7)
_CLEAR_OF_TIP = 0.005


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


def solve_track(rng: Rng, hand: Hand) -> Track | None:
    """Try ever tighter fists until the thumb can follow the index finger, if it ever can."""
    for tightness in np.arange(0, 200, 1.5):
        base, middle = rng.uniform(20 + min(tightness, 40), 70), rng.uniform(30, 90)
        others = rng.uniform(-0.25, 1) * np.array([0, 1, 1.1, 1.2])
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
                poses[lifted, stop, THUMB], misses[lifted, stop] = hand.reach(
                    centres[stop] + outward * distance, relaxed
                )
            if 0 < stop < len(_STOPS) - 1 and misses[0, stop] > MAX_MISS:
                break
        else:
            track = _measured_track(hand, poses, centres)
            if np.ptp(track.places) >= SHORTEST_TRACK and hand.gap(track.at(0.0)) > _CLEAR_OF_TIP:
                return track
    return None


def _measured_track(hand: Hand, poses: Array, centres: Array) -> Track:
    """Place each stop by the thumb tip's own progress, and leave out those at which it doubles back."""
    touching, lifted = hand.tip(THUMB, poses)
    moves = np.diff([touching, (touching + lifted) / 2], axis=1)
    way = np.cumsum([0, *(moves * unit(np.diff(centres, axis=0))).sum(axis=2).min(axis=0)])
    onward = way > np.maximum.accumulate([-np.inf, *way[:-1]]) + MAX_MISS
    return Track(poses[:, onward], way[onward] - way[len(way) // 2])


def _on_index(hand: Hand, pose: Array, distance: float) -> tuple[Array, Array]:
    """The point this far along the index finger, or straight on past its tip, and its bone's frame."""
    frames, joints = hand.pose_digit(INDEX, pose[INDEX][None])
    starts = np.cumsum(hand.lengths[INDEX]) - hand.lengths[INDEX]
    bone = max(int(starts.searchsorted(distance)) - 1, 0)
    return joints[0, bone] + frames[0, bone, :, 1] * (distance - starts[bone]), frames[0, bone]
