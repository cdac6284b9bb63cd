"""A score as JSON and as a table."""

from collections.abc import Sequence
from dataclasses import asdict
from statistics import median
from typing import Any

from gestured.tools.scoring import Counts, Score

_ROW = "{:<14} {:>6} {:>6} {:>6} {:>10} {:>7} {:>6}"


def as_json(score: Score, names: Sequence[str]) -> dict[str, Any]:
    """`names` are listed even if they were neither labelled nor detected."""
    delays_us = score.delays_us
    return {
        "gestures": {
            name: asdict(counts) | {"precision": counts.precision, "recall": counts.recall, "f1": counts.f1}
            for name, counts in _counts(score, names).items()
        },
        "macro_f1": score.macro_f1,
        "false_per_hour": score.false_per_hour,
        "duration_us": score.duration_us,
        "delay_us": {"median": round(median(delays_us)), "max": max(delays_us)} if delays_us else None,
        "misses": [{"file": miss.recording} | asdict(miss.label) for miss in score.misses if miss.label],
        "false_gestures": [
            {"file": false.recording, "gesture": false.gesture, "t_us": false.t_us}
            for false in score.false_gestures
        ],
    }


def as_table(score: Score, names: Sequence[str]) -> str:
    lines = [
        f"{kind:<7}{outcome.gesture:<14}{outcome.t_us / 1e6:9.2f} s  {outcome.recording}"
        for kind, outcomes in (("missed", score.misses), ("false", score.false_gestures))
        for outcome in outcomes
    ]
    if lines:
        lines.append("")
    lines.append(_ROW.format("gesture", "hit", "false", "missed", "precision", "recall", "F1"))
    for name, counts in _counts(score, names).items():
        tp, fp, fn = counts.tp, counts.fp, counts.fn
        ratios = (
            _figure(counts.precision, tp + fp),
            _figure(counts.recall, tp + fn),
            _figure(counts.f1, tp + fp + fn),
        )
        lines.append(_ROW.format(name, tp, fp, fn, *ratios))
    tally = f"{len(score.false_gestures)} in {score.duration_us / 1e6:.1f} s"
    lines += [
        "",
        f"macro F1       {_figure(score.macro_f1, len(score.gestures))}",
        f"false an hour  {score.false_per_hour:.1f} ({tally})",
    ]
    if delays_us := score.delays_us:
        lines.append(f"median delay   {median(delays_us) / 1000:.0f} ms after the stroke's end")
    return "\n".join(lines)


def _counts(score: Score, names: Sequence[str]) -> dict[str, Counts]:
    return dict.fromkeys(names, Counts()) | dict(score.gestures)


def _figure(ratio: float, cases: int) -> str:
    return f"{ratio:.3f}" if cases else "-"
