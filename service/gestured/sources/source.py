"""What the daemon needs from a source of events, be it a recording or a camera."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Protocol

from gestured.events import Events


@dataclass(frozen=True, slots=True)
class Opened:
    """A stream begins, and the one before it is over."""

    width: int
    height: int
    detail: str


@dataclass(frozen=True, slots=True)
class Reached:
    """Sensor time has come to `t_us`, even if the scene is still."""

    t_us: int


Item = Opened | Reached | Events


class Clock(Protocol):
    def now(self) -> float:
        """Monotonic seconds."""

    def sleep(self, seconds: float) -> None:
        """Wait without looking stuck. Raises when the daemon stops, which unwinds the source."""


class Source(Protocol):
    def stream(self, clock: Clock) -> Generator[Item, None, None]:
        """Yield `Opened`, then events as they happen. Wait only through `clock`."""
