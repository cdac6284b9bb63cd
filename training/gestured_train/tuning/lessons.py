"""What stage 5 can learn from a clip: the features that its own tracker gives, and the steps' targets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from gestured.recognition.bundle import Manifest
from gestured.recognition.recognizer import Recognizer, Step
from gestured.recognition.trigger import DOUBLE_PINCH, PINCH
from gestured.tools.labels import Label
from gestured_train.learning.traces import Traces, maybe_flipped
from gestured_train.simulation.geometry import Array
from gestured_train.tuning.clips import Clip

STEP_DTYPE = np.dtype([("t_us", "i8"), ("presence", "f4"), ("left", "?")])

EARLY_US, LATE_US = 320_000, 240_000
"""A stroke is looked for from this long into its label, or the last fifth of a shorter one, until this long
after its end."""

EDGE_US = 240_000
"""A step this near a stroke's own may be the gesture or not."""

FIRST_CLOSURE_US = 640_000
"""Up to this long before a double pinch's second closure, a step may be a pinch."""

MIN_PRESENCE = 0.5
"""A stroke is learnt only from a crop that is likelier than not to hold a hand."""


@dataclass(frozen=True)
class Lesson:
    """`traces.truth` has rows of `STEP_DTYPE`, since nothing more is known of a step."""

    traces: Traces
    labels: list[Label]


def trace_clip(clip: Clip, recognizer: Recognizer, flipped: bool) -> Lesson:
    """`recognizer` must pass stage 4's features through. `flipped` shows it the clip in a mirror."""
    features, seen = [], []
    rows: list[tuple[int, float, bool]] = []
    for step in _steps(clip, recognizer, flipped):
        if step.t_us in clip.during:
            rows.append((step.t_us, step.reading.presence, step.reading.hand == "left"))
            features.append(recognizer.stages.vector.astype(np.uint8))
            seen.append(step.reading.aim is not None)
    table = np.array(features, np.uint8).reshape(-1, recognizer.model.embedding_size)
    mirrors = recognizer.model.manifest.mirrors if flipped else {}
    labels = [replace(label, gesture=mirrors.get(label.gesture, label.gesture)) for label in clip.labels]
    return Lesson(Traces(table, np.array(seen, bool), np.array(rows, STEP_DTYPE)), labels)


def align(lesson: Lesson, scores: Array, manifest: Manifest) -> tuple[Array, int]:
    """The classes that are right at each step, and how many labels had no hand to be learnt from.

    A label may span a whole prompt, so its stroke is put at the step where `scores` favour it most. The
    unpublished classes are never labelled, so any of them is right wherever no gesture is due.
    """
    classes, steps = manifest.classes, lesson.traces.truth
    t_us = steps["t_us"]
    allowed = np.tile([name not in manifest.published for name in classes], (len(steps), 1))
    free = lesson.traces.seen & (steps["presence"] >= MIN_PRESENCE)
    strokes: dict[int, int] = {}
    for label in sorted(lesson.labels, key=lambda label: label.end_us):
        column = classes.index(label.gesture)
        during = (t_us > label.start_us) & (t_us <= label.end_us + LATE_US)
        near, earliest_us = during, label.start_us + min(EARLY_US, 0.8 * (label.end_us - label.start_us))
        if len(candidates := np.flatnonzero(during & free & (t_us >= earliest_us))):
            row = int(candidates[scores[candidates, column].argmax()])
            strokes[row] = column
            near = np.abs(t_us - t_us[row]) <= EDGE_US
            free &= np.abs(t_us - t_us[row]) > manifest.step_us
            during = (t_us < t_us[row]) & (t_us >= t_us[row] - FIRST_CLOSURE_US)
        allowed[near, column] = True
        if label.gesture == DOUBLE_PINCH and PINCH in classes:
            allowed[during | near, classes.index(PINCH)] = True
    for row, column in strokes.items():
        allowed[row] = np.arange(len(classes)) == column
    return allowed, len(lesson.labels) - len(strokes)


def _steps(clip: Clip, recognizer: Recognizer, flipped: bool) -> Iterator[Step]:
    for events in maybe_flipped(clip.recording, flipped):
        yield from recognizer.steps(events)
    yield from recognizer.last_steps()
