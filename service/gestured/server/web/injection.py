"""`POST /v1/inject`: gestures that no hand made, for testing an app's interface."""

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from gestured.decisions.recognizer import Step
from gestured.decisions.trigger import DOUBLE_PINCH, PINCH, Gesture
from gestured.recognition.step import Hand
from gestured.server.runtime.daemon import Daemon
from gestured.server.runtime.pipeline import unix_ms
from gestured.server.web.own_origin import is_other_page

MAX_BODY_BYTES = 1024


class Injection(BaseModel):
    model_config = ConfigDict(extra="forbid")

    gesture: str
    hand: Hand = "right"
    confidence: float = Field(default=1.0, ge=0, le=1)


class Injector:
    def __init__(self, daemon: Daemon) -> None:
        self._daemon, self._hub = daemon, daemon.hub
        self._t_us = 0
        daemon.pipeline.observers.append(self._keep_time)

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
            injection = Injection.model_validate_json(body)
        except ClientDisconnect:
            return _refusal(400, "the body was cut short")
        except ValidationError as error:
            return _refusal(400, f'{first_problem(error)}. Send JSON such as {{"gesture": "pinch"}}')
        if injection.gesture not in self._hub.gestures:
            known = ", ".join(self._hub.gestures)
            return _refusal(400, f"unknown gesture {injection.gesture[:32]!r}. Use one of {known}")
        return JSONResponse({"ok": True, "subscribers": self._publish(injection)})

    def _publish(self, injection: Injection) -> int:
        def named(name: str) -> Gesture:
            return Gesture(name, injection.confidence, injection.hand, self._t_us)

        paired = [named(injection.gesture)]
        immediate = [named(PINCH)] * 2 if injection.gesture == DOUBLE_PINCH else paired
        return self._hub.publish(paired, immediate, unix_ms(), injected=True)

    def _keep_time(self, step: Step) -> None:
        self._t_us = step.t_us


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    return ": ".join([*map(str, problem["loc"][:1]), problem["msg"]])


def _refusal(status: int, reason: str) -> Response:
    return JSONResponse({"ok": False, "reason": reason}, status)
