"""WebSocket clients that note when each message arrives, and cost the machine little meanwhile."""

import json
import selectors
import socket
import time
from typing import Any, Self

from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.uri import parse_uri

from benchmarks.processes import PATIENCE_S


class Client:
    """Each message gets a `received_s`, on the monotonic clock that all processes share."""

    def __init__(self, port: int, buffer_bytes: int | None = None) -> None:
        self.messages: list[dict[str, Any]] = []
        self.open = True
        self.socket = socket.socket()
        self.socket.settimeout(PATIENCE_S)
        if buffer_bytes:
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, buffer_bytes)
        self.socket.connect(("127.0.0.1", port))
        self._protocol = ClientProtocol(parse_uri(f"ws://127.0.0.1:{port}/v1/gestures"))
        self._protocol.send_request(self._protocol.connect())
        self._send()

    @property
    def gestures(self) -> list[dict[str, Any]]:
        return [message for message in self.messages if message["type"] == "gesture"]

    def await_hello(self) -> None:
        while self.open and not self.messages:
            self.take(self.socket.recv(1 << 16), time.monotonic())

    def take(self, data: bytes, received_s: float) -> None:
        self.open = bool(data)
        self._protocol.receive_data(data)
        for event in self._protocol.events_received():
            if isinstance(event, Frame) and event.opcode is Opcode.TEXT:
                self.messages.append(json.loads(bytes(event.data)) | {"received_s": received_s})
        self._send()

    def say_goodbye(self) -> None:
        self._protocol.send_close(1000)
        self._send()

    def _send(self) -> None:
        if data := b"".join(self._protocol.data_to_send()):
            self.socket.sendall(data)


class Audience:
    """Clients that all read promptly."""

    def __init__(self, port: int, count: int = 1) -> None:
        self.clients = [Client(port) for _ in range(count)]
        self.first = self.clients[0]
        self._selector = selectors.DefaultSelector()
        for client in self.clients:
            client.await_hello()
            self._selector.register(client.socket, selectors.EVENT_READ, client)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._selector.close()
        for client in self.clients:
            client.socket.close()

    def listen(self, seconds: float) -> None:
        """Parsing waits for a lull, so that one client's message does not delay the next one's."""
        deadline_s = time.monotonic() + seconds
        while True:
            arrivals: list[tuple[Client, bytes, float]] = []
            ready = self._selector.select(deadline_s - time.monotonic())
            while ready and len(arrivals) < 2 * len(self.clients):
                for key, _ in ready:
                    arrivals.append((key.data, data := key.data.socket.recv(1 << 16), time.monotonic()))
                    if not data:
                        self._selector.unregister(key.fileobj)
                ready = self._selector.select(0.005 if len(arrivals) < len(self.clients) else 0)
            for client, data, received_s in arrivals:
                client.take(data, received_s)
            if time.monotonic() >= deadline_s:
                return
