"""Runs a trial in a thread of its own, so that a slow disk holds up neither the source nor the server."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import numpy as np

from gestured.events import Events
from gestured.server.trials.trial import Trial
from gestured.sources.source import Item

MAX_BACKLOG_BYTES = 256 << 20

log = logging.getLogger(__name__)


class TrialWorker:
    """Passes each call on to the trial, in order, and returns at once."""

    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._thread = ThreadPoolExecutor(1, "trial")
        self._queued_bytes = self._written_bytes = 0

    def take(self, item: Item) -> None:
        """In the pipeline's thread, whose source may use an array again."""
        if not isinstance(item, np.ndarray):
            self._submit(self._trial.take, item)
        elif self._queued_bytes - self._written_bytes > MAX_BACKLOG_BYTES:
            self.stop("the disk is too slow for this many events")
        else:
            self._queued_bytes += item.nbytes
            self._submit(self._write, item.copy())

    def shown(self, cue_number: int) -> None:
        self._submit(self._trial.shown, cue_number)

    def redo(self, index: int) -> None:
        self._submit(self._trial.redo, index)

    def stop(self, interruption: str) -> None:
        self._submit(self._trial.stop, interruption)
        self._thread.shutdown(wait=False)

    async def join(self) -> None:
        await asyncio.to_thread(self._thread.shutdown)

    def _write(self, events: Events) -> None:
        self._trial.take(events)
        self._written_bytes += events.nbytes

    def _submit(self, action: Callable[[Any], None], argument: object) -> None:
        def run() -> None:
            try:
                action(argument)
            except Exception:
                log.exception("a trial failed")
                self._trial.stop("the daemon met a fault, which its log describes")

        # Once stopped, the thread takes no more.
        with suppress(RuntimeError):
            self._thread.submit(run)
