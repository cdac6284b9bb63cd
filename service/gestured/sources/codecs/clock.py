"""Turns the sensor's wrapping time-high counter into microseconds since its first reading."""

import numpy as np
from numpy.typing import NDArray

from gestured.sources.damage import Damage

JUMP_US = 250_000
"""A change of time larger than this, either way, is a jump rather than a step."""


class Clock:
    """Undoes wraps without taking a jump, a small step back or one corrupt word for a wrap."""

    def __init__(self, counter_bits: int, tick_bits: int, damage: Damage) -> None:
        self.started = False
        self.now_us = 0
        self._tick_bits = tick_bits
        self._period_us = 1 << (counter_bits + tick_bits)
        self._damage = damage
        self._offset_us = 0
        self._last_jump_us: tuple[int, int] | None = None

    def advance(self, counters: NDArray[np.integer]) -> NDArray[np.int64]:
        """The time before these readings, then the time at each."""
        times = np.empty(len(counters) + 1, np.int64)
        times[0] = self.now_us
        if not len(counters):
            return times
        if not self.started:
            self.started = True
            self._offset_us = -(int(counters[0]) << self._tick_bits)
        times[1:] = counters
        times[1:] <<= self._tick_bits
        times[1:] += self._offset_us
        leaps = np.flatnonzero(np.abs(times[1:] - times[:-1]) > JUMP_US)
        if len(leaps):
            corrections = np.zeros_like(times)
            total = 0
            for index in leaps.tolist():
                before, after = int(times[index]) + total, int(times[index + 1]) + total
                corrections[index + 1] = correction = self._resolve(before, after) - after
                total += correction
            times += corrections.cumsum()
            self._offset_us += total
        self.now_us = int(times[-1])
        return times

    def _resolve(self, before_us: int, after_us: int) -> int:
        """The true time of a reading that seems far from the one before it."""
        nearest_us = self._nearest(after_us, to_us=before_us)
        if abs(nearest_us - before_us) <= JUMP_US:
            return nearest_us
        landed_us = max(after_us, nearest_us)
        if self._last_jump_us:
            left_us, reached_us = self._last_jump_us
            resumed_us = self._nearest(after_us, to_us=left_us)
            if abs(before_us - reached_us) <= JUMP_US and abs(resumed_us - left_us) <= JUMP_US:
                # The last jump was taken back at once, so it was a corrupt word.
                landed_us = resumed_us
        self._last_jump_us = (before_us, landed_us)
        self._damage.backward_jumps += landed_us < before_us
        return landed_us

    def _nearest(self, time_us: int, to_us: int) -> int:
        half_us = self._period_us // 2
        return to_us + (time_us - to_us + half_us) % self._period_us - half_us
