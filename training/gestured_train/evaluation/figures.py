"""A report's figures, from finished trials. Nothing here runs a model."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy.special import gammaincinv

from gestured.recognition.models.bundle import Bundle
from gestured.tools.reports.figures import as_json
from gestured.tools.scoring import Score
from gestured_train.evaluation.size import bundle_size
from gestured_train.evaluation.trial import Trial
from gestured_train.simulation.gestures import CLASSES

Figures = dict[str, Any]

DIM_LUX = 30
STEADY_PX_S = 25
"""A steady hand crosses the image slower than this: about 8 degrees a second."""

_HOUR_US = 3.6e9


def figures_of(bundle: Bundle, gesturing: Sequence[Trial], idle: Sequence[Trial]) -> Figures:
    manifest = bundle.manifest
    overall = as_json(_total(trial.score() for trial in gesturing), manifest.published)
    conditions, delays = _by_condition(gesturing), delays_ms(gesturing)
    every_delay = [delay for each in delays.values() for delay in each]
    labelled = [name for name, row in conditions.items() if row["gestures"]]
    return {
        "simulated": True,
        "model": {"name": manifest.name, "seed": manifest.seed, "sha256": manifest.sha256},
        "threshold": manifest.threshold,
        "wearers": len(gesturing),
        "hours": overall["duration_us"] / _HOUR_US,
        "gestures": overall["gestures"],
        "macro_f1": overall["macro_f1"],
        "conditions": conditions,
        "worst_condition": min(labelled, key=lambda name: conditions[name]["macro_f1"], default=None),
        "hand_correct": _hand_correct(gesturing),
        "median_delay_ms": float(np.median(every_delay)) if every_delay else None,
        "delay_ms": {
            name: {"count": len(each), "median": float(np.median(each)), "p90": float(np.quantile(each, 0.9))}
            for name, each in delays.items()
        },
        "idle": _idle(idle),
        "sweep": [_at_threshold(each, gesturing, idle) for each in sorted(gesturing[0].swept)],
        "confusion": _confusion([*gesturing, *idle], manifest.classes),
        "int8_against_float": _against_float(gesturing, manifest.published),
        "size": _size(bundle),
    }


def delays_ms(trials: Sequence[Trial]) -> dict[str, list[float]]:
    """From each stroke's end to its swipe, or to its pinch for those who take each pinch at once."""
    delays = defaultdict(list)
    for trial in trials:
        for hit in trial.score(trial.immediate).hits:
            assert hit.label
            delays[hit.gesture].append((hit.t_us - hit.label.end_us) / 1000)
    return dict(sorted(delays.items()))


def false_rate(count: int, hours: float) -> Figures:
    """The rate, with its exact Poisson interval."""
    low = float(gammaincinv(count, 0.025)) if count else 0.0
    return {
        "hours": hours,
        "false_gestures": count,
        "per_hour": count / hours,
        "per_hour_95_interval": [low / hours, float(gammaincinv(count + 1, 0.975)) / hours],
    }


def _total(scores: Iterable[Score]) -> Score:
    return sum(scores, Score())


def _hours(trials: Iterable[Trial]) -> float:
    return sum(trial.duration_us for trial in trials) / _HOUR_US


def _by_condition(trials: Sequence[Trial]) -> Figures:
    scores = defaultdict(list)
    for trial in trials:
        about, score = trial.conditions, trial.score()
        for condition in (
            "steady" if trial.hand_speed_px_s < STEADY_PX_S else "unsteady",
            "thumb in sight" if trial.shows_thumb else "thumb turned away",
            "two hands" if trial.second_hand else "one hand",
            f"{about.hand} hand",
            "dim" if about.lux < DIM_LUX else "lit",
            "walking" if about.walking else "standing",
            f"skin tone {about.skin_tone:02}",
        ):
            scores[condition].append(score)
        if not (about.walking or about.lux < DIM_LUX or trial.second_hand):
            scores["standing, lit, one hand"].append(score)
    totals = {name: _total(each) for name, each in sorted(scores.items())}
    return {
        name: {
            "wearers": len(scores[name]),
            "gestures": len(total.hits) + len(total.misses),
            "macro_f1": total.macro_f1,
        }
        for name, total in totals.items()
    }


def _hand_correct(trials: Sequence[Trial]) -> float | None:
    """The share of hits that name the hand that made them."""
    verdicts = []
    for trial in trials:
        hands = {(each.gesture, each.t_us): each.hand for each in trial.gestures}
        verdicts += [hands[hit.gesture, hit.t_us] == trial.conditions.hand for hit in trial.score().hits]
    return sum(verdicts) / len(verdicts) if verdicts else None


def _idle(trials: Sequence[Trial]) -> Figures:
    def rate(some: Sequence[Trial]) -> Figures:
        return false_rate(sum(len(trial.score().false_gestures) for trial in some), _hours(some))

    activities = sorted({trial.conditions.activity for trial in trials})
    return rate(trials) | {
        "share_with_moving_hand": sum(trial.moving_hand_us for trial in trials) / _HOUR_US / _hours(trials),
        "by_gesture": dict(
            Counter(each.gesture for trial in trials for each in trial.score().false_gestures)
        ),
        "by_activity": {
            name: rate([trial for trial in trials if trial.conditions.activity == name])
            for name in activities
        },
    }


def _at_threshold(threshold: float, gesturing: Sequence[Trial], idle: Sequence[Trial]) -> Figures:
    made, unmade = (
        _total(trial.score(trial.swept[threshold]) for trial in each) for each in (gesturing, idle)
    )
    return {
        "threshold": threshold,
        "macro_f1": made.macro_f1,
        "gestures": len(made.hits) + len(made.misses),
        "misses": len(made.misses),
    } | false_rate(len(unmade.false_gestures), _hours(idle))


def _confusion(trials: Sequence[Trial], classes: Sequence[str]) -> Figures:
    """`steps[true][predicted]`. The bundle may know classes that the simulator does not, and the reverse."""
    names = list(dict.fromkeys([*classes, *CLASSES]))
    steps = np.zeros((len(names), len(names)), int)
    for trial in trials:
        for true, predicted, count in trial.confusion:
            steps[names.index(true), names.index(predicted)] += count
    return {"classes": names, "steps": steps.tolist()}


def _against_float(trials: Sequence[Trial], published: Sequence[str]) -> Figures | None:
    """Both models' F1, on the wearers whom both saw."""
    paired = [trial for trial in trials if trial.in_float is not None]
    if not paired:
        return None
    scores = {
        "int8": _total(trial.score() for trial in paired),
        "float": _total(trial.score(trial.in_float) for trial in paired),
    }
    f1 = {
        kind: {name: counts["f1"] for name, counts in as_json(score, published)["gestures"].items()}
        | {"macro_f1": score.macro_f1}
        for kind, score in scores.items()
    }
    return {"wearers": len(paired), **f1, "difference": scores["int8"].macro_f1 - scores["float"].macro_f1}


def _size(bundle: Bundle) -> Figures:
    parts = bundle_size(bundle)
    return {
        "parameters": sum(part.parameters for part in parts.values()),
        "mflops": sum(part.flops for part in parts.values()) / 1e6,
        "parts": {
            name: {"parameters": part.parameters, "mflops": part.flops / 1e6} for name, part in parts.items()
        },
    }
