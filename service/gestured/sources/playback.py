"""Plays a recording at the pace of its timestamps, as a camera would deliver it."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Protocol

import numpy as np

from gestured.errors import GesturedError
from gestured.events import EVENT_DTYPE, Events, as_events
from gestured.kernels import kernel
from gestured.sources.source import Clock, Item, Opened, Reached

MAX_SILENCE_US = 10_000_000
"""A longer gap is taken for a jump of the sensor's clock, and is not waited out."""

MAX_LATENESS_US = 1_000_000
"""An event later than this is taken for a jump backward, and sets the pace from there on."""

LOOP_GAP_US = 2_000_000
"""The silence between two passes, which is longer than the model remembers."""


class Recording(Protocol):
    @property
    def width(self) -> int: ...

    @property
    def height(self) -> int: ...

    def __iter__(self) -> Iterator[Events]: ...


@dataclass(frozen=True)
class Playback:
    """Wakes once for each `step_us` of sensor time.

    A step's events are handed over as it begins, and `Reached` follows when it ends. That never
    passes the time of the next event, so the pace cannot change what is recognised.
    """

    recording: Recording
    name: str
    step_us: int
    speed: float = 1.0
    loop: bool = False

    def __post_init__(self) -> None:
        if not self.speed > 0:
            raise GesturedError(f"--speed must be above 0, not {self.speed:g}. Use 1 for real time")

    def stream(self, clock: Clock) -> Generator[Item]:
        yield Opened(self.recording.width, self.recording.height, f"playing {self.name}")
        steps = self._steps()
        # The first read may have to compile a decoder, which is no reason to hurry afterwards.
        first = list(islice(steps, 1))
        due, current = clock.now(), 0
        for step, events in chain(first, steps):
            if not -MAX_LATENESS_US <= (step - current) * self.step_us <= MAX_SILENCE_US:
                current = step
            while current < step:
                current += 1
                due += self.step_us / 1e6 / self.speed
                clock.sleep(due - clock.now())
                yield Reached(current * self.step_us)
            yield events

    def _steps(self) -> Iterator[tuple[int, Events]]:
        """Each run of events that lie in one step, with that step's number, pass after pass."""
        first = last = 0
        while True:
            for events in map(as_events, self.recording):
                if first:
                    events = events.view("V16").copy().view(EVENT_DTYPE)
                    events["t"] += first * self.step_us
                for step, run in _split(events, self.step_us):
                    last = max(last, step)
                    yield step, run
            if not self.loop:
                return
            first = last = last + 1 + LOOP_GAP_US // self.step_us
            # The gap is waited out even if the recording holds no event.
            yield first, np.empty(0, EVENT_DTYPE)


def _split(events: Events, step_us: int) -> Iterator[tuple[int, Events]]:
    start = 0
    while start < len(events):
        step, stop = _run_from(events, start, step_us)
        yield step, events[start:stop]
        start = stop


@kernel
def _run_from(events: Events, start: int, step_us: int) -> tuple[int, int]:
    """The step of the event at `start`, which must exist, and the index of the first in another step."""
    step, rest = events[start].t // step_us, events[start:]
    for index in range(len(rest)):
        if np.uint64(rest[index].t - step * step_us) >= np.uint64(step_us):
            return step, start + index
    return step, len(events)
