"""Finds recordings, and runs a recognizer over one at full speed."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from gestured.decisions.recognizer import Recognizer, Step
from gestured.decisions.trigger import Gesture
from gestured.errors import GesturedError, ModelError
from gestured.events import Events
from gestured.sources.damage import RecordingError
from gestured.sources.recording import Recording
from gestured.sources.video import SUFFIXES as VIDEO_SUFFIXES
from gestured.tools.labels import labels_path

WARM_UP_US = 5_000_000
"""The model starts this long before a time range, so that it enters the range with its memory filled."""

Reader = Callable[[Recording], Iterable[Events]]
"""Iterates over a recording. A command passes one that shows its progress."""


@dataclass(frozen=True)
class TimeRange:
    """A stretch of sensor time, with both its ends."""

    start_us: float = -math.inf
    end_us: float = math.inf

    @classmethod
    def of_seconds(cls, start_s: float | None, end_s: float | None) -> Self:
        start_s = -math.inf if start_s is None else start_s
        end_s = math.inf if end_s is None else end_s
        if not start_s <= end_s:
            raise GesturedError(f"--start {start_s:g} is not before --end {end_s:g}; give both in seconds")
        return cls(round(start_s * 1e6, 0), round(end_s * 1e6, 0))

    def __contains__(self, t_us: int) -> bool:
        return self.start_us <= t_us <= self.end_us


WHOLE = TimeRange()


def find_recordings(paths: Iterable[str]) -> list[str]:
    """Each file as it was given, and in place of each folder the recordings under it."""
    found = []
    for path in paths:
        if not Path(path).is_dir():
            found.append(path)
        elif inside := _recordings_under(Path(path)):
            found.extend(map(str, inside))
        else:
            raise RecordingError(
                f"{path}: no .raw file, .dat file or labelled .csv file in this folder; "
                "give a recording or a folder of them"
            )
    return found


def _recordings_under(folder: Path) -> list[Path]:
    """One file for each take: an export beside its `.raw` would count the same gestures twice."""
    files = sorted(folder.rglob("[!.]*"))
    takes: dict[Path, Path] = {}
    for suffix in (".raw", ".dat", ".csv", *VIDEO_SUFFIXES):
        for file in files:
            if file.suffix.lower() == suffix and _holds_events(file):
                name = file.stem.removesuffix("_cd") if suffix == ".dat" else file.stem
                takes.setdefault(file.parent / name, file)
    return sorted(takes.values())


def _holds_events(file: Path) -> bool:
    if file.suffix.lower() == ".csv":
        return labels_path(file).exists()
    return not file.is_dir() and not file.name.endswith("_trigger.dat")


def check_sensor(recording: Recording, recognizer: Recognizer) -> None:
    try:
        recognizer.check_sensor(recording.width, recording.height)
    except ModelError as error:
        raise ModelError(f"{recording.path}: {error}") from None


def replay_steps(
    recording: Recording,
    recognizer: Recognizer,
    during: TimeRange = WHOLE,
    read: Reader = iter,
) -> Iterator[Step]:
    """The steps that end in a time range. What the recognizer held of another stream is dropped."""
    check_sensor(recording, recognizer)
    recognizer.flush()
    return (step for step in _steps_around(read(recording), recognizer, during) if step.t_us in during)


def _steps_around(chunks: Iterable[Events], recognizer: Recognizer, during: TimeRange) -> Iterator[Step]:
    for events in chunks:
        if during == WHOLE or events["t"].max() >= during.start_us - WARM_UP_US:
            yield from recognizer.steps(events)
        if during != WHOLE and events["t"].min() > during.end_us:
            break
    yield from recognizer.last_steps()


def recognize(recording: Recording, recognizer: Recognizer) -> Iterator[Gesture]:
    """Every gesture in a recording, including a pinch that is still waiting at its end."""
    return (gesture for step in replay_steps(recording, recognizer) for gesture in step.gestures)
