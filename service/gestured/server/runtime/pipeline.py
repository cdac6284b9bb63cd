"""The thread that takes a source's events through the model to the hub."""

import asyncio
import logging
import math
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, wait
from contextlib import closing
from functools import partial

from gestured.decisions.dispatcher import Dispatcher
from gestured.protocol import SourceState, StatusMessage
from gestured.recognition.reader import HandReader
from gestured.recognition.step import Step
from gestured.server.runtime.counters import Counters
from gestured.server.runtime.heartbeat import Heartbeat
from gestured.server.runtime.hub import Hub
from gestured.sources.camera import CameraSource
from gestured.sources.camera_settings import CameraSettings
from gestured.sources.source import Interrupted, Item, Opened, Reached, Source, Standby, Tally, Waiting

JOIN_TIMEOUT_S = 0.2

log = logging.getLogger(__name__)


class Pipeline:
    """The event loop is woken only for messages.

    In the pipeline's thread, `item_observers` see all that the source yields, and `observers` every step.
    `stepping` is true while steps come, and so sensor time passes.
    """

    def __init__(self, source: Source, reader: HandReader, hub: Hub, *, wait_for_subscriber: bool) -> None:
        self.reader = self._running = reader
        self.pulse = Heartbeat()
        self.counters = Counters()
        self.stepping = False
        self.observers: list[Callable[[Step], None]] = []
        self.item_observers: list[Callable[[Item], None]] = []
        self.source, self._hub = source, hub
        self._wait_for_subscriber = wait_for_subscriber
        self._status: StatusMessage | None = None
        self._dropped_us = 0

    def reload(self, reader: HandReader, camera: CameraSettings | None = None) -> None:
        """From any thread. The camera is reopened only if its settings differ."""
        self.reader = reader
        if camera is not None and isinstance(self.source, CameraSource):
            self.source.settings = camera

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
            self._decide(Dispatcher.interrupt)
            self._announce("ended", "the recording is over")
            outcome.set_result(None)
        except Exception as error:
            outcome.set_exception(error)

    def _items(self) -> Generator[Item]:
        if isinstance(self.source, CameraSource):
            return self.source.stream(self.pulse, audience=self)
        return self.source.stream(self.pulse)

    def _take(self, item: Item) -> None:
        self._running = reader = self.reader
        for observe in self.item_observers:
            observe(item)
        counters = self.counters
        match item:
            case Reached():
                self._deliver(reader.steps_until(item.t_us))
            case Tally():
                counters.events += item.ignored_events
                counters.lag_s = item.lag_s
            case Interrupted():
                self._forget(resumes_us=item.t_us)
                self._dropped_us += item.dropped_us
                counters.steps_dropped = self._dropped_us // reader.model.spec.step_us
            case Opened():
                self._end_stream()
                reader.check_sensor(item.width, item.height)
                counters.reconnects += item.again
                self._announce("streaming", item.detail)
            case Waiting() | Standby():
                self._end_stream()
                counters.lag_s = 0.0
                self._announce("waiting" if isinstance(item, Waiting) else "standby", item.detail)
            case _:
                counters.events += len(item)
                self._deliver(reader.steps(item))

    def _forget(self, resumes_us: int | None = None) -> None:
        """Lose the step in progress and a waiting pinch: either may be half of something else."""
        list(self._running.last_steps())
        self._decide(partial(Dispatcher.interrupt, resumes_us=resumes_us))

    def _end_stream(self) -> None:
        self.stepping = False
        if self._status and self._status.source == "streaming":
            self._forget()
            self._decide(Dispatcher.sleep)

    def _deliver(self, steps: Iterable[Step]) -> None:
        for step in steps:
            self.stepping = True
            if step.still:
                self.counters.steps_skipped += 1
            else:
                self.counters.steps_run += 1
            self._decide(partial(self._update, step))
            # Observers read `reader`, which during a reload is not yet the one that made this step.
            for observe in self.observers if self._running is self.reader else ():
                observe(step)

    def _update(self, step: Step, dispatcher: Dispatcher) -> None:
        """During a reload, the dispatcher may already expect another model's classes."""
        if dispatcher.manifest is self._running.model.manifest:
            dispatcher.update(step)

    def _decide(self, change: Callable[[Dispatcher], object]) -> None:
        if self._hub.decide(change):
            self._on_loop(self._hub.deliver)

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
