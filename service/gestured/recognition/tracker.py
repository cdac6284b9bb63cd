"""Keeps the crop on the hand from step to step.

The locator sees the whole sensor coarsely, and finds a hand. Stage 4 sees that hand in full detail, and
says where to crop next. It also holds the place of a still hand, which makes no events to be found by.
"""

import math
from typing import NamedTuple

from gestured.events import SENSOR_SIDE
from gestured.recognition.crop import Aim

SMALLEST_SIDE, LARGEST_SIDE = 20.0, 130.0
MIN_PRESENCE = 0.1
SURE = 0.9
LOCATE_EVERY = 1
NEAR = 0.6
JUMP = 0.5
FRESH = 0.5
LEAN, DOUBT = 0.1, 0.5
DAMP = 0.5
HOLD = 1.0
FLIP = 0.35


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
        self.trust = 0.0
        """The chance that a hand is at `aim`."""
        self._memory_steps = memory_steps
        self._unlocated_steps = self._unread_steps = 0

    @property
    def needs_locator(self) -> bool:
        return self.trust < SURE or self._unlocated_steps >= LOCATE_EVERY

    def offer(self, found: Aim, presence: float) -> None:
        """Take the locator's aim if it is elsewhere, and lean toward it if this one is in doubt."""
        self._unlocated_steps, held = 0, self.aim
        if presence < MIN_PRESENCE:
            return
        if held is None or math.hypot(found.x - held.x, found.y - held.y) > NEAR * held.side:
            if presence > self.trust * JUMP:
                self.aim, self.trust = found, presence * FRESH
            return
        self.aim = _between(held, found, presence * (LEAN + (DOUBT - LEAN) * (1 - self.trust)))
        self.trust = max(self.trust, presence * FRESH)

    def correct(self, correction: Correction) -> None:
        assert self.aim is not None
        seen, lost = correction.chances
        aim = correction.apply(self.aim)
        # A hand that makes no events is not moving.
        keep = seen**DAMP
        self.aim = aim._replace(vx=aim.vx * keep, vy=aim.vy * keep)
        self.trust = seen + (1 - seen - lost) * self.trust * HOLD
        self._unlocated_steps += 1
        self._unread_steps = 0

    def wait(self) -> None:
        """Pass a step in which stage 4 did not run. The aim is kept a while, as the hand may be still."""
        self._unread_steps += 1
        self.trust = 0.0
        if self.aim and self._unread_steps < self._memory_steps:
            self.aim = self.aim._replace(vx=0.0, vy=0.0)
        else:
            self.aim = None


def _between(held: Aim, found: Aim, share: float) -> Aim:
    x, y, side = (start + share * (end - start) for start, end in zip(held.box, found.box, strict=True))
    heading = held.heading + share * math.remainder(found.heading - held.heading, math.tau)
    return Aim(x, y, side, heading, found.left if share > FLIP else held.left, held.vx, held.vy)


def _within(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
