"""Cuts a stream of events into steps of sensor time, and has the model read the hands in each."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from gestured.columns import Columns
from gestured.errors import ModelError
from gestured.events import SENSOR_SIDE, Events
from gestured.recognition.gate import Gate
from gestured.recognition.models.designs import new_design
from gestured.recognition.models.model import Model
from gestured.recognition.step import Step
from gestured.recognition.surface import Surface

BLOCK_EVENTS = 32_768
MIN_SEARCH_EVENTS = 2048
MIN_EVENTS = 16
"""A stack of surfaces with fewer events than this cannot show a hand, so the model does not run."""


class HandReader:
    """Turns event arrays into steps. It has no clock, so chunking and pace change no reading.

    Steps end at whole multiples of the model's step. An event that is late by less than the
    window joins the current step; one later than that restarts the stream from its time.
    """

    _end_us: int | None
    _quiet_steps: int

    def __init__(self, model: Model) -> None:
        self.model = model
        self._spec = model.spec
        self.surface = Surface(self._spec)
        self._restart()

    def check_sensor(self, width: int, height: int) -> None:
        if (width, height) != (SENSOR_SIDE, SENSOR_SIDE):
            raise ModelError(
                f"the model {self.model.manifest.name!r} reads a {SENSOR_SIDE}x{SENSOR_SIDE} sensor "
                f"(GenX320), not {width}x{height}. Use a recording from a GenX320"
            )

    def steps(self, events: Events | Columns) -> Iterator[Step]:
        """The steps that these events complete."""
        if not isinstance(events, Columns):
            for start in range(0, len(events), BLOCK_EVENTS):
                yield from self._steps_of_block(self._checked(events[start : start + BLOCK_EVENTS]))
        elif len(events):
            yield from self._steps_of_block(self._checked(events))

    def steps_until(self, t_us: int) -> Iterator[Step]:
        """The steps that are complete if no event comes before `t_us`.

        Of a long silence, only the first few and the latest.
        """
        while self._end_us is not None and self._end_us <= t_us:
            if self._quiet_steps >= self._spec.span_steps + self.model.manifest.memory_steps:
                self._end_us = t_us - t_us % self._spec.step_us
            yield self._finish_step(self._end_us)

    def last_steps(self) -> Iterator[Step]:
        """End the stream. The reader is then ready for another."""
        if self._end_us is not None:
            yield self._finish_step(self._end_us, last=True)
            self._restart()

    def _restart(self) -> None:
        self.surface.clear()
        self._design = new_design(self.model)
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
                self._end_us = (first_us // self._spec.step_us + 1) * self._spec.step_us
            end = self._end_us - block.origin_us
            ahead = t[start : start + MIN_SEARCH_EVENTS + 2 * max(self._counts)]
            # Seen as unsigned, a time before the window is as far outside it as one after.
            outside = (ahead - (end - window_us)).view(f"u{t.itemsize}") >= window_us
            run = slice(start, start + (int(outside.argmax()) or len(ahead)))
            self.surface.paint(block.x[run], block.y[run], block.p[run], t[run], end)
            self._counts[0] += run.stop - start
            self._quiet_steps = 0
            start = run.stop

    def _finish_step(self, end_us: int, last: bool = False) -> Step:
        planes = self.surface.planes
        moves = sum(self._counts) >= MIN_EVENTS and self._gate.admits(planes[0])
        if moves:
            hands = self._design.read(planes, np.empty(0, np.uint32), 1)
        else:
            hands = ()
            self._design.skip()
        self.surface.roll()
        self._counts = [0, *self._counts[:-1]]
        self._quiet_steps += 1
        self._end_us = end_us + self._spec.step_us
        return Step(end_us, hands, not moves, last)
