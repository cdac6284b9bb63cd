"""One model's run over labelled recordings, and the views of it that testers ask for."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from gestured.decisions.recognizer import Recognizer
from gestured.decisions.trigger import PINCH
from gestured.sources.recording import Recording
from gestured.tools.labels import Label
from gestured.tools.peaks import Peaks
from gestured.tools.replay import Reader, replay_steps
from gestured.tools.scoring import Counts, Outcome, Score, merge_pinches, score_by_kind, score_recording
from gestured.tools.sweep import Retrigger


@dataclass(frozen=True)
class Take:
    """A recording under the name that it was given by, with its labels."""

    file: str
    recording: Recording
    labels: list[Label]


@dataclass(frozen=True, slots=True)
class Clue:
    """Why a label was missed: what was sent in its place, and how high its score and the hand's rose."""

    detected_as: str | None
    peak_score: float
    peak_presence: float


class Tally:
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
    """Any `thresholds` are tried along with the recognizer's own, on the same scores."""

    def __init__(self, recognizer: Recognizer, pairing_ms: int, thresholds: Sequence[float] = ()) -> None:
        self.recognizer = recognizer
        self.manifest = recognizer.model.manifest
        self.total = Tally()
        self.folders: dict[str, Tally] = defaultdict(Tally)
        self.sweep = {each: Score() for each in sorted({*thresholds, recognizer.threshold}) if thresholds}
        self.clues: dict[Outcome, Clue] = {}
        self._pairing_ms = pairing_ms

    def add(self, take: Take, read: Reader = iter) -> None:
        retriggers = {each: Retrigger(self.recognizer, each, self._pairing_ms) for each in self.sweep}
        peaks = Peaks(self.manifest.classes, take.labels)
        gestures = []
        for step in replay_steps(take.recording, self.recognizer, read=read):
            gestures += step.gestures
            peaks.update(step)
            for retrigger in retriggers.values():
                retrigger.update(step)
        score = score_recording(gestures, take.labels, take.recording.duration_us, take.file)
        merged = score_by_kind(merge_pinches, gestures, take.labels)
        for tally in (self.total, self.folders[str(Path(take.file).parent)]):
            tally.add(score, merged)
        for threshold, retrigger in retriggers.items():
            self.sweep[threshold] += score_recording(retrigger.finish(), take.labels, score.duration_us)
        self._explain_misses(score, peaks)

    @property
    def confusions(self) -> Counter[tuple[str, str]]:
        """How often one gesture was labelled and another was sent in its place."""
        pairs = ((miss.gesture, self.clues[miss].detected_as) for miss in self.total.score.misses)
        return Counter((labelled, detected) for labelled, detected in pairs if detected)

    def misses_not_in(self, other: "Evaluation") -> Iterable[Outcome]:
        return (miss for miss in self.total.score.misses if miss not in other.clues)

    def _explain_misses(self, score: Score, peaks: Peaks) -> None:
        missed = [miss.label for miss in score.misses if miss.label]
        mistakes = score_by_kind(lambda _: "any", score.false_gestures, missed).hits
        detected_as = {mistake.label: mistake.gesture for mistake in mistakes}
        for miss, label in zip(score.misses, missed, strict=True):
            self.clues[miss] = Clue(detected_as.get(label), *peaks.during(label))
