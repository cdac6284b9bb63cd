"""Fans decisions and status out to subscribers, without ever waiting for one."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, NoReturn

from gestured import __version__
from gestured.decisions.decider import Decision
from gestured.decisions.dispatcher import Dispatcher
from gestured.decisions.session import Session
from gestured.decisions.trigger import Gesture
from gestured.errors import GesturedError
from gestured.protocol import CloseCode, HelloMessage, StatusMessage, Subscription
from gestured.server.runtime.subscriber import Closed, Subscriber


class Batch(NamedTuple):
    """What one change of the dispatcher decided."""

    decisions: list[tuple[Session, list[Decision]]]
    unix_ms: int
    injected: bool


class Hub:
    """`decide` may be called from any thread, and all else only on the event loop.

    Steps are decided in the pipeline's thread, so that the loop is woken only for something to send.
    `observers` get each gesture at the daemon's own settings, the host's time, and whether it was injected.
    """

    def __init__(self, dispatcher: Dispatcher, max_clients: int) -> None:
        self.dispatcher = dispatcher
        self.own_session = dispatcher.add(Subscription(), sees_all=True)
        self.observers: list[Callable[[Gesture, int, bool], None]] = []
        self.status = StatusMessage(source="waiting", detail="starting")
        self.subscribers: dict[Session, Subscriber] = {}
        self.occupied = asyncio.Event()
        self.slow_clients = 0
        self._max_clients = max_clients
        self._lock = threading.Lock()
        self._outbox: deque[Batch] = deque()
        self._closed: tuple[CloseCode, str] | None = None
        self._over = asyncio.Event()

    def decide(self, change: Callable[[Dispatcher], object], *, injected: bool = False) -> list[Session]:
        """Apply a change, and return the sessions for which `deliver` then has something."""
        with self._lock:
            change(self.dispatcher)
            decisions = [(each, each.take()) for each in self.dispatcher.sessions if each.decided]
            if decisions:
                self._outbox.append(Batch(decisions, time.time_ns() // 1_000_000, injected))
        return [session for session, _ in decisions]

    def deliver(self) -> None:
        while self._outbox:
            batch, unix_ms, injected = self._outbox.popleft()
            for session, decisions in batch:
                subscriber = self.subscribers.get(session)
                for decision in decisions:
                    if subscriber:
                        subscriber.put(
                            subscriber.numbering.message(decision, unix_ms=unix_ms, injected=injected)
                        )
                    elif session is self.own_session and isinstance(decision, Gesture):
                        for observe in self.observers:
                            observe(decision, unix_ms, injected)

    def publish(self, change: Callable[[Dispatcher], object], *, injected: bool = False) -> int:
        """Decide and deliver. Returns how many subscribers were sent something."""
        sessions = self.decide(change, injected=injected)
        self.deliver()
        return sum(session in self.subscribers for session in sessions)

    @contextmanager
    def subscribe(self, subscription: Subscription) -> Iterator[Subscriber]:
        """A subscriber with `hello` already in its queue."""
        if len(self.subscribers) >= self._max_clients:
            raise Closed(
                CloseCode.TRY_LATER, f"the limit of {self._max_clients} clients (max_clients) is reached"
            )
        try:
            with self._lock:
                session = self.dispatcher.add(subscription)
        except GesturedError as error:
            raise Closed(CloseCode.BAD_SUBSCRIPTION, str(error)) from None
        self.subscribers[session] = subscriber = Subscriber()
        model, source = self.dispatcher.manifest.name, self.status.source
        subscriber.put(
            HelloMessage(version=__version__, model=model, gestures=session.gestures, source=source)
        )
        # Its coming may have told it of a hand in view, and its claim may have ended another's press.
        self.publish(lambda _: None)
        if self._closed:
            subscriber.close(*self._closed)
        self.occupied.set()
        try:
            yield subscriber
        finally:
            del self.subscribers[session]
            self.publish(lambda dispatcher: dispatcher.remove(session))
            self.slow_clients += subscriber.overflowed.is_set()
            if not self.subscribers:
                self.occupied.clear()

    def announce(self, status: StatusMessage) -> None:
        self.status = status
        for subscriber in self.subscribers.values():
            subscriber.put(status)

    def close(self, code: CloseCode, reason: str) -> None:
        """Cancel every press, and close every subscription after its queued messages."""
        self.publish(Dispatcher.interrupt)
        self._closed = code, reason
        self._over.set()
        for subscriber in self.subscribers.values():
            subscriber.close(code, reason)

    async def until_closed(self) -> NoReturn:
        """Raises `Closed` when the daemon stops."""
        await self._over.wait()
        assert self._closed
        raise Closed(*self._closed)
