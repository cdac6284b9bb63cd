"""One model's run over labelled recordings, and the views of it that testers ask for."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from gestured.decisions.decider import Decider
from gestured.decisions.trigger import DOUBLE_PINCH, PINCH, Gesture
from gestured.protocol import Subscription, WakeMessage
from gestured.recognition.models.model import Model
from gestured.recognition.reader import HandReader
from gestured.recognition.step import Step
from gestured.sources.recording import Recording
from gestured.tools.labels import Label
from gestured.tools.peaks import Peaks
from gestured.tools.replay import Reader, begin_replay
from gestured.tools.scoring import (
    GRACE_US,
    Counts,
    Outcome,
    Score,
    merge_pinches,
    score_by_kind,
    score_recording,
)

THRESHOLDS = tuple(percent / 100 for percent in range(20, 100, 5))

Excuse = Literal["before_start", "after_end", "woke", "asleep"]
"""A reason for a miss that is no fault of the model's."""


@dataclass(frozen=True)
class LabelledRecording:
    """`file` is the name that it was given by."""

    file: str
    recording: Recording
    labels: list[Label]

    def outside(self, label: Label) -> Excuse | None:
        """Ask once the recording has been read."""
        if label.start_us > self.recording.end_us:
            return "after_end"
        return "before_start" if label.end_us < self.recording.start_us else None


@dataclass(frozen=True, slots=True)
class Clue:
    """Why a label was missed: what was sent in its place, and how high its score and the hand's rose."""

    detected_as: str | None
    peak_score: float
    peak_presence: float
    excuse: Excuse | None


class Totals:
    """A score, and its pinches matched again with both pinch classes as one."""

    def __init__(self) -> None:
        self.score = Score()
        self.merged_pinch = Counts()

    def add(self, score: Score, merged: Score) -> None:
        self.score += score
        tp, fp, fn = (
            sum(merge_pinches(outcome.gesture) == PINCH for outcome in outcomes)
            for outcomes in (merged.hits, merged.false_gestures, merged.misses)
        )
        before = self.merged_pinch
        self.merged_pinch = Counts(before.tp + tp, before.fp + fp, before.fn + fn)


