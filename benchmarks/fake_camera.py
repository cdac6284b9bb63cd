"""Scripts for the tests' fake of OpenEB, which hands events over 320 at a time as the real one does."""

import importlib
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from benchmarks.processes import FAKE_OPENEB
from gestured.events import EVENT_DTYPE, SENSOR_SIDE, Events
from gestured.server.runtime.heartbeat import Heartbeat

Script = list[tuple[float, object]]
"""Buffers and faults, each with the seconds after the stream's start at which it comes."""

BUFFER_US = 20_000
FLOOD_BUFFER_US = 1000


def load_fake() -> Any:
    sys.path.insert(0, str(FAKE_OPENEB))
    return importlib.import_module("metavision_hal")


@dataclass
class Buffer:
    """Its events are made only when they are decoded, so that a long script takes little memory."""

    pattern: Events
    shift_us: int
    last_us: int

    @cached_property
    def events(self) -> Events:
        events = self.pattern.view("V16").copy().view(EVENT_DTYPE)
        events["t"] += self.shift_us
        return events


def play(events: Events, start_us: int, end_us: int) -> Iterator[tuple[float, Buffer]]:
    """These events, with their time 0 at `start_us`, and then only time until `end_us`."""
    ends_us = np.arange(BUFFER_US, end_us - start_us + 1, BUFFER_US)
    parts = np.split(events, events["t"].searchsorted(ends_us))
    for part, until_us in zip(parts, (start_us + ends_us).tolist(), strict=False):
        yield until_us / 1e6, Buffer(part, start_us, until_us - 1)


def flood(mev_s: float, start_us: int, end_us: int) -> Iterator[tuple[float, Buffer]]:
    """Events all over the sensor, as from a strobe."""
    rng = np.random.default_rng(0)
    pattern = np.zeros(round(mev_s * FLOOD_BUFFER_US), EVENT_DTYPE)
    pattern["x"], pattern["y"] = rng.integers(SENSOR_SIDE, size=(2, len(pattern)))
    pattern["p"] = rng.integers(2, size=len(pattern))
    pattern["t"] = np.arange(len(pattern)) * FLOOD_BUFFER_US // len(pattern)
    for from_us in range(start_us, end_us, FLOOD_BUFFER_US):
        yield (from_us + FLOOD_BUFFER_US) / 1e6, Buffer(pattern, from_us, from_us + FLOOD_BUFFER_US - 1)


class HurriedPulse(Heartbeat):
    """A clock on which only sleep takes time, and while it is `hurried`, none of the host's."""

    def __init__(self) -> None:
        super().__init__()
        self.hurried = True
        self._now_s = 0.0

    def now(self) -> float:
        return self._now_s

    def sleep(self, seconds: float) -> None:
        self._now_s += max(seconds, 0)
        super().sleep(0 if self.hurried else seconds)
