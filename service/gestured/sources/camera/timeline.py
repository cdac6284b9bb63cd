"""Turns a camera's timestamps, which wrap, jump and start over, into one time that keeps rising."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from gestured.events import Events
from gestured.kernels import kernel
from gestured.sources.camera.device import Batch
from gestured.sources.codecs.clock import JUMP_US
from gestured.sources.source import Interrupted

STEP_BACK_US = 20_000
"""A real link delivers events a little out of order. More than this is a jump."""

PERIOD_US = 1 << 24
"""EVT3's period, which divides EVT2's. A wrap that OpenEB misses or invents is a multiple of it."""

GAP_US = 1_000_000
"""The silence that stands for a jump, so that the events on its two sides share no surface."""

LINK_DELAY_US = 300_000
"""Events are taken to reach the host within this time."""

MAX_LEAPS = 64


class Timeline:
    """Time begins at 0, and is shifted by whole steps only, apart from wraps.

    `now_us` is the latest time read, and `present_us` is how far the sensor had come when it was read.
    """

    def __init__(self, step_us: int) -> None:
        self.now_us = self.present_us = 0
        self._step_us = step_us
        self._offset_us: int | None = None
        self._origin_s = 0.0
        self._begun = False
        self._leaps = np.empty(MAX_LEAPS, np.int64)
        # Now, and not while a stream waits, the kernel is compiled or loaded.
        _shift(self._leaps[:0], 0, 0, self._leaps)

    def restart(self) -> None:
        """The next batch is from a stream that has just started."""
        self._offset_us = None

    def expected_us(self, host_s: float) -> int:
        """The time by the host's clock, which is set again whenever the reader has caught up."""
        return self.now_us if self._offset_us is None else round((host_s - self._origin_s) * 1e6)

    def coast(self, host_s: float) -> None:
        """Let time pass while the camera sends nothing."""
        self.now_us = max(self.now_us, self.expected_us(host_s) - LINK_DELAY_US)

    def place(self, batch: Batch, host_s: float) -> list[Events | Interrupted]:
        """The batch's events, retimed in place and split where time jumps."""
        events, expected_us = batch.events, self.expected_us(host_s)
        if batch.sensor_us < 0 and not len(events):
            return []
        # The offset seldom changes, so it is added in the pass that looks for leaps.
        added_us, times = self._offset_us or 0, events["t"]
        count = _shift(events.view(np.int64), added_us, batch.sensor_us, self._leaps)
        if count > MAX_LEAPS:
            # Times this erratic are garbage.
            self.restart()
            events, times, count = events[:0], times[:0], 0

        def sensor_us(index: int) -> int:
            return int(times[index]) - added_us if index < len(times) else batch.sensor_us

        items: list[Events | Interrupted] = []
        for start, stop in pairwise([0, *self._leaps[:count].tolist(), len(events) + 1]):
            first_us = sensor_us(start)
            if (offset_us := self._offset_for(first_us, expected_us)) is None:
                offset_us = self._jump_to(first_us)
                items.append(Interrupted(self.now_us))
            self._offset_us = offset_us
            self.now_us = max(self.now_us, sensor_us(stop - 1) + offset_us)
            if len(run := events[start:stop]):
                if offset_us != added_us:
                    run["t"] += offset_us - added_us
                items.append(run)
        self.present_us = min(expected_us, self.now_us) if batch.drained else expected_us
        if batch.drained or self.now_us > expected_us:
            self._origin_s = host_s - self.now_us / 1e6
        return items

    def _offset_for(self, sensor_us: int, expected_us: int) -> int | None:
        """What makes this time follow the last, across a silence or a wrap. `None` if it has jumped."""
        if self._offset_us is None:
            return None
        earliest_us = self.now_us - STEP_BACK_US
        if earliest_us <= sensor_us + self._offset_us <= max(self.now_us, expected_us) + JUMP_US:
            return self._offset_us
        periods, rest_us = divmod(sensor_us + self._offset_us - earliest_us, PERIOD_US)
        return self._offset_us - periods * PERIOD_US if rest_us <= JUMP_US else None

    def _jump_to(self, sensor_us: int) -> int:
        steps = (self.now_us + GAP_US) // self._step_us + 1 if self._begun else 0
        self._begun = True
        self._offset_us = (steps - sensor_us // self._step_us) * self._step_us
        self.now_us = sensor_us + self._offset_us
        return self._offset_us


@kernel
def _shift(words: NDArray[np.int64], offset_us: int, last_us: int, leaps: NDArray[np.int64]) -> int:
    """Add the offset to each event's time, which is its second word, and count the leaps of time.

    `last_us` follows the last event. `leaps` gets the index after each leap, for as many as it holds.
    """
    events, count = len(words) // 2, 0
    before_us = words[1] if events else last_us
    for index in range(events + 1):
        t_us = last_us
        if index < events:
            t_us = words[2 * index + 1]
            words[2 * index + 1] = t_us + offset_us
        if not -STEP_BACK_US <= t_us - before_us <= JUMP_US:
            if count < len(leaps):
                leaps[count] = index
            count += 1
        before_us = t_us
    return count
