"""`/v1/view`: the daemon's state, and what the model sees and makes of it, for the daemon's own page."""

import asyncio
import json
import zlib
from collections import deque
from contextlib import suppress
from typing import Any

from starlette.websockets import WebSocket

from gestured.decisions.trigger import Gesture
from gestured.protocol import CloseCode
from gestured.recognition.step import HandReading, Step
from gestured.recognition.stopwatch import STAGES
from gestured.server.runtime.daemon import Daemon
from gestured.server.runtime.subscriber import Closed
from gestured.server.web.connection import accepted, first_of
from gestured.server.web.guard import refusal

MAX_VIEWERS = 16
MAX_UNSENT_STEPS = 1024
CHECK_EVERY_S = 0.25
REPEAT_STATE_S = 1.0
"""An unchanged state is sent again this often, so that the page can tell a quiet daemon from a hung one."""

Json = dict[str, Any]


class Viewer:
    """One page. It gets a frame for each "next", so a slow page skips pictures, but never a step's scores.

    It is no subscriber: a paused page follows the daemon's state without keeping the camera awake.
    """

    def __init__(self, socket: WebSocket, daemon: Daemon) -> None:
        self.wants_frames = False
        self._socket, self._daemon = socket, daemon
        self._steps: deque[Json] = deque(maxlen=MAX_UNSENT_STEPS)
        self._picture: bytes | None = None
        self._asked = False
        self._frame_due = asyncio.Event()
        self._state: Json = {}
        self._state_sent_s = 0.0

    def offer(self, step: Json, picture: bytes | None) -> None:
        if self.wants_frames:
            self._steps.append(step)
            self._picture = picture
            if self._asked:
                self._frame_due.set()

    async def listen(self) -> None:
        while (message := await self._socket.receive())["type"] != "websocket.disconnect":
            self.wants_frames = self._asked = message.get("text") == "next"
            if not self._asked:
                self._steps.clear()
            elif self._steps:
                self._frame_due.set()

    async def send(self) -> None:
        while True:
            if refusal(self._socket, self._daemon.settings):
                raise Closed(CloseCode.BAD_SUBSCRIPTION, "a reload changed the token")
            await self._send_state()
            self._frame_due.clear()
            if self._asked and self._steps:
                await self._send_frame()
            with suppress(TimeoutError):
                async with asyncio.timeout(CHECK_EVERY_S):
                    await self._frame_due.wait()

    async def _send_state(self) -> None:
        state, now_s = _state(self._daemon), asyncio.get_running_loop().time()
        if state["source"] != "streaming" or state["classes"] != self._state.get("classes"):
            self._steps.clear()
        if state != self._state or now_s - self._state_sent_s >= REPEAT_STATE_S:
            self._state, self._state_sent_s = state, now_s
            # Escaped to ASCII, since a file's name need not be UTF-8.
            await self._socket.send_text(json.dumps(state))

    async def _send_frame(self) -> None:
        steps, picture, self._asked = list(self._steps), self._picture, False
        self._steps.clear()
        if picture and self._daemon.settings.preview:
            await self._socket.send_bytes(zlib.compress(picture, 1))
        stopwatch = self._daemon.pipeline.reader.model.stopwatch
        stages = dict(zip(STAGES, zip(stopwatch.seconds, stopwatch.runs, strict=True), strict=True))
        await self._socket.send_json({"type": "frame", "steps": steps, "stages": stages})


class View:
    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon
        self._viewers: tuple[Viewer, ...] = ()
        self._gestures: list[str] = []
        daemon.pipeline.observers.append(self._observe)
        daemon.hub.observers.append(self._note)

    async def serve(self, socket: WebSocket) -> None:
        self._loop = asyncio.get_running_loop()
        async with accepted(socket):
            if len(self._viewers) >= MAX_VIEWERS:
                raise Closed(CloseCode.TRY_LATER, f"{MAX_VIEWERS} pages are open already. Close one")
            self._viewers += (viewer := Viewer(socket, self._daemon),)
            try:
                await first_of(viewer.send(), viewer.listen(), self._daemon.hub.until_closed())
            finally:
                self._viewers = tuple(each for each in self._viewers if each is not viewer)

    def _note(self, gesture: Gesture, _unix_ms: int, injected: bool) -> None:
        """The pipeline's thread waits for this, and then shows `_observe` the step that decided it."""
        if not injected:
            self._gestures.append(gesture.gesture)

    def _observe(self, step: Step) -> None:
        """In the pipeline's thread, which has just rolled this step's plane into second place."""
        gestures, self._gestures = self._gestures, []
        if not any(viewer.wants_frames for viewer in self._viewers):
            return
        summary = {
            "t_us": step.t_us,
            "still": step.still,
            "hands": [_summary(hand) for hand in step.hands],
            "gestures": gestures,
        }
        planes = self._daemon.pipeline.reader.surface.planes
        picture = planes[:2][-1].tobytes() if self._daemon.settings.preview else None
        self._loop.call_soon_threadsafe(self._share, summary, picture)

    def _share(self, summary: Json, picture: bytes | None) -> None:
        for viewer in self._viewers:
            viewer.offer(summary, picture)


def _state(daemon: Daemon) -> Json:
    manifest, settings = daemon.pipeline.reader.model.manifest, daemon.settings
    return daemon.report().model_dump(exclude={"clients"}) | {
        "type": "state",
        "classes": manifest.classes,
        "crop_size": manifest.crop_size,
        "medium": daemon.medium,
        "picture": bool(settings.preview),
        "inject": settings.inject,
        "trials": settings.trials is not None,
    }


def _summary(hand: HandReading) -> Json:
    return {
        "track": hand.track,
        "hand": hand.hand,
        "presence": round(float(hand.presence), 3),
        "closed": None if hand.closed is None else round(float(hand.closed), 3),
        "box": [round(float(value), 1) for value in hand.box],
        "axes": [round(float(value), 1) for value in hand.axes],
        "palm_px": round(float(hand.palm_px)),
        "scores": [round(score, 3) for score in hand.scores.tolist()],
    }
