"""Holds gestures back for a moment after a break in the stream."""

from dataclasses import replace

from gestured.decisions.recognizer import Step

SETTLE_US = 960_000
"""Until then the model may be looking at half a gesture, or take a return stroke for a swipe."""


class Settling:
    def __init__(self) -> None:
        self._until_us: int | None = None
        self._pinch_waits = False

    def begin(self, t_us: int) -> None:
        self._until_us, self._pinch_waits = t_us + SETTLE_US, False

    def screen(self, step: Step) -> Step:
        """The step, without the gestures that were seen too early to be trusted."""
        early = self._until_us is not None and step.t_us <= self._until_us
        if early:
            if step.gestures or step.immediate:
                # A pinch that waits to be paired comes out later, and is no more trustworthy then.
                self._pinch_waits = not step.gestures
            return replace(step, gestures=[], immediate=[])
        if self._pinch_waits and step.gestures:
            self._pinch_waits = False
            return replace(step, gestures=step.gestures[1:])
        return step
