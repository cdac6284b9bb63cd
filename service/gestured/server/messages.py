"""The messages of the WebSocket protocol, one JSON object each."""

from dataclasses import asdict
from enum import IntEnum
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

if TYPE_CHECKING:
    from gestured.recognition.trigger import Gesture

SourceState = Literal["waiting", "streaming", "standby", "ended"]


class CloseCode(IntEnum):
    ENDED = 1000
    BAD_SUBSCRIPTION = 1008
    FAILED = 1011
    STOPPING = 1012
    TRY_LATER = 1013


class BaseMessage(BaseModel):
    model_config = ConfigDict(frozen=True)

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


class GestureMessage(BaseMessage):
    """One physical gesture. The daemon sets `unix_ms`, and `gestured replay` sets `file`."""

    type: Literal["gesture"] = "gesture"
    seq: int
    gesture: str
    confidence: float
    hand: str
    t_us: int
    unix_ms: int | None = None
    file: str | None = None

    @classmethod
    def of(cls, gesture: "Gesture", seq: int, *, unix_ms: int | None = None, file: str | None = None) -> Self:
        return cls(seq=seq, unix_ms=unix_ms, file=file, **asdict(gesture))


class StatusMessage(BaseMessage):
    """The source of events changed state."""

    type: Literal["status"] = "status"
    source: SourceState
    detail: str


Message = Annotated[HelloMessage | GestureMessage | StatusMessage, Field(discriminator="type")]

MESSAGE: TypeAdapter[Message] = TypeAdapter(Message)
"""Parses any message (`validate_json`) and describes them all (`json_schema`)."""
