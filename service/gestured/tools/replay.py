"""Finds recordings, and runs a recognizer over one at full speed."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from gestured.errors import ModelError
from gestured.recognition.recognizer import Recognizer
from gestured.recognition.trigger import Gesture
from gestured.sources.damage import RecordingError
from gestured.sources.raw import RawRecording


def find_recordings(paths: Iterable[str]) -> list[str]:
    """Each file as it was given, and in place of each folder the `.raw` files under it."""
    found = []
    for path in paths:
        if not Path(path).is_dir():
            found.append(path)
        elif inside := sorted(Path(path).rglob("[!.]*.[rR][aA][wW]")):
            found.extend(map(str, inside))
        else:
            raise RecordingError(f"{path}: no .raw file in this folder; give a recording or a folder of them")
    return found


def recognize(recording: RawRecording, recognizer: Recognizer) -> Iterator[Gesture]:
    """Every gesture in a recording, including a pinch that is still waiting at its end."""
    try:
        recognizer.check_sensor(recording.width, recording.height)
    except ModelError as error:
        raise ModelError(f"{recording.path}: {error}") from None
    for events in recording:
        yield from recognizer.feed(events)
    yield from recognizer.flush()
