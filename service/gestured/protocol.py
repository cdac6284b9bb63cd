"""The WebSocket protocol: what a client may ask for, and the messages that it gets, one JSON object each."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    field_validator,
)

SourceState = Literal["waiting", "streaming", "standby", "ended"]
Phase = Literal["down", "move", "up", "cancel"]
HandChoice = Literal["left", "right", "both"]

DEFAULT_PAIRING_MS, MAX_PAIRING_MS = 480, 2000
DEFAULT_AWAKE_S, MAX_AWAKE_S = 8.0, 86_400
LONGEST_HOLD_S = 30


class CloseCode(IntEnum):
    ENDED = 1000
    BAD_SUBSCRIPTION = 1008
    FAILED = 1011
    STOPPING = 1012
    TRY_LATER = 1013


class Subscription(BaseModel):
    """The parameters of `/v1/gestures`. `None` leaves the choice to the daemon."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    gestures: tuple[str, ...] | None = None
    threshold: float | None = Field(default=None, gt=0, le=1)
    pairing_ms: int | None = Field(default=None, ge=0, le=MAX_PAIRING_MS)
    hand: HandChoice | None = None
    wake: str | None = None
    awake_s: float | None = Field(default=None, gt=0, le=MAX_AWAKE_S)
    events: tuple[Literal["pinch", "hand"], ...] = ()
    exclusive: bool = False

    @field_validator("gestures", "events", mode="before")
    @classmethod
    def _split_at_commas(cls, value: object) -> object:
        return [name.strip() for name in value.split(",")] if isinstance(value, str) else value

    @classmethod
    def parse(cls, parameters: Mapping[str, object]) -> Self:
        """Raises a `ValueError` that names the parameter, short enough to be a close reason."""
        for name in parameters:
            if name not in cls.model_fields:
                raise ValueError(f"unknown parameter {name[:16]!r}: use {', '.join(cls.model_fields)}")
        try:
            parsed = cls.model_validate({name: each for name, each in parameters.items() if each is not None})
        except ValidationError as error:
            fault = error.errors()[0]
            shown = str(fault["input"])[:20]
            raise ValueError(f"{fault['loc'][0]} cannot be {shown!r}: {fault['msg']}") from None
        if parsed.awake_s is not None and parsed.wake is None:
            raise ValueError("awake_s has no effect without wake: name a gesture to wake on")
        return parsed


def _printable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


Text = Annotated[str, BeforeValidator(lambda value: _printable(value) if isinstance(value, str) else value)]
"""May quote a file's name. Bytes of it that are not UTF-8, which JSON cannot hold, become escapes."""


def _require_type(schema: dict[str, Any]) -> None:
    schema["required"].insert(0, "type")


class BaseMessage(BaseModel):
    model_config = ConfigDict(frozen=True, json_schema_extra=_require_type)

    def to_json(self) -> str:
        return self.model_dump_json(exclude_none=True)


class HelloMessage(BaseMessage):
    """The first message of a connection. `gestures` are those that it will receive."""

    type: Literal["hello"] = "hello"
    protocol: int = 1
    version: str
    model: str
    gestures: tuple[str, ...]
    source: SourceState


SensorTime = Annotated[
    int, Field(description="Sensor time of the decision, from the stream's first time word")
]
HandName = Annotated[str, Field(description="`left` or `right`")]
File = Annotated[Text | None, Field(description="From `gestured replay`: the recording's path, as given")]
Injected = Annotated[bool | None, Field(description="True if no hand did this, and otherwise absent")]


class GestureMessage(BaseMessage):
    """One physical gesture."""

    type: Literal["gesture"] = "gesture"
    seq: int = Field(description="Counts a connection's gestures from 1")
    gesture: str = Field(description="One of the names in `hello`")
    confidence: float = Field(description="The model's score, from the threshold to 1")
    hand: HandName
    t_us: SensorTime
    unix_ms: int | None = Field(default=None, description="From the daemon: the host's clock at the decision")
    file: File = None
    injected: Injected = None


class PinchMessage(BaseMessage):
    """With `events=pinch`: `down` at once, `move` while it is held, and then exactly one `up` or `cancel`."""

    type: Literal["pinch"] = "pinch"
    phase: Phase
    hand: HandName
    dx: float = Field(description="Rightward from where the pinch went down, in palm lengths")
    dy: float = Field(description="Away from the body, likewise")
    t_us: SensorTime
    file: File = None
    injected: Injected = None


class HandMessage(BaseMessage):
    """With `events=hand`: a hand came into view, or left it."""

    type: Literal["hand"] = "hand"
    hand: HandName
    present: bool
    t_us: SensorTime
    file: File = None
    injected: Injected = None


class WakeMessage(BaseMessage):
    """With `wake=GESTURE`: this connection woke, or went back to sleep."""

    type: Literal["wake"] = "wake"
    awake: bool
    t_us: SensorTime
    file: File = None
    injected: Injected = None


class StatusMessage(BaseMessage):
    """The source of events changed state."""

    type: Literal["status"] = "status"
    source: SourceState
    detail: Text


Message = Annotated[
    HelloMessage | GestureMessage | PinchMessage | HandMessage | WakeMessage | StatusMessage,
    Field(discriminator="type"),
]

MESSAGE: TypeAdapter[Message] = TypeAdapter(Message)
"""Parses any message (`validate_json`) and describes them all (`json_schema`)."""


def json_schema() -> dict[str, Any]:
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, "title": "A message of gestured's protocol 1", **MESSAGE.json_schema()}
