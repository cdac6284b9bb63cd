"""`/v1/trial`: the page sends a plan to run a trial, or a result's key to discard it."""

import asyncio
import json
import secrets
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from starlette.websockets import WebSocket

from gestured.errors import GesturedError
from gestured.protocol import MESSAGE, CloseCode, StatusMessage, Subscription
from gestured.server.runtime.daemon import Daemon
from gestured.server.runtime.subscriber import Closed, Subscriber
from gestured.server.trials.conversation import DISCONNECTED, Conversation, send_signs_of_life
from gestured.server.trials.files import TrialFiles, delete_trial
from gestured.server.trials.plan import Plan
from gestured.server.trials.result import trial_result
from gestured.server.trials.trial import Trial
from gestured.server.trials.worker import TrialWorker
from gestured.server.web.connection import accepted, first_of, until_gone
from gestured.server.web.guard import refusal
from gestured.server.web.injection import first_problem
from gestured.settings import Settings
from gestured.sources.camera import CameraSource
from gestured.sources.camera.provenance import header_lines, provenance
from gestured.sources.source import Item

REQUEST_TIMEOUT_S = 10.0
CHECK_EVERY_S = 0.25


class Discard(BaseModel):
    discard: str


class Trials:
    """Runs one trial at a time."""

    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon
        self._running = asyncio.Lock()
        self._worker: TrialWorker | None = None
        self._discardable: dict[str, Path] = {}
        daemon.pipeline.item_observers.append(self._observe)

    async def serve(self, socket: WebSocket) -> None:
        async with accepted(socket):
            request = await asyncio.wait_for(socket.receive(), REQUEST_TIMEOUT_S)
            await first_of(self._answer(socket, request.get("text") or ""), send_signs_of_life(socket))
            raise Closed(CloseCode.ENDED, "the trial is over")

    async def _answer(self, socket: WebSocket, request: str) -> None:
        try:
            answer = self._discard(request) or await self._run(socket, request)
        except GesturedError as error:
            answer = {"type": "refusal", "reason": str(error)}
        # Escaped to ASCII, since a folder's name need not be UTF-8.
        await socket.send_text(json.dumps(answer))

    def _discard(self, request: str) -> dict[str, Any] | None:
        """None if the request is for something else."""
        try:
            key = Discard.model_validate_json(request).discard
        except ValidationError:
            return None
        if key not in self._discardable:
            raise GesturedError("the daemon has restarted since this trial. Delete its three files by hand")
        try:
            delete_trial(self._discardable[key])
        except OSError as error:
            raise GesturedError(f"cannot delete {error.filename}: {error.strerror}") from None
        # The name is free again, so a second request must not delete whatever takes it.
        del self._discardable[key]
        return {"type": "discarded"}

    async def _run(self, socket: WebSocket, request: str) -> dict[str, Any]:
        if self._running.locked():
            raise GesturedError("another trial is running. Wait for its end, or stop it")
        settings, conversation = self._daemon.settings, Conversation(socket)
        conditions = self._conditions()
        async with self._running:
            with self._daemon.hub.subscribe(Subscription(gestures=())) as subscriber:
                trial = await asyncio.to_thread(self._begin, request, conversation)
                self._worker = worker = TrialWorker(trial)
                try:
                    await first_of(
                        conversation.prompt(worker),
                        conversation.listen(worker),
                        _heed_source(subscriber, worker),
                        self._heed_daemon(socket, worker, conditions),
                    )
                except Closed:
                    worker.stop("the daemon stopped")
                    raise
                finally:
                    worker.stop(DISCONNECTED)
                    self._worker = None
                    await worker.join()
        return await self._score(socket, trial, settings)

    async def _score(self, socket: WebSocket, trial: Trial, settings: Settings) -> dict[str, Any]:
        await socket.send_json({"type": "scoring"})
        # An unread message would hold up the answers to uvicorn's pings, and it would close the socket.
        reading = asyncio.create_task(until_gone(socket))
        try:
            result = await asyncio.to_thread(trial_result, trial, settings)
        except GesturedError as error:
            raise GesturedError(f"it is saved as {trial.files.path}, but cannot be scored: {error}") from None
        finally:
            reading.cancel()
        if path := trial.files.path:
            self._discardable[key := secrets.token_hex(8)] = path
            result["key"] = key
        return result

    def _begin(self, request: str, conversation: Conversation) -> Trial:
        folder, report = self._daemon.settings.trials, self._daemon.report()
        if folder is None:
            raise GesturedError("trials are off. Start the daemon with --trials FOLDER")
        if report.source not in ("streaming", "standby"):
            raise GesturedError(f"no source is open ({report.detail}). Try again when one is")
        try:
            plan = Plan.model_validate_json(request)
        except ValidationError as error:
            raise GesturedError(first_problem(error).replace("Value error, ", "")) from None
        if not set(plan.gestures) <= set(report.gestures):
            raise GesturedError(f"gestures: choose among {', '.join(report.gestures)}")
        source, manifest = self._daemon.pipeline.source, self._daemon.pipeline.reader.model.manifest
        camera = source.setup if isinstance(source, CameraSource) else None
        try:
            files = TrialFiles(folder, plan.wearer, header_lines(camera, manifest))
        except OSError as error:
            raise GesturedError(
                f"cannot write in {folder}: {error.strerror}. Give --trials a folder that it can write in"
            ) from None
        return Trial(files, plan, manifest.step_us, provenance(camera, manifest), conversation.tell)

    def _observe(self, item: Item) -> None:
        if worker := self._worker:
            worker.take(item)

    async def _heed_daemon(self, socket: WebSocket, worker: TrialWorker, conditions: object) -> None:
        """Stop when the daemon hangs, or a reload changes what the trial began with."""
        daemon = self._daemon
        while self._conditions() == conditions and not refusal(socket, daemon.settings):
            if fault := daemon.why_unhealthy():
                return worker.stop(fault)
            await asyncio.sleep(CHECK_EVERY_S)
        return worker.stop("a reload changed the model, the token or the trials' folder")

    def _conditions(self) -> object:
        return self._daemon.settings.trials, self._daemon.pipeline.reader.model.manifest


async def _heed_source(subscriber: Subscriber, worker: TrialWorker) -> None:
    while True:
        message = MESSAGE.validate_json(await subscriber.next_message())
        if isinstance(message, StatusMessage) and message.source in ("waiting", "ended"):
            worker.stop(message.detail)
            return
