"""`/v1/view`: what the model sees and makes of it, for the daemon's own page."""

import asyncio
import zlib
from collections import deque
from collections.abc import Callable
from typing import Any

from starlette.websockets import WebSocket

from gestured.decisions.trigger import Gesture
from gestured.protocol import Subscription
from gestured.recognition.step import Step
from gestured.recognition.stopwatch import STAGES, Stopwatch
from gestured.server.runtime.daemon import Daemon
from gestured.server.web.connection import accepted, first_of, heard_from, until_closed

MAX_UNSENT_STEPS = 128


class Viewer:
    """Sends one frame for each message from the page, so a slow page skips pictures and nothing piles up."""

    def __init__(self, socket: WebSocket) -> None:
        self._socket = socket
        self._steps: deque[dict[str, Any]] = deque(maxlen=MAX_UNSENT_STEPS)
        self._plane: bytes | None = None
        self._asked, self._fresh = asyncio.Event(), asyncio.Event()

    def offer(self, step: dict[str, Any], plane: bytes | None) -> None:
        self._steps.append(step)
        self._plane = plane
        self._fresh.set()

    async def listen(self) -> None:
        while await heard_from(self._socket):
            self._asked.set()

    async def send(self, describe: Callable[[], dict[str, Any]], stopwatch: Stopwatch) -> None:
        await self._socket.send_json(setup := describe())
        while True:
            await self._asked.wait()
            await self._fresh.wait()
            self._asked.clear()
            self._fresh.clear()
            steps, plane = list(self._steps), self._plane
            self._steps.clear()
            if setup != (setup := describe()):
                await self._socket.send_json(setup)
            if plane:
                await self._socket.send_bytes(zlib.compress(plane, 1))
            stages = dict(zip(STAGES, zip(stopwatch.seconds, stopwatch.runs, strict=True), strict=True))
            await self._socket.send_json({"type": "frame", "steps": steps, "stages": stages})


class View:
    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon
        self._viewers: set[Viewer] = set()
        self._gestures: deque[str] = deque()
        daemon.pipeline.observers.append(self._observe)
        daemon.hub.observers.append(self._note)

    def _note(self, gesture: Gesture, _unix_ms: int, injected: bool) -> None:
        if self._viewers and not injected:
            self._gestures.append(gesture.gesture)

    async def serve(self, socket: WebSocket) -> None:
        self._loop = asyncio.get_running_loop()
        async with accepted(socket):
            with self._daemon.hub.subscribe(Subscription(gestures=())) as subscriber:
                self._viewers.add(viewer := Viewer(socket))
                try:
                    stopwatch = self._daemon.pipeline.reader.model.stopwatch
                    await first_of(
                        viewer.send(self._setup, stopwatch), viewer.listen(), until_closed(subscriber)
                    )
                finally:
                    self._viewers.remove(viewer)

    def _setup(self) -> dict[str, Any]:
        """A reload can change any of this."""
        reader, settings = self._daemon.pipeline.reader, self._daemon.settings
        manifest = reader.model.manifest
        return {
            "type": "setup",
            **manifest.model_dump(include={"classes", "published", "step_us", "window_us", "crop_size"}),
            "threshold": self._daemon.report().threshold,
            "picture": bool(settings.preview),
            "inject": settings.inject,
            "trials": settings.trials is not None,
        }

    def _observe(self, step: Step) -> None:
        """In the pipeline's thread, which has just rolled this step's plane into second place."""
        if not self._viewers:
            return
        manifest = self._daemon.pipeline.reader.model.manifest
        hand = max(step.hands, key=lambda each: each.presence, default=None)
        summary = {
            "t_us": step.t_us,
            "presence": round(hand.presence, 3) if hand else 0.0,
            "box": hand and [round(value, 1) for value in hand.box],
            "axes": hand and [round(value, 1) for value in hand.axes],
            "scores": [round(each, 3) for each in hand.scores.tolist()]
            if hand
            else [0] * len(manifest.classes),
            "gestures": [self._gestures.popleft() for _ in range(len(self._gestures))],
        }
        planes = self._daemon.pipeline.reader.surface.planes
        plane = planes[:2][-1].tobytes() if self._daemon.settings.preview else None
        self._loop.call_soon_threadsafe(self._share, summary, plane)

    def _share(self, summary: dict[str, Any], plane: bytes | None) -> None:
        for viewer in self._viewers:
            viewer.offer(summary, plane)
