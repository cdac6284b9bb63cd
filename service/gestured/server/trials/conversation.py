"""What the daemon and the page say to each other while a trial runs."""

import asyncio
from dataclasses import asdict
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from starlette.websockets import WebSocket

from gestured.server.trials.trial import Cue
from gestured.server.trials.worker import TrialWorker

SHOW_WITHIN_S = 2.0
"""A cue that the page has not confirmed by then ends the trial."""

ALIVE_EVERY_S = 1.0
MAX_SILENCE_S = 5.0

DISCONNECTED = "the page was closed, or its connection dropped"
STOP_REASONS = {
    "stopped": "it was stopped",
    "hidden": "the page was hidden, or the screen locked",
    "left": "the page went to the live view",
    "closed": "the page was closed",
}


class Shown(BaseModel):
    type: Literal["shown"]
    cue: int


class Redo(BaseModel):
    type: Literal["redo"]
    prompt: int


class Stop(BaseModel):
    type: Literal["stop"]
    why: Literal["stopped", "hidden", "left", "closed"]


class Alive(BaseModel):
    type: Literal["alive"]


_REPLY: TypeAdapter[Shown | Redo | Stop | Alive] = TypeAdapter(
    Annotated[Shown | Redo | Stop | Alive, Field(discriminator="type")]
)


class Conversation:
    """`prompt` and `listen` run side by side, and each returns when the trial is to end."""

    def __init__(self, socket: WebSocket) -> None:
        self._socket = socket
        self._loop = asyncio.get_running_loop()
        self._cues: asyncio.Queue[Cue | None] = asyncio.Queue()
        self._newest_cue = 0
        self._deadline = asyncio.timeout(None)

    def tell(self, cue: Cue | None) -> None:
        """From any thread."""
        self._loop.call_soon_threadsafe(self._cues.put_nowait, cue)

    async def prompt(self, trial: TrialWorker) -> None:
        try:
            async with self._deadline:
                while cue := await self._cues.get():
                    self._newest_cue = cue.number
                    self._deadline.reschedule(self._loop.time() + SHOW_WITHIN_S)
                    await self._socket.send_json({"type": "cue", **asdict(cue)})
        except TimeoutError:
            trial.stop("the page did not show a cue in time. Its connection stalled, or it froze")

    async def listen(self, trial: TrialWorker) -> None:
        try:
            trial.stop(await self._until_stopped(trial))
        except TimeoutError:
            trial.stop("the page stopped answering. Its connection stalled, or it froze")
        except ValidationError:
            trial.stop("the page sent a message that this daemon does not know. Reload the page")

    async def _until_stopped(self, trial: TrialWorker) -> str:
        while True:
            message = await asyncio.wait_for(self._socket.receive(), MAX_SILENCE_S)
            if message["type"] == "websocket.disconnect":
                return DISCONNECTED
            match _REPLY.validate_json(message.get("text") or ""):
                case Shown(cue=number):
                    if number == self._newest_cue and not self._deadline.expired():
                        self._deadline.reschedule(None)
                        trial.shown(number)
                case Redo(prompt=index):
                    trial.redo(index)
                case Stop(why=why):
                    return STOP_REASONS[why]


async def send_signs_of_life(socket: WebSocket) -> None:
    """The page answers each, so that both ends notice a stall during a long cue."""
    while True:
        await socket.send_json({"type": "alive"})
        await asyncio.sleep(ALIVE_EVERY_S)
