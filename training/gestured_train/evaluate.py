"""Scores a bundle through the real recognizer, on simulated wearers and scenes that it never saw.

Test episodes are simulated as they are scored: an hour of them would fill about 15 GB.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from scipy.stats import chi2

from gestured.recognition.recognizer import Recognizer
from gestured.recognition.stages import Model
from gestured.recognition.trigger import Gesture
from gestured.tools.labels import Label
from gestured.tools.report import as_json
from gestured.tools.scoring import Score, score_recording
from gestured_train.recipe import Recipe
from gestured_train.run import Run
from gestured_train.simulation.episode import Conditions, Episode
from gestured_train.simulation.labelling import step_truth

DIM_LUX = 30
STEADY_PX_S = 25
"""A steady hand crosses the image slower than this: about 8 degrees a second."""


@dataclass(frozen=True)
class Trial:
    """One episode's outcome. `immediate` scores the stream of those who take each pinch at once."""

    conditions: Conditions
    gestures: list[Gesture]
    score: Score
    immediate: Score
    moving_hand_us: int
    hand_speed_px_s: float
    shows_thumb: bool


def run_trial(episode: Episode, recognizer: Recognizer) -> Trial:
    steps = [step for events in episode.events() for step in recognizer.steps(events)]
    steps += recognizer.last_steps()
    labels = [Label(*span) for span in episode.gestures]
    gestures = [gesture for step in steps for gesture in step.gestures]
    immediate = [gesture for step in steps for gesture in step.immediate]
    step_us = recognizer.model.manifest.step_us
    truth = step_truth(episode, step_us)
    return Trial(
        episode.conditions,
        gestures,
        score_recording(gestures, labels, episode.duration_us),
        score_recording(immediate, labels, episode.duration_us),
        step_us * int((truth["in_view"] & truth["moving"]).sum()),
        float(np.median(np.linalg.norm(np.diff(truth["box"][:, :2], axis=0), axis=1))) * 1e6 / step_us,
        episode.shows_thumb,
    )


def evaluate(run: Run, bundle: Path) -> dict[str, Any]:
    published = Model.load(bundle, "cpu").manifest.published
    gesturing, idle = (_trials(run, bundle, purpose) for purpose in ("test_gestures", "test_idle"))
    by_condition: dict[str, Score] = defaultdict(Score)
    for trial in gesturing:
        for condition in _conditions(trial):
            by_condition[condition] += trial.score
    overall = as_json(sum((trial.score for trial in gesturing), Score()), published)
    delays_us = [delay for trial in gesturing for delay in trial.immediate.delays_us]
    return {
        "simulated": True,
        "wearers": len(gesturing),
        "gestures": overall["gestures"],
        "macro_f1": overall["macro_f1"],
        "macro_f1_by_condition": {name: score.macro_f1 for name, score in sorted(by_condition.items())},
        "hand_correct": _hand_correct(gesturing),
        "median_delay_ms": median(delays_us) / 1000 if delays_us else None,
        "idle": _false_gestures(idle),
    }


def _trials(run: Run, bundle: Path, purpose: str) -> list[Trial]:
    shards = range(getattr(run.recipe.data, purpose).shards)
    parts = run.map(purpose, partial(_shard_trials, run.recipe, bundle, purpose), shards)
    return [trial for part in parts for trial in part]


def _shard_trials(recipe: Recipe, bundle: Path, purpose: str, shard: int) -> list[Trial]:
    recognizer = Recognizer(Model.load(bundle, "cpu"))
    return [run_trial(episode, recognizer) for episode in recipe.episodes(purpose, shard)]


def _conditions(trial: Trial) -> list[str]:
    conditions = trial.conditions
    return [
        "steady" if trial.hand_speed_px_s < STEADY_PX_S else "unsteady",
        "thumb in sight" if trial.shows_thumb else "thumb turned away",
        f"{conditions.hand} hand",
        "dim" if conditions.lux < DIM_LUX else "lit",
        "walking" if conditions.walking else "standing",
        f"skin tone {conditions.skin_tone:02}",
    ]


def _hand_correct(trials: list[Trial]) -> float | None:
    """The share of hits that name the hand that made them."""
    verdicts = []
    for trial in trials:
        hands = {(each.gesture, each.t_us): each.hand for each in trial.gestures}
        verdicts += [hands[hit.gesture, hit.t_us] == trial.conditions.hand for hit in trial.score.hits]
    return sum(verdicts) / len(verdicts) if verdicts else None


def _false_gestures(trials: list[Trial]) -> dict[str, Any]:
    """The rate, with its exact Poisson interval."""
    score = sum((trial.score for trial in trials), Score())
    count, hours = len(score.false_gestures), score.duration_us / 3.6e9
    low = chi2.ppf(0.025, 2 * count) / 2 if count else 0.0
    return {
        "hours": hours,
        "share_with_moving_hand": sum(trial.moving_hand_us for trial in trials) / score.duration_us,
        "false_gestures": count,
        "per_hour": score.false_per_hour,
        "per_hour_95_interval": [low / hours, chi2.ppf(0.975, 2 * count + 2) / 2 / hours],
    }
