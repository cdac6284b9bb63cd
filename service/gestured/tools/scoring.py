"""Matches detections to labels. It reads no files, so the trainer's evaluation uses it too."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from statistics import fmean
from typing import Protocol

from gestured.decisions.trigger import DOUBLE_PINCH, PINCH
from gestured.tools.labels import Label

GRACE_US = 800_000
"""How long after a label's end a detection still matches it."""

_HOUR_US = 3_600_000_000


class Detection(Protocol):
    @property
    def gesture(self) -> str: ...
    @property
    def t_us(self) -> int: ...


@dataclass(frozen=True, slots=True)
class Outcome:
    """A hit, a miss or a false gesture. `t_us` is the detection's time, or a missed label's start."""

    recording: str
    gesture: str
    t_us: int
    label: Label | None = None


@dataclass(frozen=True, slots=True)
class Counts:
    """One gesture's hits, false detections and misses. A ratio with nothing to count is 0."""

    tp: int = 0
    fp: int = 0
    fn: int = 0

    @property
    def precision(self) -> float:
        return _ratio(self.tp, self.tp + self.fp)

    @property
    def recall(self) -> float:
        return _ratio(self.tp, self.tp + self.fn)

    @property
    def f1(self) -> float:
        return _ratio(2 * self.tp, 2 * self.tp + self.fp + self.fn)


@dataclass(frozen=True)
class Score:
    """The outcomes of some recordings. Scores add up: `sum(scores, Score())`."""

    hits: list[Outcome] = field(default_factory=list)
    misses: list[Outcome] = field(default_factory=list)
    false_gestures: list[Outcome] = field(default_factory=list)
    duration_us: int = 0

    def __add__(self, other: Score) -> Score:
        return Score(
            self.hits + other.hits,
            self.misses + other.misses,
            self.false_gestures + other.false_gestures,
            self.duration_us + other.duration_us,
        )

    @property
    def gestures(self) -> Mapping[str, Counts]:
        """The counts of each gesture that was labelled or detected."""
        tp, fp, fn = (
            Counter(outcome.gesture for outcome in outcomes)
            for outcomes in (self.hits, self.false_gestures, self.misses)
        )
        return {name: Counts(tp[name], fp[name], fn[name]) for name in sorted(tp + fp + fn)}

    @property
    def macro_f1(self) -> float:
        return fmean([counts.f1 for counts in self.gestures.values()] or [0.0])

    @property
    def false_per_hour(self) -> float:
        return _ratio(len(self.false_gestures) * _HOUR_US, self.duration_us)

    @property
    def delays_us(self) -> list[int]:
        """From each matched label's end to its detection; negative if that came first."""
        return [hit.t_us - hit.label.end_us for hit in self.hits if hit.label]


def score_recording(
    gestures: Iterable[Detection], labels: Iterable[Label], duration_us: int, recording: str = ""
) -> Score:
    """Match detections one to one to labels of their name."""
    return score_by_kind(str, gestures, labels, duration_us, recording)


def merge_pinches(name: str) -> str:
    """Both pinch classes as one, as the trigger and the papers count them."""
    return PINCH if name == DOUBLE_PINCH else name


def score_by_kind(
    kind: Callable[[str], str],
    gestures: Iterable[Detection],
    labels: Iterable[Label],
    duration_us: int = 0,
    recording: str = "",
) -> Score:
    """Match detections one to one to labels whose name is of the same `kind`.

    Each detection takes the open label of its kind that closes first, which gives the most hits possible.
    """
    hits, false_gestures, missed = [], [], []
    waiting = sorted(labels, key=lambda label: label.start_us, reverse=True)
    begun: dict[str, list[tuple[int, int, Label]]] = defaultdict(list)
    for detection in sorted(gestures, key=lambda detection: detection.t_us):
        name, t_us = detection.gesture, detection.t_us
        while waiting and waiting[-1].start_us <= t_us:
            label = waiting.pop()
            heapq.heappush(begun[kind(label.gesture)], (label.end_us, -len(waiting), label))
        candidates = begun[kind(name)]
        while candidates and candidates[0][0] + GRACE_US < t_us:
            missed.append(heapq.heappop(candidates)[-1])
        if candidates:
            hits.append(Outcome(recording, name, t_us, heapq.heappop(candidates)[-1]))
        else:
            false_gestures.append(Outcome(recording, name, t_us))
    missed += waiting + [label for candidates in begun.values() for *_, label in candidates]
    misses = [Outcome(recording, label.gesture, label.start_us, label) for label in missed]
    return Score(hits, sorted(misses, key=lambda miss: miss.t_us), false_gestures, duration_us)


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole > 0 else 0.0
