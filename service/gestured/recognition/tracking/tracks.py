"""Which hands are followed. The locator sees the whole sensor coarsely, and proposes them.

Stages 4 and 5 see each in full detail, and say where to crop next. They also hold the place of a still
hand, which makes no events to be found by. The locator keeps them from drifting off a moving one.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from numpy.typing import NDArray

from gestured.events import SENSOR_SIDE
from gestured.recognition.tracking.grid import Detection
from gestured.recognition.tracking.pose import CropPose, leaned

FIRST_HAND, NEXT_HAND = 0.5, 0.7
"""The locator's chance at which a hand is taken up: with none in view, and beside a sure one."""

SURE, LOST = 0.7, 0.1
"""A track's presence above which it is sure, and below which it ends."""

LEAN = 0.3
"""How far a track moves toward a certain detection of its hand."""

SHARPNESS = 8
"""A detection supports a track by its chance to this power, since clutter often reaches a middling chance."""

RISE, FALL = 0.6, 0.1
"""The share of the way that support moves at each step: toward more, and toward less in a busy crop."""

FULL_SUPPORT = 0.55
"""Less than this lowers a track's presence."""

STILL_STEPS = 12
"""A hand that the locator has not seen for so long gives way to one that it sees."""

SAME_HAND_PALMS, SAME_PLACE_PALMS = 1.2, 0.7
"""How near to a track a detection is of its hand, and how near two tracks are on one hand."""

SETTLED_STEPS, LOCATE_EVERY = 3, 3
"""With a sure hand that has been followed for so long, the locator runs only at every third step."""

MIN_PALM_PX, MAX_PALM_PX = 16, 190


@dataclass(slots=True, eq=False)
class HandTrack:
    number: int
    pose: CropPose[complex]
    support: float
    """How well the locator has lately agreed. Stage 5 alone takes too many other things for a hand."""
    belief: float = 1.0
    """Stage 5's chance of a hand in the last crop."""
    activity: float = 1.0
    """From 0 for a crop in which nothing moves, which the locator cannot judge, to 1."""
    age_steps: int = 0
    unconfirmed_steps: int = 0
    """Since the locator last saw this hand."""
    state: list[NDArray[Any]] = field(default_factory=list)
    """What stages 4 and 5 remember."""

    @property
    def trust(self) -> float:
        return min(self.support / FULL_SUPPORT, 1.0)

    @property
    def presence(self) -> float:
        return self.belief * self.trust

    @property
    def standing(self) -> float:
        """Its claim to be kept when there are too many hands."""
        return self.presence if self.unconfirmed_steps <= STILL_STEPS else self.presence / 2

    @property
    def is_plausible(self) -> bool:
        centre, palm, velocity = self.pose
        margin = abs(palm) / 4
        on_sensor = all(-margin <= each <= SENSOR_SIDE + margin for each in (centre.real, centre.imag))
        return on_sensor and MIN_PALM_PX <= abs(palm) <= MAX_PALM_PX and abs(velocity) <= SENSOR_SIDE

    def is_near(self, pose: CropPose[complex], palms: float) -> bool:
        return abs(pose.centre - self.pose.centre) < palms * max(abs(pose.palm), abs(self.pose.palm))

    def meet(self, found: Detection | None) -> None:
        """Take in the locator's likeliest detection near this track, if it has one."""
        support = found.chance**SHARPNESS if found else 0.0
        self.support += (support - self.support) * (RISE if support > self.support else FALL * self.activity)
        if found:
            self.pose, self.unconfirmed_steps = leaned(self.pose, found.pose, LEAN * found.chance), 0


class Tracks:
    """Each step: `take_up` the locator's detections if it is `due`, read each of `active`, and `prune`."""

    def __init__(self, most: int, memory_steps: int) -> None:
        self.active: list[HandTrack] = []
        self._most, self._memory_steps = most, memory_steps
        self._numbers = count()
        self._unlocated_steps = 0

    @property
    def due(self) -> bool:
        return self._unlocated_steps >= LOCATE_EVERY or not any(
            track.presence >= SURE and track.age_steps >= SETTLED_STEPS for track in self.active
        )

    def take_up(self, detections: Iterable[Detection]) -> None:
        """At most one new hand a step, which bounds the cost of a scene full of things like hands."""
        others, self._unlocated_steps = list(detections), 0
        for track in self.active:
            near = [found for found in others if track.is_near(found.pose, SAME_HAND_PALMS)]
            others = [found for found in others if found not in near]
            track.meet(near[0] if near else None)
        if not others:
            return
        new = others[0]
        if new.chance < NEXT_HAND and any(track.standing >= SURE for track in self.active):
            return
        if len(self.active) == self._most:
            weakest = min(self.active, key=lambda track: track.standing)
            if weakest.standing >= min(new.chance, SURE):
                return
            self.active.remove(weakest)
        self.active.append(HandTrack(next(self._numbers), new.pose, new.chance**SHARPNESS))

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
        if len(self.active) == 2:
            older, newer = self.active
            if older.is_near(newer.pose, SAME_PLACE_PALMS):
                self.active = [older if older.presence >= min(newer.presence, SURE) else newer]
