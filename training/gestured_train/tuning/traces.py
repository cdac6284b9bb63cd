"""What stages 4 and 5 were given for each hand that a model followed in some recordings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from gestured.recognition.models.bundle import Bundle
from gestured.recognition.models.model import Model
from gestured.recognition.reader import HandReader
from gestured.recognition.step import Step
from gestured.recognition.tracking.counts import CHANNELS
from gestured_train.designs.tracked.head import MOTION_INPUTS
from gestured_train.simulation.geometry import Array
from gestured_train.tuning.clips import Clip
from gestured_train.tuning.windows import Window, place_labels


@dataclass(frozen=True)
class Traces:
    """Arrays have a row for each step of each track, with a track's steps together and in order."""

    crops: Array
    """Mapped from a file, in the order in which they were read: `steps["crop"]` finds them."""
    steps: Array
    windows: list[Window]
    unsure: Array
    """Steps at which a gesture may be right, though no window says so."""


def step_dtype(classes: int) -> np.dtype[Any]:
    whole = [(name, np.int64) for name in ("track", "t_us", "crop")]
    return np.dtype([*whole, ("motion", np.float32, MOTION_INPUTS), ("scores", np.float32, classes)])


def trace(clips: Sequence[Clip], bundle: Bundle, file: Path) -> Traces:
    """The crops go into `file`, since an hour of them is most of a gigabyte."""
    manifest, model = bundle.manifest, Model(bundle, "cpu")
    parts, windows, unsure, stored, tracks = [], [], [], 0, 0
    with file.open("wb") as crops:
        for clip in tqdm(clips, "reading"):
            rows, moving_us, numbers = list[tuple[object, ...]](), list[int](), dict[int, int]()
            for step in _steps(clip, HandReader(model)):
                moving_us += [] if step.still else [step.t_us]
                for hand in step.hands:
                    motion = hand.motion
                    assert motion is not None
                    if motion[-1] or hand.track not in numbers:
                        numbers[hand.track], tracks = tracks, tracks + 1
                    rows.append((numbers[hand.track], step.t_us, stored + len(rows), motion, hand.scores))
                    crops.write(hand.crop.tobytes())
            steps = np.array(rows, step_dtype(len(manifest.classes)))
            steps = steps[steps["track"].argsort(kind="stable")]
            placed, doubtful = place_labels(clip.labels, steps, np.array(moving_us), manifest.classes)
            windows += [each._replace(first=stored + each.first, end=stored + each.end) for each in placed]
            parts.append(steps)
            unsure.append(doubtful)
            stored += len(steps)
    shape = (stored, manifest.crop_size, manifest.crop_size, CHANNELS)
    mapped = np.memmap(file, np.uint8, "r", shape=shape) if stored else np.zeros(shape, np.uint8)
    return Traces(mapped, np.concatenate(parts), windows, np.concatenate(unsure))


def _steps(clip: Clip, reader: HandReader) -> Iterator[Step]:
    for events in clip.events():
        yield from reader.steps(events)
    yield from reader.last_steps()
