"""What the blocking and the async client share: where to connect, how to read, and when to try again."""

import logging
from collections.abc import Sequence
from typing import Any, Literal, TypedDict
from urllib.parse import urlencode

from pydantic import ValidationError
from websockets.exceptions import ConnectionClosed, InvalidStatus

from gestured.client.address import Address, ClientError
from gestured.protocol import MESSAGE, CloseCode, HandChoice, HandMessage, Message, PinchMessage, WakeMessage

FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.25, 4.0

log = logging.getLogger("gestured.client")

_ENDINGS: dict[str, dict[str, object]] = {
    "pinch": {"phase": "cancel"},
    "hand": {"present": False},
    "wake": {"awake": False},
}


class Parameters(TypedDict, total=False):
    """Of `/v1/gestures`. Each outranks the same one in the URL."""

    threshold: float | None
    pairing_ms: int | None
    hand: HandChoice | None
    wake: str | None
    awake_s: float | None
    events: str | Sequence[Literal["pinch", "hand"]]
    exclusive: bool


class Link:
    def __init__(self, names: Sequence[str], url: str, token: str | None, parameters: Parameters) -> None:
        address = Address(url, token)
        spelled = {name: _spell(value) for name, value in {"gestures": names, **parameters}.items()}
        given = {name: value for name, value in spelled.items() if value}
        query = urlencode([*(each for each in address.query if each[0] not in given), *given.items()])
        self.url = address.of("ws", f"/v1/gestures?{query}".removesuffix("?"))
        # A proxy named in the environment cannot reach this machine's daemon, and must not see the token.
        self.options: dict[str, Any] = {"additional_headers": address.headers, "proxy": None}
        self._pause_s = 0.0
        self._last_us = 0
        self._lasting: dict[tuple[str, str], Message] = {}

    def read(self, text: str | bytes) -> Message | None:
        """`None` for a message of a type that a later daemon has added."""
        self._pause_s = 0.0
        try:
            message = MESSAGE.validate_json(text)
        except ValidationError as error:
            if error.errors()[0]["type"] == "union_tag_invalid":
                return None
            raise ClientError(f"{self.url} does not speak protocol 1. Check the address") from error
        self._last_us = getattr(message, "t_us", self._last_us)
        key = message.type, getattr(message, "hand", "")
        match message:
            case PinchMessage(phase="down" | "move") | HandMessage(present=True) | WakeMessage(awake=True):
                self._lasting[key] = message
            case _:
                self._lasting.pop(key, None)
        return message

    def endings(self) -> list[Message]:
        """What a lost connection leaves unsaid: presses are cancelled, hands are gone, and it is asleep."""
        lasting, self._lasting = self._lasting.values(), {}
        return [
            message.model_copy(update={**ending, "t_us": self._last_us})
            for kind, ending in _ENDINGS.items()
            for message in lasting
            if message.type == kind
        ]

    def pause_after(self, error: Exception) -> float | None:
        """How long to wait before the next try, or `None` if the recording is over."""
        if isinstance(error, InvalidStatus) and error.response.status_code < 500:
            reason = bytes(error.response.body).decode(errors="replace").strip()[:200]
            raise ClientError(f"{self.url} answered {error.response.status_code}. {reason}") from None
        if isinstance(error, ConnectionClosed) and (close := error.rcvd):
            if close.code == CloseCode.ENDED:
                return None
            if close.code == CloseCode.BAD_SUBSCRIPTION:
                raise ClientError(close.reason) from None
        if not self._pause_s:
            log.warning("waiting for gestured at %s: %s", self.url, error)
        self._pause_s = min(2 * self._pause_s, LONGEST_PAUSE_S) or FIRST_PAUSE_S
        return self._pause_s


def _spell(value: object) -> str:
    if isinstance(value, list | tuple | set | frozenset):
        return ",".join(value)
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)
