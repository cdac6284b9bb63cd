"""Runs the starting model and the tuned one on the held-out clips, and decides which to keep."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from scipy.special import bdtr
from tqdm import tqdm

from gestured.protocol import Subscription
from gestured.recognition.models.bundle import Bundle
from gestured.recognition.models.model import Model
from gestured.tools.evaluation import Evaluation, LabelledRecording, evaluate
from gestured.tools.scoring import Score
from gestured_train.tuning.clips import Clip

Verdict = Literal["gain", "no gain", "too little to tell"]

MAX_LUCK = 0.1
"""A gain counts if tuning that changed errors at random would do as well no more often than this."""


@dataclass
class Comparison:
    """Errors are misses and false gestures. Pairs are of the starting model, and then the tuned one."""

    scores: tuple[Score, Score] = (Score(), Score())
    errors: dict[str, list[int]] = field(default_factory=lambda: defaultdict(lambda: [0, 0]))
    """For each wearer."""
    idle_errors: list[int] = field(default_factory=lambda: [0, 0])
    mended: int = 0
    broken: int = 0

    @property
    def luck(self) -> float:
        """A one-sided sign test on the errors that only one of the models makes."""
        return float(bdtr(self.broken, self.mended + self.broken, 0.5)) if self.mended else 1.0

    def verdict(self) -> tuple[Verdict, str]:
        before, after = (score.macro_f1 for score in self.scores)
        wearers = Counter((new < old) - (new > old) for old, new in self.errors.values())
        change = (
            f"the held-out macro F1 went from {before:.3f} to {after:.3f}, "
            f"with {self.mended} errors mended and {self.broken} made"
        )
        if after <= before or self.mended <= self.broken:
            return "no gain", change
        if self.idle_errors[1] > self.idle_errors[0]:
            return "no gain", "{}, but false gestures when idle rose from {} to {}".format(
                change, *self.idle_errors
            )
        if wearers[1] <= wearers[-1]:
            return "no gain", f"{change}, but {wearers[-1]} wearers lost and only {wearers[1]} gained"
        if self.luck > MAX_LUCK:
            return "too little to tell", f"{change}, which may be luck. Record more, or raise --hold-out"
        return "gain", change


def compare_on(clips: Sequence[Clip], start: Bundle, tuned: Bundle) -> Comparison:
    """Through the real recognizer, as `gestured score` does it."""
    models, comparison = [Model(bundle, "cpu") for bundle in (start, tuned)], Comparison()
    for clip in tqdm(clips, "held out"):
        both = old, new = [Evaluation(model, Subscription()) for model in models]
        take = LabelledRecording(str(clip.recording.path), clip.recording, clip.labels)
        evaluate(take, both, lambda _, clip=clip: clip.events())  # type: ignore[misc]
        comparison.mended += len([*old.misses_not_in(new), *old.false_not_in(new)])
        comparison.broken += len([*new.misses_not_in(old), *new.false_not_in(old)])
        scores = [replace(each.total.score, duration_us=clip.duration_us) for each in both]
        comparison.scores = comparison.scores[0] + scores[0], comparison.scores[1] + scores[1]
        for number, score in enumerate(scores):
            comparison.errors[clip.wearer][number] += len(score.misses) + len(score.false_gestures)
            comparison.idle_errors[number] += sum(each.t_us in clip.idle_us for each in score.false_gestures)
    return comparison
