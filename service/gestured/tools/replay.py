"""Runs the model over a recording at full speed."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Self

from gestured.decisions.decider import Decider, Decision
from gestured.decisions.recognizer import Recognizer
from gestured.decisions.trigger import Gesture
from gestured.errors import GesturedError, ModelError
from gestured.events import Events
from gestured.protocol import Subscription
from gestured.recognition.reader import HandReader
from gestured.recognition.step import Step
from gestured.sources.recording import Recording

WARM_UP_US = 5_000_000
"""The model starts this long before a time range, so that it enters the range with its memory filled."""

Reader = Callable[[Recording], Iterable[Events]]
"""Iterates over a recording. A command passes one that shows its progress."""


@dataclass(frozen=True)
class TimeRange:
    """A stretch of sensor time, with both its ends."""

    start_us: float = -math.inf
    end_us: float = math.inf

    @classmethod
    def of_seconds(cls, start_s: float | None, end_s: float | None) -> Self:
        start_s = -math.inf if start_s is None else start_s
        end_s = math.inf if end_s is None else end_s
        if not start_s <= end_s:
            raise GesturedError(f"--start {start_s:g} is not before --end {end_s:g}; give both in seconds")
        return cls(round(start_s * 1e6, 0), round(end_s * 1e6, 0))

    def __contains__(self, t_us: int) -> bool:
        return self.start_us <= t_us <= self.end_us


WHOLE = TimeRange()


def check_sensor(recording: Recording, reader: HandReader) -> None:
    try:
        reader.check_sensor(recording.width, recording.height)
    except ModelError as error:
        raise ModelError(f"{recording.path}: {error}") from None


def begin_replay(recording: Recording, reader: HandReader) -> None:
    """Drop what the reader holds of another stream."""
    check_sensor(recording, reader)
    list(reader.last_steps())


def replay_steps(
    recording: Recording, reader: HandReader, during: TimeRange = WHOLE, read: Reader = iter
) -> Iterator[Step]:
    """The steps of a time range, with those of the warm-up before it and a few after it."""
    begin_replay(recording, reader)
    for events in read(recording):
        if during == WHOLE or events["t"].max() >= during.start_us - WARM_UP_US:
            yield from reader.steps(events)
        if during != WHOLE and events["t"].min() > during.end_us:
            break
    yield from reader.last_steps()


def replay_decisions(
    recording: Recording,
    reader: HandReader,
    subscription: Subscription,
    during: TimeRange = WHOLE,
    read: Reader = iter,
) -> Iterator[tuple[Step, list[Decision]]]:
    """Each of `replay_steps`, with what a subscriber would be sent at it within the time range."""
    decider = Decider(reader.model.manifest, subscription)
    # Being awake, a hold and a hand in view can each outlast any warm-up.
    needed = TimeRange(end_us=during.end_us) if subscription.wake or subscription.events else during
    for step in replay_steps(recording, reader, needed, read):
        yield step, [decision for decision in decider.update(step) if decision.t_us in during]


def recognize(recording: Recording, recognizer: Recognizer) -> Iterator[Gesture]:
    """Every gesture in a recording, including a pinch that is still waiting at its end."""
    recognizer.flush()
    for events in recording:
        yield from recognizer.feed(events)
    yield from recognizer.flush()
