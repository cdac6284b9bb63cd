"""What stage 5 can learn from a clip: the features that its own tracker gives, and the steps' targets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gestured.decisions.recognizer import Recognizer
from gestured.decisions.trigger import DOUBLE_PINCH, PINCH
from gestured.recognition.models.bundle import Manifest
from gestured.tools.labels import Label
from gestured_train.learning.traces import Traces, follow
from gestured_train.simulation.geometry import Array
from gestured_train.tuning.clips import Clip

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


def trace_clip(clip: Clip, recognizer: Recognizer, flipped: bool) -> list[Lesson]:
    """A lesson for each hand that is followed, each with all the labels. The arguments are as `follow`'s."""
    mirrors = recognizer.model.manifest.mirrors if flipped else {}
    labels = [replace(label, gesture=mirrors.get(label.gesture, label.gesture)) for label in clip.labels]
    lessons = []
    for traces in follow(recognizer, clip.recording, flipped):
        kept = np.array([t_us in clip.during for t_us in traces.truth["t_us"].tolist()], bool)
        lessons.append(Lesson(Traces(traces.features[kept], traces.seen[kept], traces.truth[kept]), labels))
    return lessons


def share_labels(hands: Sequence[Lesson], scores: Sequence[Array], classes: Sequence[str]) -> list[Lesson]:
    """One clip's lessons, with each label left only to the hand whose scores favour it most."""
    t_us = hands[0].traces.truth["t_us"]

    def maker(label: Label) -> int:
        peaks = [each[_during(label, t_us), classes.index(label.gesture)].max(initial=0) for each in scores]
        return int(np.argmax(peaks))

    makers = [(label, maker(label)) for label in hands[0].labels]
    return [
        replace(lesson, labels=[label for label, hand in makers if hand == number])
        for number, lesson in enumerate(hands)
    ]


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
        during = _during(label, t_us)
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


def _during(label: Label, t_us: Array) -> Array:
    during: Array = (t_us > label.start_us) & (t_us <= label.end_us + LATE_US)
    return during
