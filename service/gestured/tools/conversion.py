"""Writes any recording as a GenX320's `.raw`, with its labels."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from gestured.errors import GesturedError
from gestured.events import SENSOR_SIDE, Events
from gestured.outputs import check_output, replacing
from gestured.sources.codecs.clock import JUMP_US
from gestured.sources.placement import EventPlacer, Placement
from gestured.sources.raw_writer import RawEncoder
from gestured.sources.recording import Recording
from gestured.sources.video import is_video
from gestured.tools.labels import Label, labels_path, read_labels, write_labels
from gestured.tools.replay import Reader

_MIRRORED = {"swipe_left": "swipe_right", "swipe_right": "swipe_left"}

MAX_START_US = 60_000_000
"""A `.raw` starts at 0. An export's clock that starts later than this, or below 0, is moved there."""

_SHIFT_UNIT_US = 2_000_000
"""A whole number of the model's steps, so that a shift changes no gesture."""


def convert_recording(
    recording: Recording, output: Path, placement: Placement, force: bool = False, read: Reader = iter
) -> list[Path]:
    """Returns the files written. A video must have been opened with `placement`, which moves its frames."""
    if output.suffix.lower() != ".raw":
        raise GesturedError(f"cannot write {output}; end its name in .raw")
    check_output(output, force, [recording.path, labels_path(recording.path)])
    video = is_video(recording.path)
    times = _Times(recording, shift_us=0 if video else _first_shift_us(recording))
    labels = _labels_to_write(recording.path, output, placement.flip, times.shift_us, force)
    chunks: Iterator[Events] = map(times.moved, read(recording))
    if not video and (placement != Placement() or (recording.width, recording.height) != (SENSOR_SIDE,) * 2):
        chunks = map(EventPlacer(placement, recording.width, recording.height).place, chunks)
    encoder = RawEncoder(comments={"converted_from": str(recording.format)}, name=str(recording.path))
    with ExitStack() as drafts:
        if labels is not None:
            write_labels(drafts.enter_context(replacing(labels_path(output))), labels)
        with drafts.enter_context(replacing(output)).open("wb") as file:
            file.write(encoder.header)
            file.writelines(map(encoder.encode, chunks))
            file.write(encoder.encode_time(recording.end_us + times.shift_us))
    return [output] if labels is None else [output, labels_path(output)]


def _first_shift_us(recording: Recording) -> int:
    next(iter(recording), None)
    start_us = recording.start_us
    return 0 if 0 <= start_us <= MAX_START_US else start_us % _SHIFT_UNIT_US - start_us


class _Times:
    """Shifts times. A `.raw`'s clock cannot go back, so what follows a backward jump comes after a pause."""

    def __init__(self, recording: Recording, shift_us: int) -> None:
        self.shift_us, self._recording = shift_us, recording
        self._last_us: int | None = None

    def moved(self, events: Events) -> Events:
        times_us, shifts_us = events["t"], np.array([self.shift_us])
        if self._recording.damage.backward_jumps:
            back_us = -np.diff(times_us, prepend=times_us[0] if self._last_us is None else self._last_us)
            jumps = back_us >= JUMP_US
            if jumps.any() and self._has_labels():
                raise GesturedError(
                    f"{self._recording.path}: its clock jumps back, so a label could mean either of two "
                    "moments; move its labels away to convert it without them"
                )
            shifts_us = shifts_us + (jumps * (back_us // _SHIFT_UNIT_US + 2) * _SHIFT_UNIT_US).cumsum()
        self._last_us, self.shift_us = int(times_us[-1]), int(shifts_us[-1])
        if self.shift_us:
            events = events.copy()
            events["t"] += shifts_us
        return events

    def _has_labels(self) -> bool:
        path = labels_path(self._recording.path)
        return path.exists() and bool(read_labels(path))


def _labels_to_write(file: Path, output: Path, flip: bool, shift_us: int, force: bool) -> list[Label] | None:
    source, target = labels_path(file), labels_path(output)
    if not source.exists():
        if target.exists():
            raise GesturedError(
                f"{target} would be taken for the labels of {output}, but {file} has none; "
                "move it away, or give another name"
            )
        return None
    labels, names = read_labels(source), _MIRRORED if flip else {}
    wanted = [
        Label(
            names.get(each.gesture, each.gesture),
            *(max(t + shift_us, 0) for t in (each.start_us, each.end_us)),
        )
        for each in labels
    ]
    if target.exists() and target.samefile(source):
        if wanted != labels:
            raise GesturedError(
                f"{output} needs other labels than {source}, which it would share; give another name"
            )
        return None
    check_output(target, force, [file])
    return wanted
