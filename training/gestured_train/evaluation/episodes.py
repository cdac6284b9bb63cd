"""One test episode through the real recognizer, and all that a report needs to remember of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gestured.decisions.decider import Decider
from gestured.decisions.trigger import DOUBLE_PINCH, Gesture
from gestured.protocol import Subscription
from gestured.recognition.models.bundle import Manifest
from gestured.recognition.models.model import Model
from gestured.recognition.reader import HandReader
from gestured.recognition.step import HandReading, Step
from gestured.tools.labels import Label
from gestured.tools.scoring import Score, score_recording
from gestured_train.data.truth import NO_STROKE, frame_truth
from gestured_train.evaluation.causes import Causes, Miss
from gestured_train.simulation.episode import Conditions, Episode
from gestured_train.simulation.geometry import Array
from gestured_train.simulation.gestures import CLASSES
from gestured_train.simulation.performer import FRAME_US, UNTRACKED, Span

THRESHOLDS = tuple(percent / 100 for percent in range(20, 100, 5))
ANSWER_STEPS = 3


@dataclass(frozen=True)
class EpisodeResult:
    """What one wearer did, and what the model made of it."""

    conditions: Conditions
    duration_us: int
    moving_hand_us: int
    hand_speed_px_s: float
    shows_a_hand: bool
    """Anyone's, at any time."""
    present_us: int
    """For how long the model gave a hand a presence over 0.5."""
    labels: list[Label]
    strokes: list[Label]
    """The labels, with each closure as a pinch of its own."""
    gestures: list[Gesture]
    unpaired: list[Gesture]
    """For a subscriber that takes each pinch at once."""
    after_wake: list[Gesture]
    """For a subscriber that sleeps until a double pinch."""
    swept: dict[float, list[Gesture]]
    """The gestures at each threshold."""
    in_float: list[Gesture] | None
    """The gestures of the same model before quantisation, if it ran."""
    miss_causes: list[tuple[str, Miss]]
    """Each missed gesture's name, and why."""
    false_causes: list[tuple[str, str]]
    """Each false gesture's name, and what it was taken from."""
    confusion: list[tuple[str, str, int]]
    """A true class, a predicted one, and how many steps had that pair."""
    embeddings: dict[str, list[float]]
    """Stage 4's features for one step of each class."""

    def score(self, gestures: Sequence[Gesture] | None = None) -> Score:
        return score_recording(self.gestures if gestures is None else gestures, self.labels, self.duration_us)

    def stroke_score(self) -> Score:
        return score_recording(self.unpaired, self.strokes, self.duration_us)


def run_episode(episode: Episode, models: Sequence[Model]) -> list[EpisodeResult]:
    """Simulate the episode once. Every model sees the same events, and every threshold the same scores."""
    readers, steps = [HandReader(model) for model in models], [list[Step]() for _ in models]
    for events in episode.events():
        for reader, kept in zip(readers, steps, strict=True):
            kept += reader.steps(events)
    return [
        _result(episode, reader.model.manifest, [*kept, *reader.last_steps()])
        for reader, kept in zip(readers, steps, strict=True)
    ]


