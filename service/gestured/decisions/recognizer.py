"""Cuts a stream of events into steps of sensor time, and runs each through stages and trigger."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from gestured.columns import Columns
from gestured.decisions.trigger import Gesture, Trigger
from gestured.errors import GesturedError, ModelError
from gestured.events import SENSOR_SIDE, Events
from gestured.recognition.gate import Gate
from gestured.recognition.models.model import Model
from gestured.recognition.models.stages import Reading, stages_of
from gestured.recognition.surface import Surface

if TYPE_CHECKING:
    from gestured.settings import Settings

BLOCK_EVENTS = 32_768
"""A structured array is taken this many events at a time, which keeps the work in cache."""

MIN_SEARCH_EVENTS = 2048
"""The search for a step's end looks this far ahead, plus twice the length of the recent steps."""

MIN_EVENTS = 16
"""A stack of surfaces with fewer events than this cannot show a hand, so the model does not run."""


@dataclass(frozen=True, slots=True)
class Step:
    """One step's outcome. `immediate` is `gestures` for those who take each pinch at once."""

    t_us: int
    reading: Reading
    gestures: list[Gesture]
    immediate: list[Gesture]


class Recognizer:
    """Turns event arrays into gestures. It has no clock, so chunking and pace change nothing.

    Steps end at whole multiples of the model's step. An event that is late by less than the
    window joins the current step; one later than that restarts the stream from its time.
    """

    _end_us: int | None
    _quiet_steps: int

    def __init__(
        self,
        model: Model | str | Path | None = None,
        *,
        threshold: float | None = None,
        pairing_ms: int = 480,
    ) -> None:
        self.model = model if isinstance(model, Model) else Model.load(model)
        manifest = self.model.manifest
        self.threshold = manifest.threshold if threshold is None else threshold
        if not 0 < self.threshold <= 1:
            raise GesturedError(f"the threshold must be above 0 and at most 1, not {threshold}")
        if pairing_ms < 0:
            raise GesturedError(f"the pairing time must be 0 ms or more, not {pairing_ms}")
        self._pairing_us = pairing_ms * 1000
        self._spec = self.model.spec
        self.surface = Surface(self._spec)
        self._restart()

    def check_sensor(self, width: int, height: int) -> None:
        if (width, height) != (SENSOR_SIDE, SENSOR_SIDE):
            raise ModelError(
                f"the model {self.model.manifest.name!r} reads a {SENSOR_SIDE}x{SENSOR_SIDE} sensor "
                f"(GenX320), not {width}x{height}. Use a recording from a GenX320"
            )

    def feed(self, events: Events) -> list[Gesture]:
        """The gestures decided by the time of these events."""
        return [gesture for step in self.steps(events) for gesture in step.gestures]

    def flush(self) -> list[Gesture]:
        """End the stream: the gestures of its last step, and a pinch that was still waiting."""
        return [gesture for step in self.last_steps() for gesture in step.gestures]

    def steps(self, events: Events | Columns) -> Iterator[Step]:
        """The steps that these events complete. A long silence yields only its first few."""
        if not isinstance(events, Columns):
            for start in range(0, len(events), BLOCK_EVENTS):
                yield from self._steps_of_block(self._checked(events[start : start + BLOCK_EVENTS]))
        elif len(events):
            yield from self._steps_of_block(self._checked(events))

    def steps_until(self, t_us: int) -> Iterator[Step]:
        """The steps that are complete if no event comes before `t_us`."""
        step_us = self._spec.step_us
        while self._end_us is not None and self._end_us <= t_us:
            if self._quiet_steps < self._spec.span_steps + self.model.manifest.memory_steps:
                yield self._finish_step(self._end_us)
            elif (due_us := self._trigger.due_us) is not None and due_us <= t_us - t_us % step_us:
                yield self._finish_step(max(self._end_us, due_us + -due_us % step_us))
            else:
                self._end_us = self._step_end(t_us)

    def last_steps(self) -> Iterator[Step]:
        """End the stream. The recognizer is then ready for another."""
        if self._end_us is not None:
            step = self._finish_step(self._end_us)
            step.gestures.extend(self._trigger.flush(step.t_us))
            yield step
            self._restart()

    def _restart(self) -> None:
        manifest = self.model.manifest
        self.surface.clear()
        self.stages = stages_of(self.model)
        self._trigger = Trigger(manifest.classes, manifest.published, self.threshold, self._pairing_us)
        self._gate = Gate(self._spec)
        self._end_us = None
        self._counts = [0] * self._spec.span_steps
        self._quiet_steps = 0

    def _checked(self, events: Events | Columns) -> Columns:
        with suppress(ValueError):
            columns = events if isinstance(events, Columns) else Columns.of(events)
            if columns.side <= SENSOR_SIDE:
                return columns
        shown = events.events() if isinstance(events, Columns) else events
        ranges = ", ".join(f"{field} {shown[field].min()} to {shown[field].max()}" for field in "xyp")
        raise ModelError(
            f"the model {self.model.manifest.name!r} reads a {SENSOR_SIDE}x{SENSOR_SIDE} sensor with "
            f"polarities 0 and 1, but these events have {ranges}"
        )

    def _steps_of_block(self, block: Columns) -> Iterator[Step]:
        t, window_us, start = block.t, self._spec.window_us, 0
        while start < len(t):
            first_us = block.origin_us + int(t[start])
            yield from self.steps_until(first_us)
            if self._end_us is not None and first_us < self._end_us - window_us:
                yield from self.last_steps()
            if self._end_us is None:
                self._end_us = self._step_end(first_us)
            end = self._end_us - block.origin_us
            ahead = t[start : start + MIN_SEARCH_EVENTS + 2 * max(self._counts)]
            # Seen as unsigned, a time before the window is as far outside it as one after.
            outside = (ahead - (end - window_us)).view(f"u{t.itemsize}") >= window_us
            run = slice(start, start + (int(outside.argmax()) or len(ahead)))
            self.surface.paint(block.x[run], block.y[run], block.p[run], t[run], end)
            self._counts[0] += run.stop - start
            self._quiet_steps = 0
            start = run.stop

    def _finish_step(self, end_us: int) -> Step:
        shows_something = sum(self._counts) >= MIN_EVENTS and self._gate.admits(self.surface.planes[0])
        reading = self.stages.read(self.surface.planes) if shows_something else self.stages.skip()
        self.surface.roll()
        self._counts = [0, *self._counts[:-1]]
        self._quiet_steps += 1
        self._end_us = end_us + self._spec.step_us
        return Step(end_us, reading, *self._trigger.update(end_us, reading))

    def _step_end(self, t_us: int) -> int:
        return (t_us // self._spec.step_us + 1) * self._spec.step_us


def load_recognizer(settings: "Settings", model: Path | None = None) -> Recognizer:
    """The recognizer that these settings ask for, with `model` in place of theirs if it is given."""
    loaded = Model.load(model or settings.model, settings.provider)
    return Recognizer(loaded, threshold=settings.threshold, pairing_ms=settings.pairing_ms)
