"""Decisions for a single subscriber, as `replay`, `score` and the trainer need them."""

from collections.abc import Iterable

from gestured.decisions.dispatcher import Dispatcher
from gestured.decisions.session import Decision
from gestured.decisions.trigger import Gesture
from gestured.protocol import GestureMessage, HandMessage, PinchMessage, Subscription, WakeMessage
from gestured.recognition.models.bundle import Manifest
from gestured.recognition.step import Step

__all__ = ["Decider", "Decision", "Numbering"]


class Decider:
    """Gives what the daemon would send this subscription, from the same steps."""

    def __init__(self, manifest: Manifest, subscription: Subscription | None = None) -> None:
        self._dispatcher = Dispatcher(manifest, Subscription())
        self._session = self._dispatcher.add(subscription or Subscription())
        self.threshold, self.pairing_ms = self._session.threshold, self._session.pairing_ms

    def update(self, step: Step) -> list[Decision]:
        self._dispatcher.update(step)
        return self._session.take()

    def gestures(self, steps: Iterable[Step]) -> list[Gesture]:
        return [each for step in steps for each in self.update(step) if isinstance(each, Gesture)]


class Numbering:
    """Makes one connection's or one file's messages of its decisions."""

    def __init__(self, file: str | None = None) -> None:
        self._file, self._seq = file, 0

    def message(
        self, decision: Decision, *, unix_ms: int | None = None, injected: bool = False
    ) -> GestureMessage | PinchMessage | HandMessage | WakeMessage:
        if not isinstance(decision, Gesture):
            return decision.model_validate(dict(decision, file=self._file)) if self._file else decision
        self._seq += 1
        return GestureMessage(
            seq=self._seq,
            gesture=decision.gesture,
            confidence=decision.confidence,
            hand=decision.hand,
            t_us=decision.t_us,
            unix_ms=unix_ms,
            file=self._file,
            injected=injected or None,
        )
