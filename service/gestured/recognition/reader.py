"""Cuts a stream of events into steps of sensor time, and has the model read the hands in each."""

from collections import deque
from collections.abc import Iterator
from functools import cache

import numpy as np

from gestured.errors import ModelError
from gestured.events import EVENT_DTYPE, SENSOR_SIDE, Events, EventsError, as_events
from gestured.recognition.gate import Gate, sigmas
from gestured.recognition.hot_pixels import SURVEY_US, HotPixels
from gestured.recognition.models.designs import new_design
from gestured.recognition.models.model import Model
from gestured.recognition.painter import Painter
from gestured.recognition.step import HandReading, Step
from gestured.recognition.surface import Surface, SurfaceSpec

MIN_EVENTS = 16
"""A stack of surfaces with fewer events than this cannot show a hand, so the model does not run."""

MAX_TIME_US = 1 << 62


class HandReader:
    """Turns event arrays into steps. It has no clock, so chunking and pace change no reading.

    Steps end at whole multiples of the model's step. An event that is late by less than the
    window joins the current step; one later than that restarts the stream from its time.
    """

    _end_us: int | None
    _quiet_steps: int

    def __init__(self, model: Model, *, ignore_hot_pixels: bool = True) -> None:
        _load_kernels()
        self.model = model
        self.ignore_hot_pixels = ignore_hot_pixels
        self.surface = Surface(model.spec)
        self.hot_pixels = HotPixels()
        self._spec = model.spec
        self._painter = Painter(self.surface)
        self._forgetting_steps = model.spec.span_steps + model.manifest.memory_steps
        self._restart()

    def check_sensor(self, width: int, height: int) -> None:
        if (width, height) != (SENSOR_SIDE, SENSOR_SIDE):
            raise ModelError(
                f"{self._what_it_reads} (GenX320), not {width}x{height}. Use a recording from a GenX320, "
                f"or pass --size {SENSOR_SIDE}x{SENSOR_SIDE} if its header is wrong"
            )

    def steps(self, events: Events) -> Iterator[Step]:
        """The steps that these events complete."""
        events, start = as_events(events), 0
        while True:
            if self._end_us is not None:
                start = self._painter.paint(events, start, self._end_us)
            if start == len(events):
                return
            t_us = self._checked_time(*events.item(start))
            yield from self.steps_until(t_us)
            if self._end_us is not None and t_us < self._end_us - self._spec.window_us:
                yield from self.last_steps()
            if self._end_us is None:
                self._end_us = (t_us // self._spec.step_us + 1) * self._spec.step_us

    def steps_until(self, t_us: int) -> Iterator[Step]:
        """The steps that are complete if no event comes before `t_us`.

        Of a long silence, only the first few and the latest.
        """
        while self._end_us is not None and self._end_us <= t_us:
            if self._painter.painted or self._quiet_steps < self._forgetting_steps:
                yield self._finish_step(self._end_us)
            else:
                latest_us = t_us - t_us % self._spec.step_us
                self._end_us = latest_us + self._spec.step_us
                yield Step(latest_us, (), still=True)

    def last_steps(self) -> Iterator[Step]:
        """End the stream. The reader is then ready for another."""
        if self._end_us is not None:
            yield self._finish_step(self._end_us, last=True)
            self._restart()

    @property
    def _what_it_reads(self) -> str:
        return f"the model {self.model.manifest.name!r} reads a {SENSOR_SIDE}x{SENSOR_SIDE} sensor"

    def _restart(self) -> None:
        self.surface.clear()
        self.hot_pixels.forget()
        self._design = new_design(self.model)
        self._gate = Gate(self._spec)
        self._end_us = None
        self._counts = deque[int](maxlen=self._spec.span_steps)
        self._quiet_steps = 0

    def _checked_time(self, x: int, y: int, p: int, t_us: int) -> int:
        if x >= SENSOR_SIDE or y >= SENSOR_SIDE or p not in (0, 1):
            raise ModelError(
                f"{self._what_it_reads} with polarities 0 and 1, but an event has x {x}, y {y} and p {p}"
            )
        if abs(t_us) >= MAX_TIME_US:
            raise EventsError(f"an event has t = {t_us}, which no sensor gives; give microseconds")
        return t_us

    def _finish_step(self, end_us: int, last: bool = False) -> Step:
        planes, (events, weight) = self.surface.planes, self._painter.finish()
        self._quiet_steps = 1 if len(events) else self._quiet_steps + 1
        count = len(events) * weight
        if self.ignore_hot_pixels and count:
            count -= self.hot_pixels.count(planes[0], events, weight, end_us - self._spec.step_us, end_us)
        self._counts.append(count)
        hands: tuple[HandReading, ...] = ()
        if moves := sum(self._counts) >= MIN_EVENTS and self._gate.admits(planes[0]):
            hands = self._design.read(planes, self.hot_pixels.others(events), weight)
        else:
            self._design.skip()
        self.surface.roll()
        self._end_us = end_us + self._spec.step_us
        return Step(end_us, hands, not moves, last)


@cache
def _load_kernels() -> None:
    """Take some steps of a hot pixel now, so that a live stream never waits for the compiler."""
    painter, hot_pixels = Painter(surface := Surface(spec := SurfaceSpec())), HotPixels()
    for end_us in range(spec.step_us, 2 * SURVEY_US, spec.step_us):
        painter.paint(np.array([(0, 0, 0, end_us - 1)] * 20, EVENT_DTYPE), 0, end_us)
        events, weight = painter.finish()
        hot_pixels.count(surface.planes[0], events, weight, end_us - spec.step_us, end_us)
        hot_pixels.others(events)
    sigmas(surface.planes[0])
    surface.roll()
