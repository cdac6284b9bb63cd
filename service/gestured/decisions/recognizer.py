"""From events to gestures in one object, for programs that need no daemon."""

from pathlib import Path

from gestured.decisions.decider import Decider
from gestured.decisions.trigger import Gesture
from gestured.errors import GesturedError
from gestured.events import Events
from gestured.protocol import DEFAULT_PAIRING_MS, Subscription
from gestured.recognition.models.model import Model
from gestured.recognition.reader import HandReader


class Recognizer:
    """Turns event arrays into gestures. It has no clock, so chunking and pace change nothing."""

    def __init__(
        self,
        model: Model | str | Path | None = None,
        *,
        threshold: float | None = None,
        pairing_ms: int = DEFAULT_PAIRING_MS,
    ) -> None:
        try:
            subscription = Subscription.parse({"threshold": threshold, "pairing_ms": pairing_ms})
        except ValueError as error:
            raise GesturedError(str(error)) from None
        self.model = model if isinstance(model, Model) else Model.load(model)
        self.reader = HandReader(self.model)
        self._decider = Decider(self.model.manifest, subscription)
        self.threshold = self._decider.threshold

    def feed(self, events: Events) -> list[Gesture]:
        """The gestures decided by the time of these events."""
        return self._decider.gestures(self.reader.steps(events))

    def flush(self) -> list[Gesture]:
        """End the stream: the gestures of its last step, and a pinch that was still waiting."""
        return self._decider.gestures(self.reader.last_steps())
