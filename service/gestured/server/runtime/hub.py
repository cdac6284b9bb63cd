"""Fans gestures and status out to subscribers without ever waiting for one. Runs on the event loop."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from gestured import __version__
from gestured.decisions.trigger import DOUBLE_PINCH, Gesture
from gestured.protocol import BaseMessage, CloseCode, GestureMessage, HelloMessage, StatusMessage
from gestured.server.runtime.metrics import Metrics

MAX_QUEUED = 1024


class Closed(Exception):
    """A subscription is over, or was refused."""

    def __init__(self, code: CloseCode, reason: str) -> None:
        super().__init__(reason)
        self.code, self.reason = code, reason


class Subscriber:
    """One connection's filter, count and queue. It queues text, which is far smaller than a message."""

    def __init__(self, gestures: tuple[str, ...]) -> None:
        self.gestures = gestures
        self.overflowed = asyncio.Event()
        self._seq = 0
        self._queue: asyncio.Queue[str | Closed] = asyncio.Queue()

    async def next_message(self) -> str:
        """As JSON. Raises `Closed` once everything queued before the close has been taken."""
        item = await self._queue.get()
        if isinstance(item, Closed):
            raise item
        return item

    def offer(
        self, paired: Sequence[Gesture], immediate: Sequence[Gesture], unix_ms: int, injected: bool
    ) -> bool:
        """Whether any of the gestures was wanted."""
        before = self._seq
        for gesture in paired if DOUBLE_PINCH in self.gestures else immediate:
            if gesture.gesture in self.gestures:
                self._seq += 1
                self.put(GestureMessage.of(gesture, self._seq, unix_ms=unix_ms, injected=injected))
        return self._seq > before

    def put(self, message: BaseMessage) -> None:
        if self._queue.qsize() >= MAX_QUEUED:
            self.overflowed.set()
        if not self.overflowed.is_set():
            self._queue.put_nowait(message.to_json())

    def close(self, code: CloseCode, reason: str) -> None:
        self._queue.put_nowait(Closed(code, reason))


class Hub:
    def __init__(self, model: str, gestures: tuple[str, ...], max_clients: int, metrics: Metrics) -> None:
        self.model, self.gestures = model, gestures
        self.status = StatusMessage(source="waiting", detail="starting")
        self.subscribers: set[Subscriber] = set()
        self.occupied = asyncio.Event()
        self._max_clients = max_clients
        self._metrics = metrics
        self._closed: tuple[CloseCode, str] | None = None
        metrics.clients.set_function(lambda: len(self.subscribers))

    @contextmanager
    def subscribe(self, wanted: Sequence[str] | None) -> Iterator[Subscriber]:
        """A subscriber to the `wanted` gestures, or to all, with `hello` already in its queue."""
        subscriber = Subscriber(self._select(wanted))
        if len(self.subscribers) >= self._max_clients:
            raise Closed(
                CloseCode.TRY_LATER, f"the limit of {self._max_clients} clients (max_clients) is reached"
            )
        subscriber.put(
            HelloMessage(
                version=__version__, model=self.model, gestures=subscriber.gestures, source=self.status.source
            )
        )
        if self._closed:
            subscriber.close(*self._closed)
        self.subscribers.add(subscriber)
        self.occupied.set()
        try:
            yield subscriber
        finally:
            self.subscribers.remove(subscriber)
            if subscriber.overflowed.is_set():
                self._metrics.slow_clients.inc()
            if not self.subscribers:
                self.occupied.clear()

    def publish(
        self, paired: Sequence[Gesture], immediate: Sequence[Gesture], unix_ms: int, *, injected: bool = False
    ) -> int:
        """How many subscribers were sent something."""
        return sum(subscriber.offer(paired, immediate, unix_ms, injected) for subscriber in self.subscribers)

    def announce(self, status: StatusMessage) -> None:
        self.status = status
        for subscriber in self.subscribers:
            subscriber.put(status)

    def close(self, code: CloseCode, reason: str) -> None:
        """Close every subscription, each after its queued messages."""
        self._closed = code, reason
        for subscriber in self.subscribers:
            subscriber.close(code, reason)

    def _select(self, wanted: Sequence[str] | None) -> tuple[str, ...]:
        if wanted is None:
            return self.gestures
        for name in wanted:
            if name not in self.gestures:
                raise Closed(
                    CloseCode.BAD_SUBSCRIPTION,
                    f"unknown gesture {name[:32]!r}: use {', '.join(self.gestures)}",
                )
        return tuple(name for name in self.gestures if name in wanted)
