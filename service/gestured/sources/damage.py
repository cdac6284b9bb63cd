"""What can be wrong with a recording: faults that stop a read, and damage that is read past."""

from dataclasses import asdict, dataclass

from gestured.errors import GesturedError


class RecordingError(GesturedError):
    """A recording cannot be read or written."""


@dataclass
class Damage:
    """Counts of what a read left out or found amiss. False when there is nothing to report."""

    trailing_bytes: int = 0
    unplaced_words: int = 0
    outside_events: int = 0
    backward_jumps: int = 0
    missing_bytes: int = 0
    bad_frames: int = 0

    def __bool__(self) -> bool:
        return any(asdict(self).values())

    def __str__(self) -> str:
        found = [f"{_MEANINGS[name]}: {count:,}" for name, count in asdict(self).items() if count]
        return "; ".join(found) or "none"


_MEANINGS = {
    "trailing_bytes": "cut short inside a word or row, bytes dropped",
    "unplaced_words": "pixel words dropped before the first time or address word",
    "outside_events": "events dropped outside the sensor",
    "backward_jumps": "backward jumps of the clock",
    "missing_bytes": "cut short, bytes missing from the end",
    "bad_frames": "frames that could not be decoded",
}
