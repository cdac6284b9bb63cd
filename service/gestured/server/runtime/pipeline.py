"""The thread that takes a source's events through the recognizer to the hub."""

import asyncio
import logging
import math
import threading
import time
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, wait
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from gestured.decisions.recognizer import Recognizer, Step
from gestured.decisions.settling import Settling
from gestured.protocol import SourceState, StatusMessage
from gestured.server.runtime.heartbeat import Heartbeat
from gestured.server.runtime.hub import Hub
from gestured.server.runtime.metrics import Metrics
from gestured.sources.camera import CameraSource
from gestured.sources.camera_settings import CameraSettings
from gestured.sources.source import Interrupted, Item, Opened, Reached, Source, Standby, Tally, Waiting

JOIN_TIMEOUT_S = 0.2

log = logging.getLogger(__name__)


def unix_ms() -> int:
    return time.time_ns() // 1_000_000


@dataclass(slots=True)
class Counters:
    """Written by the pipeline's thread, and read from any.

    A step is skipped when the scene is still, and dropped when it is read too late.
    """

    steps_run: int = 0
    steps_skipped: int = 0
    steps_dropped: int = 0
    reconnects: int = 0
    lag_s: float = 0.0


class Pipeline:
    """The event loop is woken only for messages.

    In the pipeline's thread, `item_observers` see all that the source yields, and `observers` every step.
    """

    def __init__(
        self, source: Source, recognizer: Recognizer, hub: Hub, metrics: Metrics, *, wait_for_subscriber: bool
    ) -> None:
        self.recognizer = self._running = recognizer
        self.pulse = Heartbeat()
        self.counters = Counters()
        self.observers: list[Callable[[Step], None]] = []
        self.item_observers: list[Callable[[Item], None]] = []
        self._source, self._hub, self._metrics = source, hub, metrics
        self._wait_for_subscriber = wait_for_subscriber
        self._settling = Settling()
        self._status: StatusMessage | None = None
        self._reached_us = self._dropped_us = 0

    def reload(self, recognizer: Recognizer, camera: CameraSettings | None = None) -> None:
        """From any thread. The camera is reopened only if its settings differ."""
        self.recognizer = recognizer
        if camera is not None and isinstance(self._source, CameraSource):
            self._source.settings = camera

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

    def present(self, within_s: float | None = 0.0) -> bool:
        """Whether the hub has a client, or gets one within this time. `None` waits for ever."""
        occupied = self._hub.occupied
        if within_s == 0 or occupied.is_set():
            return occupied.is_set()
        self.pulse.beat(rest_s=math.inf if within_s is None else within_s)
        arrival = asyncio.run_coroutine_threadsafe(occupied.wait(), self._loop)
        wait([arrival], within_s)
        arrival.cancel()
        self.pulse.beat()
        return occupied.is_set()

    def _work(self, outcome: Future[None]) -> None:
        try:
            if self._wait_for_subscriber:
                self._announce("standby", "waiting for a subscriber")
                self.present(within_s=None)
            with closing(self._items()) as items:
                for item in items:
                    self.pulse.beat()
                    self._take(item)
            self._deliver(self._running.last_steps())
            self._announce("ended", "the recording is over")
            outcome.set_result(None)
        except Exception as error:
            outcome.set_exception(error)

    def _items(self) -> Generator[Item, None, None]:
        if isinstance(self._source, CameraSource):
            return self._source.stream(self.pulse, audience=self)
        return self._source.stream(self.pulse)

    def _take(self, item: Item) -> None:
        if self._running is not self.recognizer:
            self._running = self.recognizer
            if self._reached_us:
                self._settling.begin(self._reached_us)
        for observe in self.item_observers:
            observe(item)
        recognizer, counters = self._running, self.counters
        match item:
            case Reached():
                self._reached_us = item.t_us
                self._deliver(recognizer.steps_until(item.t_us))
            case Tally():
                self._metrics.events.inc(item.ignored_events)
                counters.lag_s = item.lag_s
            case Interrupted():
                self._forget()
                self._settling.begin(item.t_us)
                self._dropped_us += item.dropped_us
                counters.steps_dropped = self._dropped_us // recognizer.model.spec.step_us
            case Opened():
                self._forget()
                recognizer.check_sensor(item.width, item.height)
                counters.reconnects += item.again
                self._announce("streaming", item.detail)
            case Waiting() | Standby():
                self._forget()
                counters.lag_s = 0.0
                self._announce("waiting" if isinstance(item, Waiting) else "standby", item.detail)
            case _:
                self._metrics.events.inc(len(item))
                self._deliver(recognizer.steps(item))

    def _forget(self) -> None:
        """Lose the step in progress and a waiting pinch: either may be half of something else."""
        list(self._running.last_steps())

    def _deliver(self, steps: Iterable[Step]) -> None:
        for step in map(self._settling.screen, steps):
            self._metrics.steps.inc()
            if step.reading and step.reading.presence == 0:
                self.counters.steps_skipped += 1
            else:
                self.counters.steps_run += 1
            for gesture in step.gestures:
                self._metrics.gestures.labels(gesture.gesture).inc()
            if step.gestures or step.immediate:
                self._on_loop(partial(self._hub.publish, step.gestures, step.immediate, unix_ms()))
            # Observers read `recognizer`, which during a reload is not yet the one that made this step.
            for observe in self.observers if self._running is self.recognizer else ():
                observe(step)

    def _announce(self, source: SourceState, detail: str) -> None:
        if (status := StatusMessage(source=source, detail=detail)) != self._status:
            self._status = status
            log.log(logging.WARNING if source == "waiting" else logging.INFO, "source %s: %s", source, detail)
            self._on_loop(partial(self._hub.announce, status))

    def _on_loop(self, action: Callable[[], object]) -> None:
        """Waiting for the loop gives senders their turn, so speed alone never fills a client's queue."""

        async def act() -> None:
            action()

        self.pulse.beat()
        asyncio.run_coroutine_threadsafe(act(), self._loop).result()
