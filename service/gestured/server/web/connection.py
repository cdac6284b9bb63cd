"""One WebSocket client, from the handshake to the close."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress

from starlette.websockets import WebSocket, WebSocketDisconnect

from gestured.protocol import CloseCode, Subscription
from gestured.server.runtime.hub import Hub
from gestured.server.runtime.subscriber import MAX_QUEUED, Closed, Subscriber

CLOSE_TIMEOUT_S = 5.0
MAX_REASON_BYTES = 123


async def serve_client(socket: WebSocket, hub: Hub) -> None:
    async with accepted(socket):
        with hub.subscribe(_subscription(socket)) as subscriber:
            await first_of(_send(socket, subscriber), until_gone(socket), _until_overflow(subscriber))


@asynccontextmanager
async def accepted(socket: WebSocket) -> AsyncIterator[None]:
    """An open socket, which `Closed` closes with its code and reason."""
    # Accepting before any refusal lets a browser read the reason, which HTTP would hide from it.
    await socket.accept()
    # uvicorn raises RuntimeError on a send that follows its own close, as after an unanswered ping.
    with suppress(WebSocketDisconnect, RuntimeError, TimeoutError):
        try:
            yield
        except Closed as closed:
            reason = closed.reason.encode()[:MAX_REASON_BYTES].decode(errors="ignore")
            async with asyncio.timeout(CLOSE_TIMEOUT_S):
                await socket.close(closed.code, reason)


async def first_of[T](*jobs: Coroutine[None, None, T]) -> T:
    """Run the jobs until one returns or raises."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        return await next(asyncio.as_completed(tasks))
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def until_gone(socket: WebSocket) -> None:
    while await heard_from(socket):
        pass


async def heard_from(socket: WebSocket) -> bool:
    """Wait for the client's next message, whatever it holds. False if the client left instead."""
    return bool((await socket.receive())["type"] != "websocket.disconnect")


def _subscription(socket: WebSocket) -> Subscription:
    """A list may be given in several parts."""
    query, parameters = socket.query_params, {}
    try:
        for name in query.keys() - {"token"}:
            values = query.getlist(name)
            if name not in ("gestures", "events") and len(set(values)) > 1:
                raise ValueError(f"the parameter {name[:32]!r} has two values: give one")
            parameters[name] = ",".join(dict.fromkeys(values))
        return Subscription.parse(parameters)
    except ValueError as error:
        raise Closed(CloseCode.BAD_SUBSCRIPTION, str(error)) from None


async def _send(socket: WebSocket, subscriber: Subscriber) -> None:
    while True:
        await socket.send_text(await subscriber.next_message())


async def _until_overflow(subscriber: Subscriber) -> None:
    await subscriber.overflowed.wait()
    raise Closed(CloseCode.TRY_LATER, f"more than {MAX_QUEUED} messages went unread")
