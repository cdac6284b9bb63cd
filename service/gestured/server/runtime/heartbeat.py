"""The pipeline's clock. It tells rest from a hang without waking anything to ask."""

import threading
import time

STALL_S = 5.0


class Stopped(Exception):
    """Raised in the pipeline's thread to unwind it."""


class Heartbeat:
    """Alive while the thread beats, or is in a sleep that it announced."""

    def __init__(self) -> None:
        self._due = -float("inf")
        self._stopped = threading.Event()

    @property
    def alive(self) -> bool:
        return not self._stopped.is_set() and self.now() < self._due

    def now(self) -> float:
        return time.monotonic()

    def beat(self, rest_s: float = 0.0) -> None:
        """Show progress, and promise the next beat within `rest_s` and the stall limit."""
        if self._stopped.is_set():
            raise Stopped
        self._due = self.now() + rest_s + STALL_S

    def sleep(self, seconds: float) -> None:
        if seconds > 0:
            self.beat(seconds)
            self._stopped.wait(min(seconds, threading.TIMEOUT_MAX))
        self.beat()

    def stop(self) -> None:
        self._stopped.set()
