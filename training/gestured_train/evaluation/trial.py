"""One test episode through the real recognizer, and all that a report needs to remember of it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from gestured.columns import Columns
from gestured.decisions.recognizer import Recognizer, Step
from gestured.decisions.trigger import Gesture
from gestured.recognition.models.bundle import Manifest
from gestured.recognition.models.model import Model
from gestured.tools.labels import Label
from gestured.tools.scoring import Score, score_recording
from gestured.tools.sweep import THRESHOLDS, Retrigger
from gestured_train.simulation.episode import Conditions, Episode
from gestured_train.simulation.geometry import Array
from gestured_train.simulation.gestures import CLASSES, MIRRORS
from gestured_train.simulation.labelling import answer_steps, excused, step_truth, stroke_starts
from gestured_train.simulation.performer import UNTRACKED

PAIRING_MS = 480


@dataclass(frozen=True)
class Trial:
    """What one wearer did, and what the model made of it."""

    conditions: Conditions
    duration_us: int
    moving_hand_us: int
    hand_speed_px_s: float
    shows_thumb: bool
    second_hand: bool
    labels: list[Label]
    gestures: list[Gesture]
    immediate: list[Gesture]
    """The stream of those who take each pinch at once."""
    swept: dict[float, list[Gesture]]
    """The gestures at each threshold."""
    in_float: list[Gesture] | None
    """The float twin's gestures, if it ran."""
    confusion: list[tuple[str, str, int]]
    """A true class, a predicted one, and how many steps had that pair."""
    embeddings: dict[str, list[float]]
    """Stage 5's vector for one step of each class, named as its crop shows it."""

    def score(self, gestures: Sequence[Gesture] | None = None) -> Score:
        return score_recording(self.gestures if gestures is None else gestures, self.labels, self.duration_us)


class _Witness:
    """One model's recognizer, and every step that it has read."""

    def __init__(self, model: Model) -> None:
        self.recognizer = Recognizer(model, pairing_ms=PAIRING_MS)
        self.steps: list[Step] = []
        self.vectors: list[Array] = []

    def keep(self, steps: Iterable[Step]) -> None:
        for step in steps:
            self.steps.append(step)
            self.vectors.append(self.recognizer.stages.vector)


def run_trials(episode: Episode, models: Sequence[Model]) -> list[Trial]:
    """Simulate the episode once. Every model sees the same events, and every threshold the same scores."""
    witnesses = [_Witness(model) for model in models]
    for events in episode.events(models[0].manifest.step_us):
        columns = Columns.of(events)
        for witness in witnesses:
            witness.keep(witness.recognizer.steps(columns))
    for witness in witnesses:
        witness.keep(witness.recognizer.last_steps())
    return [_trial(episode, witness) for witness in witnesses]


def _trial(episode: Episode, witness: _Witness) -> Trial:
    recognizer, steps = witness.recognizer, witness.steps
    manifest = recognizer.model.manifest
    step_us = manifest.step_us
    truth = step_truth(episode, step_us)
    speeds = np.linalg.norm(np.diff(truth["box"][:, :2], axis=0), axis=1) * 1e6 / step_us
    return Trial(
        conditions=episode.conditions,
        duration_us=episode.duration_us,
        moving_hand_us=step_us * int((truth["in_view"] & truth["moving"]).sum()),
        hand_speed_px_s=float(np.median(speeds)),
        shows_thumb=bool(episode.shows_thumb),
        second_hand=bool(episode.has_second_hand),
        labels=[Label(name, int(start_us), int(end_us)) for name, start_us, end_us in episode.gestures],
        gestures=[gesture for step in steps for gesture in step.gestures],
        immediate=[gesture for step in steps for gesture in step.immediate],
        swept={each: _retriggered(recognizer, steps, each) for each in {*THRESHOLDS, recognizer.threshold}},
        in_float=None,
        confusion=step_confusion(steps, truth, manifest.classes, step_us),
        embeddings=_one_of_each_class(steps, witness.vectors, truth, manifest),
    )


def step_confusion(
    steps: Sequence[Step], truth: Array, classes: Sequence[str], step_us: int
) -> list[tuple[str, str, int]]:
    """The likeliest class of each step against its label. The chance of no hand counts as `untracked`.

    A stroke counts once, as its class if any step in time for it says so. The steps around it do not count.
    """
    predicted = [UNTRACKED] * len(truth)
    for step in steps:
        if (row := step.t_us // step_us - 1) < len(truth):
            chances = dict(zip(classes, step.reading.scores.tolist(), strict=True))
            chances[UNTRACKED] = chances.get(UNTRACKED, 0) + 1 - sum(chances.values())
            predicted[row] = max(chances, key=chances.__getitem__)
    labels = [CLASSES[label] for label in truth["label"]]
    pairs = Counter((labels[row], predicted[row]) for row in np.flatnonzero(excused(truth, step_us) < 0))
    for row in np.flatnonzero(stroke_starts(truth)).tolist():
        answers = predicted[row : row + answer_steps(step_us)]
        pairs[labels[row], labels[row] if labels[row] in answers else answers[len(answers) // 2]] += 1
    return [(*pair, count) for pair, count in sorted(pairs.items())]


def _retriggered(recognizer: Recognizer, steps: Sequence[Step], threshold: float) -> list[Gesture]:
    retrigger = Retrigger(recognizer, threshold, PAIRING_MS)
    for step in steps:
        retrigger.update(step)
    return retrigger.finish()


def _one_of_each_class(
    steps: Sequence[Step], vectors: Sequence[Array], truth: Array, manifest: Manifest
) -> dict[str, list[float]]:
    chosen = {}
    for index in np.random.default_rng(0).permutation(len(steps)):
        row, aim = steps[index].t_us // manifest.step_us - 1, steps[index].reading.aim
        if aim and row < len(truth):
            name = CLASSES[truth["label"][row]]
            mirrored = aim.left and manifest.design == "tracked"
            chosen[MIRRORS.get(name, name) if mirrored else name] = vectors[index]
    return {name: vector.astype(float).round(3).tolist() for name, vector in chosen.items()}
