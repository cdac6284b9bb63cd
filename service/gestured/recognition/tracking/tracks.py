"""Which hands are followed. The locator sees the whole sensor coarsely, and proposes them.

Stages 4 and 5 see each in full detail, and say whether it is a hand and where to crop next. They also
hold the place of a still hand, which makes no events to be found by.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import combinations, count
from typing import Any

from numpy.typing import NDArray

from gestured.events import SENSOR_SIDE
from gestured.recognition.tracking.grid import Detection
from gestured.recognition.tracking.pose import CropPose

FIRST_HAND, NEXT_HAND = 0.3, 0.5
"""The locator's chance at which a hand is taken up: with none in view, and beside a sure one."""

SURE, LOST = 0.7, 0.25
"""A track's presence above which the locator may rest, and below which the track ends."""

LOCATE_EVERY = 4
"""While a hand is sure, the locator runs on one step in so many."""

SAME_HAND_PALMS, SAME_PLACE_PALMS = 0.9, 0.5
"""How near to a track a detection is of its hand, and how near two tracks are on one hand."""

MIN_PALM_PX, MAX_PALM_PX = 16, 190


@dataclass(slots=True, eq=False)
class HandTrack:
    number: int
    pose: CropPose[complex]
    presence: float
    age_steps: int = 0
    unconfirmed_steps: int = 0
    """Since the locator last saw this hand."""
    state: list[NDArray[Any]] = field(default_factory=list)
    """What stages 4 and 5 remember."""

    def is_near(self, pose: CropPose[complex], palms: float) -> bool:
        return abs(pose.centre - self.pose.centre) < palms * max(abs(pose.palm), abs(self.pose.palm))

    @property
    def is_plausible(self) -> bool:
        centre, palm, velocity = self.pose
        margin = abs(palm) / 4
        on_sensor = all(-margin <= each <= SENSOR_SIDE + margin for each in (centre.real, centre.imag))
        return on_sensor and MIN_PALM_PX <= abs(palm) <= MAX_PALM_PX and abs(velocity) <= SENSOR_SIDE


class Tracks:
    """Each step: `take_up` the locator's detections if it is `due`, read each of `active`, and `prune`."""

    def __init__(self, most: int, memory_steps: int) -> None:
        self.active: list[HandTrack] = []
        self._most, self._memory_steps = most, memory_steps
        self._numbers = count()
        self._unlocated_steps = 0

    @property
    def locator_is_due(self) -> bool:
        return not self._has_sure_hand or self._unlocated_steps >= LOCATE_EVERY

    def take_up(self, detections: Iterable[Detection]) -> None:
        """At most one new hand a step, which bounds the cost of a scene full of things like hands."""
        self._unlocated_steps, new = 0, None
        for found in detections:
            known = [track for track in self.active if track.is_near(found.pose, SAME_HAND_PALMS)]
            for track in known:
                track.unconfirmed_steps = 0
            if not (known or new):
                new = found
        if not new or (self._has_sure_hand and new.chance < NEXT_HAND):
            return
        if len(self.active) == self._most:
            weakest = min(self.active, key=self._standing)
            if self._standing(weakest) >= min(new.chance, SURE):
                return
            self.active.remove(weakest)
        self.active.append(HandTrack(next(self._numbers), new.pose, new.chance))

    def prune(self) -> None:
        """End a step. Of two tracks on one hand, the older stays unless it is in doubt."""
        self._unlocated_steps += 1
        for track in self.active:
            track.unconfirmed_steps += 1
        self.active = [
            track
            for track in self.active
            if track.presence >= LOST and track.is_plausible and track.unconfirmed_steps <= self._memory_steps
        ]
        for older, newer in combinations(self.active, 2):
            if older.is_near(newer.pose, SAME_PLACE_PALMS):
                self.active.remove(newer if older.presence >= min(newer.presence, SURE) else older)
                break

    @property
    def _has_sure_hand(self) -> bool:
        return any(self._standing(track) >= SURE for track in self.active)

    def _standing(self, track: HandTrack) -> float:
        """A hand that the locator has not seen lately gives way to one that moves."""
        return track.presence if track.unconfirmed_steps <= 3 * LOCATE_EVERY else track.presence / 2