class Evaluation:
    """What one subscriber would get. Any `thresholds` are tried along with its own, on the same scores."""

    def __init__(self, model: Model, subscription: Subscription, thresholds: Sequence[float] = ()) -> None:
        self.reader, self.manifest, self.subscription = HandReader(model), model.manifest, subscription
        self.threshold = Decider(self.manifest, subscription).threshold
        asked = subscription.gestures
        self.names = [name for name in self.manifest.published if asked is None or name in asked]
        self.total, self.wakes = Totals(), Score()
        self.folders: dict[str, Totals] = defaultdict(Totals)
        self.sweep = {each: Score() for each in sorted({*thresholds, self.threshold}) if thresholds}
        self.clues: dict[Outcome, Clue] = {}

    def wanted(self, labels: Iterable[Label]) -> list[Label]:
        """The labels that the subscriber asks for. Without `double_pinch`, it gets one as two pinches."""
        if (asked := self.subscription.gestures) is None:
            return list(labels)
        wanted = []
        for label in labels:
            if label.gesture in asked:
                wanted.append(label)
            elif label.gesture == DOUBLE_PINCH and PINCH in asked:
                wanted += [replace(label, gesture=PINCH)] * 2
        return wanted

    def add(self, take: LabelledRecording, run: _Run) -> None:
        labels, duration_us = self.wanted(take.labels), take.recording.duration_us
        gestures = run.gestures[self.threshold]
        score = score_recording(gestures, labels, duration_us, take.file)
        merged = score_by_kind(merge_pinches, gestures, labels)
        for totals in (self.total, self.folders[str(Path(take.file).parent)]):
            totals.add(score, merged)
        for threshold in self.sweep:
            self.sweep[threshold] += score_recording(run.gestures[threshold], labels, duration_us)
        wakes = [Outcome(take.file, str(self.subscription.wake), t_us) for t_us, up in run.wakes if up]
        woken = score_recording(wakes, take.labels, duration_us)
        self.wakes += woken
        self._explain_misses(take, score, run, {hit.label for hit in woken.hits})

    @property
    def confusions(self) -> Counter[tuple[str, str]]:
        """How often one gesture was labelled and another was sent in its place."""
        pairs = ((miss.gesture, self.clues[miss].detected_as) for miss in self.total.score.misses)
        return Counter((labelled, detected) for labelled, detected in pairs if detected)

    def misses_not_in(self, other: Evaluation) -> Iterable[Outcome]:
        return (miss for miss in self.total.score.misses if miss not in other.clues)

    def false_not_in(self, other: Evaluation) -> Iterator[Outcome]:
        """Two models' false gestures are the same if they have one name and lie close together."""
        ours: dict[str, list[Outcome]] = defaultdict(list)
        theirs: dict[str, list[Label]] = defaultdict(list)
        for false in self.total.score.false_gestures:
            ours[false.recording].append(false)
        for false in other.total.score.false_gestures:
            early_us = false.t_us - GRACE_US // 2
            theirs[false.recording].append(Label(false.gesture, early_us, early_us))
        for file, gestures in ours.items():
            yield from score_recording(gestures, theirs[file], 0, file).false_gestures

    def _explain_misses(
        self, take: LabelledRecording, score: Score, run: _Run, waking: set[Label | None]
    ) -> None:
        missed = [miss.label for miss in score.misses if miss.label]
        mistakes = score_by_kind(lambda _: "any", score.false_gestures, missed).hits
        detected_as = {mistake.label: mistake.gesture for mistake in mistakes}
        for miss, label in zip(score.misses, missed, strict=True):
            excuse = take.outside(label)
            if label in waking:
                excuse = "woke"
            elif self.subscription.wake not in (None, label.gesture) and not run.awake_at(label.end_us):
                excuse = excuse or "asleep"
            self.clues[miss] = Clue(detected_as.get(label), *run.peaks.during(label), excuse)


class _Run:
    """What one model decides in one recording, at each threshold."""

    def __init__(self, evaluation: Evaluation, labels: list[Label]) -> None:
        manifest, subscription = evaluation.manifest, evaluation.subscription
        self.reader, self._threshold = evaluation.reader, evaluation.threshold
        self._deciders = {
            each: Decider(manifest, subscription.model_copy(update={"threshold": each}))
            for each in {*evaluation.sweep, evaluation.threshold}
        }
        self.gestures: dict[float, list[Gesture]] = defaultdict(list)
        self.wakes: list[tuple[int, bool]] = []
        self.peaks = Peaks(manifest.classes, labels)

    def update(self, steps: Iterable[Step]) -> None:
        for step in steps:
            self.peaks.update(step)
            for threshold, decider in self._deciders.items():
                for decision in decider.update(step):
                    if isinstance(decision, Gesture):
                        self.gestures[threshold].append(decision)
                    elif isinstance(decision, WakeMessage) and threshold == self._threshold:
                        self.wakes.append((decision.t_us, decision.awake))

    def awake_at(self, t_us: int) -> bool:
        changes = bisect_right(self.wakes, (t_us, True))
        return changes > 0 and self.wakes[changes - 1][1]


def evaluate(take: LabelledRecording, evaluations: Sequence[Evaluation], read: Reader = iter) -> None:
    """Add a recording to every evaluation. It is read only once."""
    runs = [_Run(evaluation, take.labels) for evaluation in evaluations]
    for run in runs:
        begin_replay(take.recording, run.reader)
    for events in read(take.recording):
        for run in runs:
            run.update(run.reader.steps(events))
    for evaluation, run in zip(evaluations, runs, strict=True):
        run.update(run.reader.last_steps())
        evaluation.add(take, run)
