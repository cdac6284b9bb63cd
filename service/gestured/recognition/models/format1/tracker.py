"""Keeps the crop on the hand from step to step.

The locator sees the whole sensor coarsely, and finds a hand. Stage 4 sees that hand in full detail, and
says where to crop next. It also holds the place of a still hand, which makes no events to be found by.
"""

import math
from typing import NamedTuple

from gestured.events import SENSOR_SIDE
from gestured.recognition.models.format1.crop import Aim

SMALLEST_SIDE, LARGEST_SIDE = 20.0, 130.0

MIN_PRESENCE = 0.4
"""Below this no score can come near the default threshold, so stages 4 and 5 do not run."""

FADE = 0.98
"""The share of presence that outlasts a step in which the locator finds nothing."""

SURE, LOCATE_EVERY = 0.85, 3
"""While both networks are this sure of the hand, the locator runs on one step in so many."""

NEAR = 0.8
"""Two aims within so many box sides are on the same hand."""

LEAN, LEAN_IN_DOUBT = 0.15, 0.5
"""How far the aim moves toward the locator's: with a moving hand in the crop, and without."""

SWITCH = 0.5
"""The locator's presence, as a share of the tracker's, at which the aim leaves for another place."""


class Correction(NamedTuple):
    """What stage 4 makes of its aim. Lengths are in box sides, along the crop's axes."""

    across: float
    down: float
    log_scale: float
    turn: float
    faster_across: float
    faster_down: float
    other_hand: float
    """The log odds that the crop shows a left hand, so that it was mirrored wrongly."""
    seen: float
    """The log odds of a moving hand in the crop, against a still one."""
    lost: float
    """The log odds of no hand in the crop, against a still one."""

    @property
    def chances(self) -> tuple[float, float]:
        """Of a moving hand, and of no hand."""
        highest = max(self.seen, self.lost, 0.0)
        seen, lost = math.exp(self.seen - highest), math.exp(self.lost - highest)
        total = seen + lost + math.exp(-highest)
        return seen / total, lost / total

    def apply(self, aim: Aim) -> Aim:
        """The next step's aim."""
        dx, dy = aim.to_sensor(self.across, self.down)
        ax, ay = aim.to_sensor(self.faster_across, self.faster_down)
        return Aim(
            _within(aim.x + aim.vx + dx, 0, SENSOR_SIDE),
            _within(aim.y + aim.vy + dy, 0, SENSOR_SIDE),
            _within(aim.side * math.exp(_within(self.log_scale, -1, 1)), SMALLEST_SIDE, LARGEST_SIDE),
            math.remainder(aim.heading + (-self.turn if aim.left else self.turn), math.tau),
            aim.left != (self.other_hand > 0),
            _within(aim.vx + ax, -aim.side, aim.side),
            _within(aim.vy + ay, -aim.side, aim.side),
        )


class Tracker:
    """Each step: `offer` it what the locator finds if it `needs_locator`, crop at `aim`, and `correct` it."""

    def __init__(self, memory_steps: int) -> None:
        self.aim: Aim | None = None
        self.presence = 0.0
        """The chance of a hand. It is the locator's, since stage 4 takes too many other things for one."""
        self.trust = 0.0
        """The chance that the last crop held a moving hand."""
        self._memory_steps = memory_steps
        self._unlocated_steps = self._unread_steps = 0

    @property
    def needs_locator(self) -> bool:
        return self.trust < SURE or self._unlocated_steps >= LOCATE_EVERY

    def offer(self, found: Aim, presence: float) -> None:
        """Take the locator's aim if it is elsewhere, and otherwise lean toward it."""
        held, elsewhere_counts = self.aim, presence > SWITCH * self.presence
        self.presence, self._unlocated_steps = max(presence, FADE * self.presence), 0
        if presence < MIN_PRESENCE:
            return
        if held and math.hypot(found.x - held.x, found.y - held.y) <= NEAR * held.side:
            self.aim = _between(held, found, presence * (LEAN_IN_DOUBT + (LEAN - LEAN_IN_DOUBT) * self.trust))
        elif held is None or elsewhere_counts:
            self.aim = found

    def correct(self, correction: Correction) -> None:
        assert self.aim is not None
        seen, lost = correction.chances
        aim = correction.apply(self.aim)
        # A hand that makes no events is not moving.
        self.aim = aim._replace(vx=aim.vx * seen, vy=aim.vy * seen)
        self.trust = self.presence * seen
        self.presence *= 1 - lost
        self._unlocated_steps += 1
        self._unread_steps = 0

    def wait(self) -> None:
        """Pass a step in which stage 4 did not run. The aim is kept a while, as the hand may be still."""
        self._unread_steps += 1
        self.presence = self.trust = 0.0
        remembered = self._unread_steps < self._memory_steps
        self.aim = self.aim._replace(vx=0.0, vy=0.0) if self.aim and remembered else None


def _between(held: Aim, found: Aim, share: float) -> Aim:
    x, y, side = (start + share * (end - start) for start, end in zip(held.box, found.box, strict=True))
    heading = held.heading + share * math.remainder(found.heading - held.heading, math.tau)
    return Aim(x, y, side, heading, found.left if share > 1 / 3 else held.left, held.vx, held.vy)


def _within(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
