"""Writes any recording as a GenX320's `.raw`, with its labels."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from gestured.errors import GesturedError
from gestured.events import SENSOR_SIDE
from gestured.outputs import check_output, replacing
from gestured.sources.placement import EventPlacer, Placement
from gestured.sources.raw_writer import RawWriter
from gestured.sources.recording import Recording
from gestured.sources.video import is_video
from gestured.tools.labels import Label, labels_path, read_labels, write_labels
from gestured.tools.replay import Reader

_MIRRORED = {"swipe_left": "swipe_right", "swipe_right": "swipe_left"}


def convert_recording(
    recording: Recording, output: Path, placement: Placement, force: bool = False, read: Reader = iter
) -> list[Path]:
    """Returns the files written. A video must have been opened with `placement`, which moves its frames."""
    if output.suffix.lower() != ".raw":
        raise GesturedError(f"cannot write {output}; end its name in .raw")
    check_output(output, force, [recording.path, labels_path(recording.path)])
    labels = _labels_to_write(recording.path, output, placement.flip, force)
    events = read(recording)
    as_recorded = placement == Placement() and recording.width == recording.height == SENSOR_SIDE
    if not (is_video(recording.path) or as_recorded):
        events = map(EventPlacer(placement, recording.width, recording.height).place, events)
    with ExitStack() as drafts:
        if labels is not None:
            write_labels(drafts.enter_context(replacing(labels_path(output))), labels)
        draft = drafts.enter_context(replacing(output))
        with RawWriter(draft, comments={"converted_from": str(recording.format)}) as writer:
            for chunk in events:
                writer.write(chunk)
    return [output] if labels is None else [output, labels_path(output)]


def _labels_to_write(file: Path, output: Path, flip: bool, force: bool) -> list[Label] | None:
    source, target = labels_path(file), labels_path(output)
    if not source.exists():
        if target.exists():
            raise GesturedError(
                f"{target} would be taken for the labels of {output}, but {file} has none; "
                "move it away, or give another name"
            )
        return None
    labels = read_labels(source)
    wanted = [replace(each, gesture=_MIRRORED.get(each.gesture, each.gesture)) for each in labels]
    wanted = wanted if flip else labels
    if target.exists() and target.samefile(source):
        if wanted == labels:
            return None
        raise GesturedError(f"{output} would share {source}, whose swipes --flip swaps; give another name")
    check_output(target, force, [file])
    return wanted
