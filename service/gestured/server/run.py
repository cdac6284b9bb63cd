"""Runs a daemon under uvicorn until its source ends, its pipeline fails or a signal stops it."""

import asyncio
import gc
import logging
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

from gestured.protocol import CloseCode
from gestured.server import signals
from gestured.server.runtime import logs, systemd
from gestured.server.runtime.daemon import Daemon
from gestured.server.runtime.reload import Reloader
from gestured.server.web.app import create_app
from gestured.settings import Settings, is_loopback

MAX_MESSAGE_BYTES = 4096
SPARE_CONNECTIONS = 64
REQUEST_TIMEOUT_S = 10.0
END_GRACE_S = 5.0
STOP_GRACE_S = 0.5

log = logging.getLogger(__name__)


def run(daemon: Daemon, listener: socket.socket, read_settings: Callable[[], Settings]) -> None:
    """Return after the source's end, SIGTERM or SIGINT. Raise what the pipeline raised."""
    logs.start_logging(daemon.settings.log_level)
    log.info("started: %s", daemon.describe_model())
    if not is_loopback(daemon.settings.host):
        log.warning("listening beyond loopback, where the token and gestures travel unencrypted")

    async def main(arrivals: int) -> None:
        server, reloader, loop = Server(daemon), Reloader(daemon, read_settings), asyncio.get_running_loop()

        def heed() -> None:
            for number in signals.arrived(arrivals):
                if number == signal.SIGHUP:
                    reloader.request()
                elif number in signals.STOPS:
                    server.stop()

        loop.add_reader(arrivals, heed)
        chores = [asyncio.create_task(each) for each in (reloader.run(), systemd.feed_watchdog(daemon))]
        # A full collection would walk every imported module, and stall a step for tens of milliseconds.
        gc.freeze()
        try:
            await server.serve([listener])
        finally:
            for chore in chores:
                chore.cancel()

    with signals.taken_over() as arrivals:
        asyncio.run(main(arrivals))


class ImpatientHttp(H11Protocol):
    """uvicorn waits for ever on a request that never comes whole, so a few would take every place."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._deadline = self.loop.call_later(REQUEST_TIMEOUT_S, self._cut_off)

    def _cut_off(self) -> None:
        """A whole request may wait for its answer, as an injected hold does."""
        if self.cycle and not self.cycle.more_body and not self.cycle.response_started:
            self._deadline = self.loop.call_later(REQUEST_TIMEOUT_S, self._cut_off)
        else:
            self.transport.abort()

    def on_response_complete(self) -> None:
        self._deadline.cancel()
        self._deadline = self.loop.call_later(REQUEST_TIMEOUT_S, self._cut_off)
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._deadline.cancel()
        super().connection_lost(exc)

    def handle_websocket_upgrade(self, event: Any) -> None:
        self._deadline.cancel()
        super().handle_websocket_upgrade(event)


class Server(uvicorn.Server):
    """uvicorn's server, with the pipeline in place of a main loop that wakes ten times a second."""

    def __init__(self, daemon: Daemon) -> None:
        app = create_app(daemon)
        app.state.daemon = daemon
        config = uvicorn.Config(
            app,
            http=ImpatientHttp,
            ws=WebSocketsSansIOProtocol,
            ws_max_size=MAX_MESSAGE_BYTES,
            ws_per_message_deflate=False,
            limit_concurrency=daemon.settings.max_clients + SPARE_CONNECTIONS,
            lifespan="off",
            proxy_headers=False,
            log_config=None,
            log_level="error",
            access_log=False,
        )
        super().__init__(config)
        self._daemon = daemon
        self._stopping = asyncio.Event()

    def stop(self) -> None:
        self._stopping.set()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leave signals to the caller: uvicorn would raise them again, and the exit code would not be 0."""
        yield

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        self._pipeline = asyncio.create_task(self._daemon.pipeline.run())
        await super().startup(sockets)
        systemd.notify("READY=1", systemd.status_line(self._daemon))

    async def main_loop(self) -> None:
        stop = asyncio.create_task(self._stopping.wait())
        await asyncio.wait([self._pipeline, stop], return_when=asyncio.FIRST_COMPLETED)
        systemd.notify("STOPPING=1")
        if not self._pipeline.done():
            self._pipeline.cancel()
            self._daemon.hub.close(CloseCode.STOPPING, "the daemon is stopping")
        elif self._pipeline.exception():
            self._daemon.hub.close(CloseCode.FAILED, "the pipeline failed")
        else:
            self._daemon.hub.close(CloseCode.ENDED, "the source has ended")
            drained = asyncio.create_task(self._drain(END_GRACE_S))
            await asyncio.wait([drained, stop], return_when=asyncio.FIRST_COMPLETED)
        await self._drain(STOP_GRACE_S)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # Whoever is left has had time, and a plain close would wait for ever on one that does not read.
        for server in self.servers:
            server.close()
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await asyncio.wait([self._pipeline, *self.server_state.tasks])
        if not self._pipeline.cancelled():
            self._pipeline.result()

    async def _drain(self, seconds: float) -> None:
        """Wait until every WebSocket client has read up to the close and answered it."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while any(
                    isinstance(each, WebSocketsSansIOProtocol) for each in self.server_state.connections
                ):
                    await asyncio.sleep(0.02)
