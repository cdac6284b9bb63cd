"""One connection's queue of messages. It lives on the event loop."""

import asyncio

from gestured.decisions.decider import Numbering
from gestured.protocol import BaseMessage, CloseCode

MAX_QUEUED = 1024


class Closed(Exception):
    """A subscription is over, or was refused."""

    def __init__(self, code: CloseCode, reason: str) -> None:
        super().__init__(reason)
        self.code, self.reason = code, reason


class Subscriber:
    """It queues text, which is far smaller than a message."""

    def __init__(self) -> None:
        self.numbering = Numbering()
        self.overflowed = asyncio.Event()
        self._queue: asyncio.Queue[str | Closed] = asyncio.Queue()

    async def next_message(self) -> str:
        """As JSON. Raises `Closed` once everything queued before the close has been taken."""
        item = await self._queue.get()
        if isinstance(item, Closed):
            raise item
        return item

    def put(self, message: BaseMessage) -> None:
        if self._queue.qsize() >= MAX_QUEUED:
            self.overflowed.set()
        if not self.overflowed.is_set():
            self._queue.put_nowait(message.to_json())

    def close(self, code: CloseCode, reason: str) -> None:
        self._queue.put_nowait(Closed(code, reason))
