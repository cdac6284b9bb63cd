"""`/v1/trial`: the page sends a plan, is sent cues and then the score, and may send anything to stop."""

import asyncio
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from pydantic import ValidationError
from starlette.websockets import WebSocket

from gestured.decisions.recognizer import Recognizer
from gestured.errors import GesturedError
from gestured.protocol import MESSAGE, CloseCode, StatusMessage, Subscription
from gestured.server.runtime.daemon import Daemon
from gestured.server.runtime.hub import Closed, Subscriber
from gestured.server.runtime.reload import load_reader
from gestured.server.trials.trial import Cue, Plan, Trial
from gestured.server.web.connection import accepted, first_of, heard_from
from gestured.server.web.injection import first_problem
from gestured.sources.raw import RawRecording
from gestured.sources.source import Item
from gestured.tools.replay import recognize
from gestured.tools.scoring import Counts, score_recording

PLAN_TIMEOUT_S = 10.0


class Trials:
    """Runs one trial at a time."""

    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon
        self._trial: Trial | None = None
        daemon.pipeline.item_observers.append(self._observe)

    async def serve(self, socket: WebSocket) -> None:
        async with accepted(socket):
            with self._daemon.hub.subscribe(Subscription(gestures=())) as subscriber:
                plan = await asyncio.wait_for(socket.receive(), PLAN_TIMEOUT_S)
                try:
                    await socket.send_json(await self._run(socket, subscriber, plan.get("text") or ""))
                except GesturedError as error:
                    await socket.send_json({"type": "refusal", "reason": str(error)})
            raise Closed(CloseCode.ENDED, "the trial is over")

    async def _run(self, socket: WebSocket, subscriber: Subscriber, plan: str) -> dict[str, Any]:
        cues: asyncio.Queue[Cue | None] = asyncio.Queue()
        loop = asyncio.get_running_loop()
        self._trial = trial = self._begin(plan, lambda cue: loop.call_soon_threadsafe(cues.put_nowait, cue))
        try:
            await first_of(_prompt(socket, cues), _heed_page(socket, trial), _heed_source(subscriber, trial))
        finally:
            trial.stop("the daemon stopped")
            self._trial = None
        await socket.send_json({"type": "scoring"})
        return await asyncio.to_thread(self._result, trial)

    def _begin(self, text: str, tell: Callable[[Cue | None], Any]) -> Trial:
        folder, hub = self._daemon.settings.trials, self._daemon.hub
        if folder is None:
            raise GesturedError("trials are off. Start the daemon with --trials FOLDER")
        if self._trial:
            raise GesturedError("another trial is running. Wait for its end, or stop it")
        if hub.status.source not in ("streaming", "standby"):
            raise GesturedError(f"no source is open ({hub.status.detail}). Try again when one is")
        try:
            plan = Plan.model_validate_json(text)
        except ValidationError as error:
            raise GesturedError(first_problem(error)) from None
        if not set(plan.gestures) <= set(hub.dispatcher.manifest.published):
            raise GesturedError(f"gestures: choose among {', '.join(hub.dispatcher.manifest.published)}")
        try:
            return Trial(folder, plan, self._daemon.pipeline.reader.model.manifest.step_us, tell)
        except OSError as error:
            raise GesturedError(
                f"cannot write in {folder}: {error.strerror}. Give --trials a folder that it can write in"
            ) from None

    def _observe(self, item: Item) -> None:
        if trial := self._trial:
            trial.take(item)

    def _result(self, trial: Trial) -> dict[str, Any]:
        """The saved file is replayed, so that these are the figures that `gestured score` gives."""
        recording = RawRecording(trial.path)
        settings = self._daemon.settings
        model = load_reader(settings).model
        recognizer = Recognizer(model, threshold=settings.threshold, pairing_ms=settings.pairing_ms)
        gestures = list(recognize(recording, recognizer))
        score = score_recording(gestures, trial.labels, recording.end_us)
        return {
            "type": "result",
            "file": str(trial.path),
            "done": len(trial.labels),
            "total": len(trial.prompts),
            "interruption": trial.interruption,
            "gestures": {name: _figures(counts) for name, counts in score.gestures.items()},
            "macro_f1": score.macro_f1,
        }


def _figures(counts: Counts) -> dict[str, float]:
    return asdict(counts) | {"precision": counts.precision, "recall": counts.recall, "f1": counts.f1}


async def _prompt(socket: WebSocket, cues: asyncio.Queue[Cue | None]) -> None:
    while cue := await cues.get():
        await socket.send_json({"type": "cue", **asdict(cue)})


async def _heed_page(socket: WebSocket, trial: Trial) -> None:
    trial.stop("it was stopped" if await heard_from(socket) else "the page was closed")


async def _heed_source(subscriber: Subscriber, trial: Trial) -> None:
    while True:
        message = MESSAGE.validate_json(await subscriber.next_message())
        if isinstance(message, StatusMessage) and message.source in ("waiting", "ended"):
            trial.stop(message.detail)
            return
