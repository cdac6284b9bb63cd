"""One test episode through the real recognizer, and all that a report needs to remember of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gestured.recognition.recognizer import Recognizer, Step
from gestured.recognition.stages import Model
from gestured.recognition.trigger import Gesture
from gestured.tools.labels import Label
from gestured.tools.scoring import Score, score_recording
from gestured.tools.sweep import THRESHOLDS, Retrigger
from gestured_train.simulation.episode import Conditions, Episode
from gestured_train.simulation.geometry import Array
from gestured_train.simulation.gestures import CLASSES, MIRRORS
from gestured_train.simulation.labelling import step_truth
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


def run_trial(episode: Episode, model: Model, float_twin: Model | None = None) -> Trial:
    """Simulate the episode once. Both models see the same events, and every threshold the same scores."""
    recognizer = Recognizer(model, pairing_ms=PAIRING_MS)
    twin = Recognizer(float_twin, pairing_ms=PAIRING_MS) if float_twin else None
    step_us = model.manifest.step_us
    truth = step_truth(episode, step_us)
    steps: list[Step] = []
    vectors: list[Array] = []
    in_float: list[Gesture] = []

    def keep(step: Step) -> None:
        steps.append(step)
        vectors.append(recognizer.stages.vector)

    for events in episode.events(step_us):
        for step in recognizer.steps(events):
            keep(step)
        in_float += twin.feed(events) if twin else []
    for step in recognizer.last_steps():
        keep(step)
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
        in_float=in_float + twin.flush() if twin else None,
        confusion=step_confusion(steps, truth, model.manifest.classes, step_us),
        embeddings=_one_of_each_class(steps, vectors, truth, step_us),
    )


def step_confusion(
    steps: Sequence[Step], truth: Array, classes: Sequence[str], step_us: int
) -> list[tuple[str, str, int]]:
    """The likeliest class of each step against its label. The chance of no hand counts as `untracked`.

    A step at a stroke's edge may go either way, so it takes the stroke's label if that was predicted.
    """
    predicted = [UNTRACKED] * len(truth)
    for step in steps:
        if (row := step.t_us // step_us - 1) < len(truth):
            chances = dict(zip(classes, step.reading.scores.tolist(), strict=True))
            chances[UNTRACKED] = chances.get(UNTRACKED, 0) + 1 - sum(chances.values())
            predicted[row] = max(chances, key=chances.__getitem__)
    pairs = Counter(
        (said if tolerated >= 0 and said == CLASSES[tolerated] else CLASSES[label], said)
        for label, tolerated, said in zip(truth["label"], truth["tolerated"], predicted, strict=True)
    )
    return [(*pair, count) for pair, count in sorted(pairs.items())]


def _retriggered(recognizer: Recognizer, steps: Sequence[Step], threshold: float) -> list[Gesture]:
    retrigger = Retrigger(recognizer, threshold, PAIRING_MS)
    for step in steps:
        retrigger.update(step)
    return retrigger.finish()


def _one_of_each_class(
    steps: Sequence[Step], vectors: Sequence[Array], truth: Array, step_us: int
) -> dict[str, list[float]]:
    chosen = {}
    for index in np.random.default_rng(0).permutation(len(steps)):
        row, aim = steps[index].t_us // step_us - 1, steps[index].reading.aim
        if aim and row < len(truth):
            name = CLASSES[truth["label"][row]]
            chosen[MIRRORS.get(name, name) if aim.left else name] = vectors[index]
    return {name: vector.astype(float).round(3).tolist() for name, vector in chosen.items()}