def _result(episode: Episode, manifest: Manifest, steps: Sequence[Step]) -> EpisodeResult:
    def decided(subscription: Subscription) -> list[Gesture]:
        return Decider(manifest, subscription).gestures(steps)

    truth = frame_truth(episode)
    speeds = np.abs(np.diff(truth["centre"])) * 1e6 / FRAME_US
    labels = step_labels(truth, manifest.step_us // FRAME_US)
    readings = _nearest_readings(steps, truth["centre"], len(labels), manifest.step_us)
    singles = tuple(name for name in manifest.published if name != DOUBLE_PINCH)
    made, gestures = _as_labels(episode.gestures), decided(Subscription())
    score, causes = score_recording(gestures, made, episode.duration_us), Causes(episode, manifest, steps)
    return EpisodeResult(
        conditions=episode.conditions,
        duration_us=episode.duration_us,
        moving_hand_us=FRAME_US * int((truth["in_view"] & truth["moving"]).sum()),
        hand_speed_px_s=float(np.median(speeds)),
        shows_a_hand=any(hand.in_view.any() for hand in episode.hands),
        present_us=manifest.step_us * sum(any(hand.presence > 0.5 for hand in step.hands) for step in steps),
        labels=made,
        strokes=_as_labels(episode.strokes),
        gestures=gestures,
        unpaired=decided(Subscription(gestures=singles)),
        after_wake=decided(Subscription(wake=DOUBLE_PINCH)) if DOUBLE_PINCH in manifest.published else [],
        swept={each: decided(Subscription(threshold=each)) for each in {*THRESHOLDS, manifest.threshold}},
        in_float=None,
        miss_causes=[(each.gesture, causes.of_miss(each.label)) for each in score.misses if each.label],
        false_causes=[(each.gesture, causes.of_false_gesture(each)) for each in score.false_gestures],
        confusion=step_confusion(readings, labels, manifest),
        embeddings=_one_of_each_class(readings, labels),
    )


def _as_labels(spans: Sequence[Span]) -> list[Label]:
    return [Label(name, int(start_us), int(end_us)) for name, start_us, end_us in spans]


def step_labels(truth: dict[str, Array], step_frames: int) -> list[str]:
    """Each step's class: that of a stroke which ends in it, and otherwise of the hand's movement."""
    count = (len(truth["stroke"]) - 1) // step_frames
    strokes = truth["stroke"][1 : count * step_frames + 1].reshape(count, step_frames).max(axis=1)
    movements = truth["movement"][step_frames // 2 :: step_frames][:count]
    return [CLASSES[each] for each in np.where(strokes == NO_STROKE, movements, strokes)]


def _nearest_readings(
    steps: Sequence[Step], centres: Array, count: int, step_us: int
) -> list[HandReading | None]:
    readings: list[HandReading | None] = [None] * count
    for step in steps:
        if step.hands and (row := step.t_us // step_us - 1) < count:
            centre = centres[step.t_us // FRAME_US]
            readings[row] = min(step.hands, key=lambda hand: abs(complex(hand.box.x, hand.box.y) - centre))
    return readings


def step_confusion(
    readings: Sequence[HandReading | None], labels: Sequence[str], manifest: Manifest
) -> list[tuple[str, str, int]]:
    """The likeliest class of each step against its label. The chance of no hand counts as `untracked`.

    A stroke counts once, as its class if any step in time for it says so. The steps around it do not count.
    """
    predicted = []
    for reading in readings:
        chances = dict(zip(manifest.classes, reading.scores.tolist(), strict=True)) if reading else {}
        chances[UNTRACKED] = chances.get(UNTRACKED, 0) + 1 - sum(chances.values())
        predicted.append(max(chances, key=chances.__getitem__))
    ends = [row for row, label in enumerate(labels) if label in manifest.published]
    around = {row + lag for row in ends for lag in range(-1, ANSWER_STEPS)}
    pairs = Counter(pair for row, pair in enumerate(zip(labels, predicted, strict=True)) if row not in around)
    for row in ends:
        answers = predicted[row : row + ANSWER_STEPS]
        pairs[labels[row], labels[row] if labels[row] in answers else answers[len(answers) // 2]] += 1
    return [(*pair, count) for pair, count in sorted(pairs.items())]


def _one_of_each_class(
    readings: Sequence[HandReading | None], labels: Sequence[str]
) -> dict[str, list[float]]:
    shuffled = ((labels[row], readings[row]) for row in np.random.default_rng(0).permutation(len(labels)))
    chosen = {label: reading.features for label, reading in shuffled if reading}
    return {label: features.astype(float).round(3).tolist() for label, features in chosen.items()}
