"""The messages of the WebSocket protocol, one JSON object each."""

from enum import IntEnum
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

if TYPE_CHECKING:
    from gestured.decisions.trigger import Gesture

SourceState = Literal["waiting", "streaming", "standby", "ended"]


class CloseCode(IntEnum):
    ENDED = 1000
    BAD_SUBSCRIPTION = 1008
    FAILED = 1011
    STOPPING = 1012
    TRY_LATER = 1013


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


class GestureMessage(BaseMessage):
    """One physical gesture. The daemon sets `unix_ms`, and `gestured replay` sets `file`."""

    type: Literal["gesture"] = "gesture"
    seq: int = Field(description="Counts a connection's gestures from 1")
    gesture: str = Field(description="One of the names in `hello`")
    confidence: float = Field(description="The model's score, from the threshold to 1")
    hand: str = Field(description="`left` or `right`")
    t_us: int = Field(description="Sensor time of the decision, from the stream's first time word")
    unix_ms: int | None = Field(default=None, description="The host's clock at the decision")
    file: str | None = Field(default=None, description="The recording's path, as given")
    injected: bool | None = Field(default=None, description="True if no hand made it, and otherwise absent")

    @classmethod
    def of(
        cls,
        gesture: "Gesture",
        seq: int,
        *,
        unix_ms: int | None = None,
        file: str | None = None,
        injected: bool = False,
    ) -> Self:
        return cls(
            seq=seq,
            gesture=gesture.gesture,
            confidence=gesture.confidence,
            hand=gesture.hand,
            t_us=gesture.t_us,
            unix_ms=unix_ms,
            file=file,
            injected=injected or None,
        )


class StatusMessage(BaseMessage):
    """The source of events changed state."""

    type: Literal["status"] = "status"
    source: SourceState
    detail: str


Message = Annotated[HelloMessage | GestureMessage | StatusMessage, Field(discriminator="type")]

MESSAGE: TypeAdapter[Message] = TypeAdapter(Message)
"""Parses any message (`validate_json`) and describes them all (`json_schema`)."""


def json_schema() -> dict[str, Any]:
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, "title": "A message of gestured's protocol 1", **MESSAGE.json_schema()}
