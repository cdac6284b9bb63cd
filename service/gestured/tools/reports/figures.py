"""Scores as JSON, which `tables` then lays out for people."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from statistics import fmean, median
from typing import Any

from gestured.tools.evaluation import Evaluation, Totals
from gestured.tools.scoring import Counts, Outcome, Score

Report = dict[str, Any]


def as_json(score: Score, names: Sequence[str]) -> Report:
    """`names` are listed even if they were neither labelled nor detected."""
    return _summary(score, names) | {
        "misses": [_miss(miss) for miss in score.misses],
        "false_gestures": [_false(false) for false in score.false_gestures],
    }


def full_report(evaluation: Evaluation, rival: Evaluation | None = None) -> Report:
    """All that `as_json` gives, and what needs the recordings apart or the steps' scores."""
    names, score = evaluation.names, evaluation.total.score
    folders = {name: _folder(totals, names) for name, totals in evaluation.folders.items()}
    report = as_json(score, names) | {
        "misses": [_miss(miss) | asdict(evaluation.clues[miss]) for miss in score.misses],
        "model": evaluation.manifest.name,
        "threshold": evaluation.threshold,
        "merged_pinch": _counts(evaluation.total.merged_pinch),
        "confusions": [
            {"labelled": labelled, "detected": detected, "count": count}
            for (labelled, detected), count in evaluation.confusions.most_common()
        ],
        "folders": folders,
        "across_folders": _across(list(folders.values())),
    }
    if wake := evaluation.subscription.wake:
        wakes = evaluation.wakes
        report["wake"] = {
            "gesture": wake,
            "labelled": len(wakes.hits),
            "false": len(wakes.false_gestures),
            "false_per_hour": wakes.false_per_hour,
        }
    if evaluation.sweep:
        report["sweep"] = [
            {"threshold": threshold} | _summary(swept, names) for threshold, swept in evaluation.sweep.items()
        ]
    if rival:
        report["compared"] = full_report(rival) | {
            "gained": [_miss(miss) for miss in evaluation.misses_not_in(rival)],
            "lost": [_miss(miss) for miss in rival.misses_not_in(evaluation)],
            "new_false": [_false(false) for false in rival.false_not_in(evaluation)],
            "gone_false": [_false(false) for false in evaluation.false_not_in(rival)],
        }
    return report


def labelled_f1(summary: Report) -> dict[str, float]:
    """The F1 of what was labelled there. A wearer who was never asked for a gesture has none for it."""
    rows = summary["gestures"] | {"merged_pinch": summary["merged_pinch"]}
    f1 = {name: counts["f1"] for name, counts in rows.items() if counts["tp"] + counts["fn"]}
    return f1 | {"macro_f1": summary["macro_f1"]} if f1 else {}


def _summary(score: Score, names: Sequence[str]) -> Report:
    gestures: Mapping[str, Counts] = dict.fromkeys(names, Counts()) | dict(score.gestures)
    delays_us = score.delays_us
    return {
        "gestures": {name: _counts(counts) for name, counts in gestures.items()},
        "macro_f1": score.macro_f1,
        "false_per_hour": score.false_per_hour,
        "duration_us": score.duration_us,
        "delay_us": {"median": round(median(delays_us)), "max": max(delays_us)} if delays_us else None,
    }


def _folder(totals: Totals, names: Sequence[str]) -> Report:
    return _summary(totals.score, names) | {"merged_pinch": _counts(totals.merged_pinch)}


def _across(folders: list[Report]) -> Report:
    values = defaultdict(list)
    for folder in folders:
        for name, f1 in labelled_f1(folder).items():
            values[name].append(f1)
    return {
        "mean": {name: fmean(each) for name, each in values.items()},
        "median": {name: median(each) for name, each in values.items()},
    }


def _counts(counts: Counts) -> Report:
    return asdict(counts) | {"precision": counts.precision, "recall": counts.recall, "f1": counts.f1}


def _false(false: Outcome) -> Report:
    return {"file": false.recording, "gesture": false.gesture, "t_us": false.t_us}


def _miss(miss: Outcome) -> Report:
    return {"file": miss.recording} | (asdict(miss.label) if miss.label else {})
