"""Subscriptions to `/v1/gestures`, blocking and async."""

import asyncio
import time
from collections.abc import AsyncGenerator, Generator
from contextlib import aclosing
from typing import Unpack

from websockets.asyncio.client import connect as async_connect
from websockets.exceptions import ConnectionClosed, InvalidHandshake
from websockets.sync.client import connect

from gestured.client.address import DEFAULT_URL
from gestured.client.link import Link, Parameters
from gestured.protocol import GestureMessage, Message

_LOST = (OSError, EOFError, ConnectionClosed, InvalidHandshake)


def gestures(
    *names: str, url: str = DEFAULT_URL, token: str | None = None, **parameters: Unpack[Parameters]
) -> Generator[GestureMessage]:
    """The gestures with these names, or all of them."""
    stream = messages(*names, url=url, token=token, **parameters)
    return (each for each in stream if isinstance(each, GestureMessage))


def messages(
    *names: str, url: str = DEFAULT_URL, token: str | None = None, **parameters: Unpack[Parameters]
) -> Generator[Message]:
    """Every message, with the `hello` of each connection. If one drops, a press gets its `cancel`."""
    link = Link(names, url, token, parameters)
    while True:
        try:
            with connect(link.url, **link.options) as socket:
                while True:
                    if message := link.read(socket.recv()):
                        yield message
        except _LOST as error:
            yield from link.endings()
            if (pause_s := link.pause_after(error)) is None:
                return
        time.sleep(pause_s)


async def async_gestures(
    *names: str, url: str = DEFAULT_URL, token: str | None = None, **parameters: Unpack[Parameters]
) -> AsyncGenerator[GestureMessage]:
    """`gestures` for asyncio."""
    async with aclosing(async_messages(*names, url=url, token=token, **parameters)) as stream:
        async for message in stream:
            if isinstance(message, GestureMessage):
                yield message


async def async_messages(
    *names: str, url: str = DEFAULT_URL, token: str | None = None, **parameters: Unpack[Parameters]
) -> AsyncGenerator[Message]:
    """`messages` for asyncio."""
    link = Link(names, url, token, parameters)
    while True:
        try:
            async with async_connect(link.url, **link.options) as socket:
                while True:
                    if message := link.read(await socket.recv()):
                        yield message
        except _LOST as error:
            for message in link.endings():
                yield message
            if (pause_s := link.pause_after(error)) is None:
                return
        await asyncio.sleep(pause_s)
