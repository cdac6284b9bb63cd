"""Subscriptions to `/v1/gestures`, blocking and async."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, Generator, Sequence
from contextlib import aclosing
from typing import Any
from urllib.parse import urlencode

from pydantic import ValidationError
from websockets.asyncio.client import connect as async_connect
from websockets.exceptions import ConnectionClosed, InvalidHandshake, InvalidStatus
from websockets.sync.client import connect

from gestured.client.address import DEFAULT_URL, ClientError, credentials, endpoint
from gestured.protocol import MESSAGE, CloseCode, GestureMessage, Message

FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.25, 4.0

_LOST = (OSError, EOFError, ConnectionClosed, InvalidHandshake)

log = logging.getLogger("gestured.client")


def gestures(
    *names: str, url: str = DEFAULT_URL, token: str | None = None
) -> Generator[GestureMessage, None, None]:
    """The gestures with these names, or all of them."""
    return (each for each in messages(*names, url=url, token=token) if isinstance(each, GestureMessage))


def messages(*names: str, url: str = DEFAULT_URL, token: str | None = None) -> Generator[Message, None, None]:
    """Gestures, status, and the `hello` of every connection."""
    link = _Link(names, url, token)
    while True:
        try:
            with connect(link.url, **link.options) as socket:
                while True:
                    if message := link.read(socket.recv()):
                        yield message
        except _LOST as error:
            if (pause_s := link.pause_after(error)) is None:
                return
        time.sleep(pause_s)


async def async_gestures(
    *names: str, url: str = DEFAULT_URL, token: str | None = None
) -> AsyncGenerator[GestureMessage, None]:
    """`gestures` for asyncio."""
    async with aclosing(async_messages(*names, url=url, token=token)) as stream:
        async for message in stream:
            if isinstance(message, GestureMessage):
                yield message


async def async_messages(
    *names: str, url: str = DEFAULT_URL, token: str | None = None
) -> AsyncGenerator[Message, None]:
    """`messages` for asyncio."""
    link = _Link(names, url, token)
    while True:
        try:
            async with async_connect(link.url, **link.options) as socket:
                while True:
                    if message := link.read(await socket.recv()):
                        yield message
        except _LOST as error:
            if (pause_s := link.pause_after(error)) is None:
                return
        await asyncio.sleep(pause_s)


class _Link:
    """What both kinds of subscription share: where to connect, how to read, and when to try again."""

    def __init__(self, names: Sequence[str], url: str, token: str | None) -> None:
        query = f"?{urlencode({'gestures': ','.join(names)})}" if names else ""
        self.url = endpoint(url, "ws", f"/v1/gestures{query}")
        # A proxy named in the environment cannot reach this machine's daemon, and must not see the token.
        self.options: dict[str, Any] = {"additional_headers": credentials(token), "proxy": None}
        self._pause_s = 0.0

    def read(self, text: str | bytes) -> Message | None:
        """`None` for a message of a type that a later daemon has added."""
        self._pause_s = 0.0
        try:
            return MESSAGE.validate_json(text)
        except ValidationError as error:
            if error.errors()[0]["type"] == "union_tag_invalid":
                return None
            raise ClientError(f"{self.url} does not speak protocol 1. Check the address") from error

    def pause_after(self, error: Exception) -> float | None:
        """How long to wait before the next try, or `None` if the recording is over."""
        if isinstance(error, InvalidStatus) and error.response.status_code < 500:
            reason = bytes(error.response.body).decode(errors="replace").strip()[:200]
            raise ClientError(f"{self.url} answered {error.response.status_code}. {reason}") from None
        if isinstance(error, ConnectionClosed) and (close := error.rcvd):
            if close.code == CloseCode.ENDED:
                return None
            if close.code == CloseCode.BAD_SUBSCRIPTION:
                raise ClientError(close.reason) from None
        if not self._pause_s:
            log.warning("waiting for gestured at %s: %s", self.url, error)
        self._pause_s = min(2 * self._pause_s, LONGEST_PAUSE_S) or FIRST_PAUSE_S
        return self._pause_s
