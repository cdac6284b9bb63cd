"""`POST /v1/inject`: what no hand did, for testing an app's interface."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from gestured.decisions.trigger import PINCH
from gestured.errors import GesturedError
from gestured.protocol import LONGEST_HOLD_S, Phase
from gestured.recognition.step import Hand
from gestured.server.runtime.daemon import Daemon
from gestured.server.runtime.injector import Injector
from gestured.server.runtime.subscriber import Closed
from gestured.server.web.connection import first_of
from gestured.server.web.own_origin import is_other_page

MAX_BODY_BYTES = 1024
MAX_DRAG_PALMS = 100


class Injection(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    gesture: str | None = None
    phase: Phase | None = None
    present: bool | None = None
    hand: Hand = "right"
    confidence: float = Field(default=1.0, ge=0, le=1)
    hold_s: float | None = Field(default=None, ge=0, lt=LONGEST_HOLD_S)
    dx: float | None = Field(default=None, ge=-MAX_DRAG_PALMS, le=MAX_DRAG_PALMS)
    dy: float | None = Field(default=None, ge=-MAX_DRAG_PALMS, le=MAX_DRAG_PALMS)

    @model_validator(mode="after")
    def _ask_for_one_thing(self) -> Self:
        if sum(each is not None for each in (self.gesture, self.phase, self.present)) != 1:
            raise ValueError("give one of gesture, phase and present")
        if self.hold_s is not None and self.gesture != PINCH:
            raise ValueError("hold_s is for the gesture pinch")
        if (self.dx or self.dy) and self.hold_s is None and self.phase in (None, "down"):
            raise ValueError("dx and dy need hold_s, or a phase after down")
        return self


class Injections:
    def __init__(self, daemon: Daemon) -> None:
        self._daemon, self._injector = daemon, Injector(daemon)

    async def answer(self, request: Request) -> Response:
        if not self._daemon.settings.inject:
            return _refusal(403, "injection is off. Use `gestured demo`, or `gestured serve --inject`")
        if is_other_page(request.headers):
            return _refusal(403, "a page from another origin cannot inject. Post from your test's process")
        body = b""
        try:
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    return _refusal(413, f"the body is over the limit of {MAX_BODY_BYTES} bytes. Shorten it")
            return JSONResponse(
                {"ok": True, "subscribers": await self._play(Injection.model_validate_json(body))}
            )
        except ClientDisconnect:
            return _refusal(400, "the body was cut short")
        except ValidationError as error:
            return _refusal(400, f'{first_problem(error)}. Send JSON such as {{"gesture": "pinch"}}')
        except GesturedError as error:
            return _refusal(400, str(error))
        except Closed as closed:
            return _refusal(503, closed.reason)

    async def _play(self, asked: Injection) -> int:
        injector, hand, known = self._injector, asked.hand, self._daemon.hub.dispatcher.manifest.published
        if asked.present is not None:
            return injector.show_hand(hand, asked.present)
        if (name := PINCH if asked.gesture is None else asked.gesture) not in known:
            raise GesturedError(f"unknown gesture {name[:32]!r}. Use one of {', '.join(known)}")
        if asked.phase == "down":
            return injector.press(hand, asked.confidence)
        if asked.phase:
            return injector.follow(hand, asked.phase, asked.dx, asked.dy)
        if asked.hold_s is None:
            return injector.gesture(name, hand, asked.confidence)
        hold = injector.hold(hand, asked.confidence, asked.hold_s, asked.dx or 0.0, asked.dy or 0.0)
        return await first_of(hold, self._daemon.hub.until_closed())


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    return ": ".join([*map(str, problem["loc"][:1]), problem["msg"].removeprefix("Value error, ")])


def _refusal(status: int, reason: str) -> Response:
    return JSONResponse({"ok": False, "reason": reason}, status)
