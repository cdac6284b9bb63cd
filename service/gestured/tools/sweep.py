"""Tries other thresholds on one run's scores. Only the trigger reads the threshold, so no network reruns."""

from gestured.decisions.recognizer import Recognizer, Step
from gestured.decisions.trigger import Gesture, Trigger

THRESHOLDS = tuple(percent / 100 for percent in range(20, 100, 5))


class Retrigger:
    """Follows a recognizer's steps, and gives the gestures that it would have at another threshold."""

    def __init__(self, recognizer: Recognizer, threshold: float, pairing_ms: int) -> None:
        self._manifest = recognizer.model.manifest
        self._threshold = threshold
        self._pairing_us = pairing_ms * 1000
        self._gestures: list[Gesture] = []
        self._trigger = self._new_trigger()
        self._last_us: int | None = None

    def update(self, step: Step) -> None:
        if self._last_us is not None and step.t_us <= self._last_us:
            self.finish()  # the clock went back, and the recognizer began a new stream
        # The recognizer leaves out the steps of a long silence, in which a waiting pinch may fall due.
        due_us = self._trigger.due_us
        if due_us is not None and (decided_us := due_us + -due_us % self._manifest.step_us) < step.t_us:
            self._gestures += self._trigger.flush(decided_us)
        self._gestures += self._trigger.update(step.t_us, step.reading)[0]
        self._last_us = step.t_us

    def finish(self) -> list[Gesture]:
        """End the stream, and give every gesture so far."""
        if self._last_us is not None:
            self._gestures += self._trigger.flush(self._last_us)
        self._trigger, self._last_us = self._new_trigger(), None
        return self._gestures

    def _new_trigger(self) -> Trigger:
        return Trigger(self._manifest.classes, self._manifest.published, self._threshold, self._pairing_us)
