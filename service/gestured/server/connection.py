"""One WebSocket client, from the handshake to the close."""

import asyncio
from contextlib import suppress

from starlette.websockets import WebSocket, WebSocketDisconnect

from gestured.server.hub import MAX_QUEUED, Closed, Hub, Subscriber
from gestured.server.messages import CloseCode

CLOSE_TIMEOUT_S = 5.0
MAX_REASON_BYTES = 123


async def serve_client(socket: WebSocket, hub: Hub) -> None:
    # uvicorn raises RuntimeError on a send that follows its own close, as after an unanswered ping.
    with suppress(WebSocketDisconnect, RuntimeError, TimeoutError):
        # Accepting before any refusal lets a browser read the reason, which HTTP would hide from it.
        await socket.accept()
        try:
            with hub.subscribe(_wanted(socket)) as subscriber:
                await _relay(socket, subscriber)
        except Closed as closed:
            reason = closed.reason.encode()[:MAX_REASON_BYTES].decode(errors="ignore")
            async with asyncio.timeout(CLOSE_TIMEOUT_S):
                await socket.close(closed.code, reason)


def _wanted(socket: WebSocket) -> list[str] | None:
    lists = socket.query_params.getlist("gestures")
    return [name.strip() for name in ",".join(lists).split(",")] if lists else None


async def _relay(socket: WebSocket, subscriber: Subscriber) -> None:
    jobs = (_send(socket, subscriber), _until_gone(socket), _until_overflow(subscriber))
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        await next(asyncio.as_completed(tasks))
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _send(socket: WebSocket, subscriber: Subscriber) -> None:
    while True:
        await socket.send_text((await subscriber.next_message()).to_json())


async def _until_gone(socket: WebSocket) -> None:
    while (await socket.receive())["type"] != "websocket.disconnect":
        pass


async def _until_overflow(subscriber: Subscriber) -> None:
    await subscriber.overflowed.wait()
    raise Closed(CloseCode.TRY_LATER, f"more than {MAX_QUEUED} messages went unread")
