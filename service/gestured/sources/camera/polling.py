"""When to read the camera next. Waking costs more than reading, so once a step is best."""

import math

from gestured.sources.camera.device import Batch

MIN_POLL_S, MAX_POLL_S = 0.005, 0.04

MAX_MIPI_POLL_S = 0.03
"""V4L2 has 28 buffers, of about 4 ms each, and drops frames in silence once they are full."""

BUSY_EVENTS = 40_000
"""After a read of fewer than this, the next can wait for the step's end without delaying its gestures."""

MAX_BUFFER_US = 25_000
EARLY_BUFFERS = 0.025
"""Each poll aims this much early, so that the polls drift toward the moment at which a buffer arrives."""


class PollSchedule:
    """Aims at the arrival of the buffer that completes each step.

    `idle_s` is the wait while nobody wants the events.
    """

    def __init__(self, step_us: int, bus: str, host_s: float) -> None:
        self.idle_s = MAX_MIPI_POLL_S if bus == "MIPI" else MAX_POLL_S
        self._quiet_s = MAX_MIPI_POLL_S if bus == "MIPI" else step_us / 1e6 + MAX_BUFFER_US / 1e6
        self._step_us = step_us
        self._step: int | None = None
        self._due_s = host_s
        self._busy = self._drained = True

    def note(self, batch: Batch, now_us: int, host_s: float) -> None:
        """This batch was read at `host_s`, and brought the sensor's time to `now_us`."""
        self._busy, self._drained = len(batch.events) >= BUSY_EVENTS or not self._drained, batch.drained
        step, into_us = divmod(now_us, self._step_us)
        if batch.drained and step != self._step:
            buffer_us = min(max(batch.buffer_us, 1), MAX_BUFFER_US)
            buffers = math.ceil((self._step_us - into_us) / buffer_us)
            self._step, self._due_s = step, host_s + (buffers - EARLY_BUFFERS) * buffer_us / 1e6

    def delay_s(self, host_s: float) -> float:
        """Until the step should be complete. If its events are overdue, as long again."""
        left_s = self._due_s - host_s
        longest_s = self.idle_s if self._busy or left_s < 0 else self._quiet_s
        return min(max(abs(left_s), MIN_POLL_S), longest_s)
