"""What the daemon needs from a source of events, be it a recording or a camera."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Protocol

from gestured.events import Events


@dataclass(frozen=True, slots=True)
class Opened:
    """A stream begins, and the one before it is over. `again` marks a camera that had been lost."""

    width: int
    height: int
    detail: str
    again: bool = False


@dataclass(frozen=True, slots=True)
class Waiting:
    """There is no stream, for this reason. It is repeated at each try."""

    detail: str


@dataclass(frozen=True, slots=True)
class Standby:
    """The stream is stopped until someone listens. It is repeated now and then."""

    detail: str


@dataclass(frozen=True, slots=True)
class Reached:
    """Sensor time has come to `t_us`, even if the scene is still."""

    t_us: int


@dataclass(frozen=True, slots=True)
class Interrupted:
    """What comes from `t_us` on does not follow from what came before. `dropped_us` was too old to use."""

    t_us: int
    dropped_us: int = 0


@dataclass(frozen=True, slots=True)
class Tally:
    """Of the latest read: the events that were not passed on, and how long the oldest had waited."""

    ignored_events: int
    lag_s: float


Item = Opened | Waiting | Standby | Reached | Interrupted | Tally | Events


class Clock(Protocol):
    def now(self) -> float:
        """Monotonic seconds."""

    def sleep(self, seconds: float) -> None:
        """Wait without looking stuck. Raises when the daemon stops, which unwinds the source."""


class Audience(Protocol):
    def present(self, within_s: float = 0.0) -> bool:
        """Whether anyone listens, or begins to within this time."""


class Source(Protocol):
    def stream(self, clock: Clock) -> Generator[Item]:
        """Yield `Opened`, then events as they happen. Wait only through `clock`."""
