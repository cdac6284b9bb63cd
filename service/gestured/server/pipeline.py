"""The thread that takes a source's events through the recognizer to the hub."""

import asyncio
import logging
import math
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import closing
from functools import partial

from gestured.recognition.recognizer import Recognizer, Step
from gestured.server.hub import Hub
from gestured.server.messages import SourceState, StatusMessage
from gestured.server.metrics import Metrics
from gestured.server.pulse import Pulse
from gestured.sources.source import Item, Opened, Reached, Source

JOIN_TIMEOUT_S = 0.2

log = logging.getLogger(__name__)


def unix_ms() -> int:
    return time.time_ns() // 1_000_000


class Pipeline:
    """`observers` see every step, in the pipeline's thread. The event loop is woken only for messages."""

    def __init__(
        self, source: Source, recognizer: Recognizer, hub: Hub, metrics: Metrics, *, wait_for_subscriber: bool
    ) -> None:
        self.recognizer = recognizer
        self.pulse = Pulse()
        self.observers: list[Callable[[Step], None]] = []
        self._source, self._hub, self._metrics = source, hub, metrics
        self._wait_for_subscriber = wait_for_subscriber

    async def run(self) -> None:
        """Run until the source ends, and raise what the thread raised. Cancelling stops the thread."""
        self._loop = asyncio.get_running_loop()
        outcome: Future[None] = Future()
        outcome.set_running_or_notify_cancel()
        self.pulse.beat()
        # A daemon thread, so that one stuck in a driver cannot hold up the exit.
        thread = threading.Thread(target=self._work, args=[outcome], name="pipeline", daemon=True)
        thread.start()
        try:
            await asyncio.wrap_future(outcome)
        finally:
            self.pulse.stop()
            await asyncio.to_thread(thread.join, JOIN_TIMEOUT_S)

    def _work(self, outcome: Future[None]) -> None:
        try:
            if self._wait_for_subscriber:
                self._stand_by()
            with closing(self._source.stream(self.pulse)) as items:
                for item in items:
                    self.pulse.beat()
                    self._take(item)
            self._deliver(self.recognizer.last_steps())
            self._announce("ended", "the recording is over")
            outcome.set_result(None)
        except Exception as error:
            outcome.set_exception(error)

    def _take(self, item: Item) -> None:
        if isinstance(item, Opened):
            self._deliver(self.recognizer.last_steps())
            self.recognizer.check_sensor(item.width, item.height)
            self._announce("streaming", item.detail)
        elif isinstance(item, Reached):
            self._deliver(self.recognizer.steps_until(item.t_us))
        else:
            self._metrics.events.inc(len(item))
            self._deliver(self.recognizer.steps(item))

    def _deliver(self, steps: Iterable[Step]) -> None:
        for step in steps:
            self._metrics.steps.inc()
            for gesture in step.gestures:
                self._metrics.gestures.labels(gesture.gesture).inc()
            if step.gestures or step.immediate:
                self._on_loop(partial(self._hub.publish, step.gestures, step.immediate, unix_ms()))
            for observe in self.observers:
                observe(step)

    def _stand_by(self) -> None:
        self._announce("standby", "waiting for a subscriber")
        self.pulse.beat(rest_s=math.inf)
        asyncio.run_coroutine_threadsafe(self._hub.occupied.wait(), self._loop).result()
        self.pulse.beat()

    def _announce(self, source: SourceState, detail: str) -> None:
        log.info("source %s: %s", source, detail)
        self._on_loop(partial(self._hub.announce, StatusMessage(source=source, detail=detail)))

    def _on_loop(self, action: Callable[[], None]) -> None:
        """Waiting for the loop gives senders their turn, so speed alone never fills a client's queue."""

        async def act() -> None:
            action()

        self.pulse.beat()
        asyncio.run_coroutine_threadsafe(act(), self._loop).result()
