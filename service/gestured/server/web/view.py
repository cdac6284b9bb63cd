"""`/v1/view`: what the model sees and makes of it, for the daemon's own page."""

import asyncio
import zlib
from collections import deque
from collections.abc import Callable
from typing import Any

from starlette.websockets import WebSocket

from gestured.decisions.recognizer import Step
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
        daemon.pipeline.observers.append(self._observe)

    async def serve(self, socket: WebSocket) -> None:
        self._loop = asyncio.get_running_loop()
        async with accepted(socket):
            with self._daemon.hub.subscribe([]) as subscriber:
                self._viewers.add(viewer := Viewer(socket))
                try:
                    stopwatch = self._daemon.pipeline.recognizer.model.stopwatch
                    await first_of(
                        viewer.send(self._setup, stopwatch), viewer.listen(), until_closed(subscriber)
                    )
                finally:
                    self._viewers.remove(viewer)

    def _setup(self) -> dict[str, Any]:
        """A reload can change any of this."""
        recognizer, settings = self._daemon.pipeline.recognizer, self._daemon.settings
        manifest = recognizer.model.manifest
        return {
            "type": "setup",
            **manifest.model_dump(include={"classes", "published", "step_us", "window_us", "crop_size"}),
            "threshold": recognizer.threshold,
            "picture": bool(settings.preview),
            "inject": settings.inject,
            "trials": settings.trials is not None,
        }

    def _observe(self, step: Step) -> None:
        """In the pipeline's thread, which has just rolled this step's plane into second place."""
        if not self._viewers:
            return
        reading = step.reading
        summary = {
            "t_us": step.t_us,
            "presence": round(reading.presence, 3),
            "box": reading.box and [round(value, 1) for value in reading.box],
            "axes": reading.aim and [round(value, 1) for value in reading.aim.axes],
            "scores": [round(score, 3) for score in reading.scores.tolist()],
            "gestures": [gesture.gesture for gesture in step.gestures],
        }
        planes = self._daemon.pipeline.recognizer.surface.planes
        plane = planes[:2][-1].tobytes() if self._daemon.settings.preview else None
        self._loop.call_soon_threadsafe(self._share, summary, plane)

    def _share(self, summary: dict[str, Any], plane: bytes | None) -> None:
        for viewer in self._viewers:
            viewer.offer(summary, plane)
