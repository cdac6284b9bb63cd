"""A report's figures, from finished results. Nothing here runs a model."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy.special import gammaincinv

from gestured.recognition.models.bundle import Bundle
from gestured.tools.reports.figures import as_json
from gestured.tools.scoring import Score
from gestured_train.evaluation.conditions import conditions_of
from gestured_train.evaluation.episodes import EpisodeResult
from gestured_train.evaluation.intervals import f1_interval
from gestured_train.evaluation.size import bundle_size
from gestured_train.simulation.gestures import CLASSES

Figures = dict[str, Any]

_HOUR_US = 3.6e9


def figures_of(
    bundle: Bundle,
    gesturing: Sequence[EpisodeResult],
    idle: Sequence[EpisodeResult],
    tapping: Sequence[EpisodeResult] = (),
    rooms: Sequence[EpisodeResult] = (),
) -> Figures:
    manifest = bundle.manifest
    scores = [result.score() for result in gesturing]
    total = _total(scores)
    overall = as_json(total, manifest.published)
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
        "macro_f1_95_interval": f1_interval(scores, list(total.gestures) or manifest.published),
        "conditions": conditions,
        "worst_condition": min(labelled, key=lambda name: conditions[name]["macro_f1"], default=None),
        "hand_correct": _hand_correct(gesturing),
        "median_delay_ms": float(np.median(every_delay)) if every_delay else None,
        "delay_ms": {
            name: {"count": len(each), "median": float(np.median(each)), "p90": float(np.quantile(each, 0.9))}
            for name, each in delays.items()
        },
        "idle": _idle(idle),
        "causes": {
            "misses": _by_cause(each for result in gesturing for each in result.miss_causes),
            "false_while_gesturing": _by_cause(each for result in gesturing for each in result.false_causes),
            "false_while_idle": _by_cause(each for result in idle for each in result.false_causes),
        },
        "tapping": _tapping(tapping),
        "rooms": _rooms(rooms),
        "sweep": [_at_threshold(each, gesturing, idle) for each in sorted(gesturing[0].swept)],
        "confusion": _confusion([*gesturing, *idle], manifest.classes),
        "int8_against_float": _against_float(gesturing, manifest.published),
        "size": _size(bundle),
    }


def delays_ms(results: Sequence[EpisodeResult]) -> dict[str, list[float]]:
    """From each stroke's end to its swipe, or to its pinch for those who take each pinch at once."""
    delays = defaultdict(list)
    for result in results:
        for hit in result.stroke_score().hits:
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


def _hours(results: Iterable[EpisodeResult]) -> float:
    return sum(result.duration_us for result in results) / _HOUR_US


def _by_condition(results: Sequence[EpisodeResult]) -> Figures:
    scores = defaultdict(list)
    for result in results:
        score = result.score()
        for condition in conditions_of(result):
            scores[condition].append(score)
    totals = {name: _total(each) for name, each in sorted(scores.items())}
    return {
        name: {
            "wearers": len(scores[name]),
            "gestures": len(total.hits) + len(total.misses),
            "macro_f1": total.macro_f1,
        }
        for name, total in totals.items()
    }


def _hand_correct(results: Sequence[EpisodeResult]) -> float | None:
    """The share of hits that name the hand that made them."""
    verdicts = []
    for result in results:
        hands = {(each.gesture, each.t_us): each.hand for each in result.gestures}
        verdicts += [hands[hit.gesture, hit.t_us] == result.conditions.hand for hit in result.score().hits]
    return sum(verdicts) / len(verdicts) if verdicts else None


def _idle(results: Sequence[EpisodeResult]) -> Figures:
    def rate(some: Sequence[EpisodeResult]) -> Figures:
        return false_rate(sum(len(result.score().false_gestures) for result in some), _hours(some))

    activities = sorted({result.conditions.activity for result in results})
    return rate(results) | {
        "share_with_moving_hand": sum(result.moving_hand_us for result in results)
        / _HOUR_US
        / _hours(results),
        "after_wake": sum(len(result.after_wake) for result in results),
        "by_gesture": dict(
            Counter(each.gesture for result in results for each in result.score().false_gestures)
        ),
        "by_activity": {
            name: rate([result for result in results if result.conditions.activity == name])
            for name in activities
        },
    }


def _by_cause(errors: Iterable[tuple[str, str]]) -> dict[str, Counter[str]]:
    """Each cause's count of each gesture, with the commonest cause first."""
    counts = defaultdict[str, Counter[str]](Counter)
    for gesture, cause in errors:
        counts[str(cause)][gesture] += 1
    return dict(sorted(counts.items(), key=lambda item: (-item[1].total(), item[0])))


def _tapping(results: Sequence[EpisodeResult]) -> Figures | None:
    """Each closure against the pinches of a subscriber that takes them at once."""
    score = _total(result.stroke_score() for result in results)
    closures = len(score.hits) + len(score.misses)
    found = {"closures": closures, "found": len(score.hits), "false": len(score.false_gestures)}
    return found | {"share": len(score.hits) / closures} if closures else None


def _rooms(results: Sequence[EpisodeResult]) -> Figures | None:
    empty = [result for result in results if not result.shows_a_hand]
    present = sum(result.present_us for result in empty) / _HOUR_US
    return {"rooms": len(empty), "share_present": present / _hours(empty)} if empty else None


def _at_threshold(
    threshold: float, gesturing: Sequence[EpisodeResult], idle: Sequence[EpisodeResult]
) -> Figures:
    made, unmade = (
        _total(result.score(result.swept[threshold]) for result in each) for each in (gesturing, idle)
    )
    return {
        "threshold": threshold,
        "macro_f1": made.macro_f1,
        "gestures": len(made.hits) + len(made.misses),
        "misses": len(made.misses),
    } | false_rate(len(unmade.false_gestures), _hours(idle))


def _confusion(results: Sequence[EpisodeResult], classes: Sequence[str]) -> Figures:
    """`steps[true][predicted]`. The bundle may know classes that the simulator does not, and the reverse."""
    names = list(dict.fromkeys([*classes, *CLASSES]))
    steps = np.zeros((len(names), len(names)), int)
    for result in results:
        for true, predicted, count in result.confusion:
            steps[names.index(true), names.index(predicted)] += count
    return {"classes": names, "steps": steps.tolist()}


def _against_float(results: Sequence[EpisodeResult], published: Sequence[str]) -> Figures | None:
    """Both models' F1, on the wearers whom both saw."""
    paired = [result for result in results if result.in_float is not None]
    if not paired:
        return None
    scores = {
        "int8": _total(result.score() for result in paired),
        "float": _total(result.score(result.in_float) for result in paired),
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
