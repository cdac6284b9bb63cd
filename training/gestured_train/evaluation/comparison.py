"""The figures and tables that set several bundles side by side."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from gestured.decisions.trigger import PINCH
from gestured.recognition.models.bundle import Bundle
from gestured.tools.reports.figures import as_json
from gestured.tools.scoring import Score, merge_pinches, score_recording
from gestured_train.evaluation.episodes import EpisodeResult
from gestured_train.evaluation.figures import Figures, figures_of
from gestured_train.evaluation.intervals import f1_interval
from gestured_train.evaluation.page import table


def comparison_row(
    world: str, bundle: Bundle, gesturing: Sequence[EpisodeResult], idle: Sequence[EpisodeResult]
) -> Figures:
    """`merged` has the papers' figures, in which a pinch and a double pinch are one gesture."""
    figures, merged = figures_of(bundle, gesturing, idle), [_merged_score(each) for each in gesturing]
    names = list(dict.fromkeys(map(merge_pinches, bundle.manifest.published)))
    total = sum(merged, Score())
    totals = as_json(total, names)["gestures"]
    best = max(figures["sweep"], key=lambda row: row["macro_f1"])
    copied = "simulated", "model", "threshold", "wearers", "gestures", "macro_f1", "macro_f1_95_interval"
    return {key: figures[key] for key in copied} | {
        "world": world,
        "merged": {name: totals[name] | {"f1_95_interval": f1_interval(merged, [name])} for name in names},
        "macro_f1_pinches_merged": total.macro_f1,
        "best": {key: best[key] for key in ("threshold", "macro_f1")},
        "idle": figures["idle"],
        "size": {key: figures["size"][key] for key in ("parameters", "mflops")},
    }


def _merged_score(result: EpisodeResult) -> Score:
    gestures = [replace(each, gesture=merge_pinches(each.gesture)) for each in result.gestures]
    labels = [replace(each, gesture=merge_pinches(each.gesture)) for each in result.labels]
    return score_recording(gestures, labels, result.duration_us)


def comparison_page(rows: Sequence[Figures]) -> str:
    sections = (_section(list(each)) for _, each in groupby(rows, lambda row: row["world"]))
    return (
        "# Models compared on simulated wearers\n\n"
        "**Every figure here is simulated. None comes from a real wearer or camera.** Each bundle ran "
        "through the real recognizer at its own threshold. Brackets hold 95% intervals. The best threshold "
        "was picked on the test gestures, so that column flatters every model.\n\n" + "\n".join(sections)
    )


def _section(rows: Sequence[Figures]) -> str:
    first = rows[0]
    names = [name for name in first["merged"] if all(name in row["merged"] for row in rows)]
    made = sum(counts["tp"] + counts["fn"] for counts in first["gestures"].values())
    header = ["Model", *("Either pinch" if name == PINCH else name for name in names), "Macro F1"]
    header += ["At its best threshold", "False an idle hour", "Parameters", "MFLOPs"]
    cells = (
        [
            f"`{row['model']['name']}`",
            *(_with_interval(row["merged"][name], "f1", 2) for name in names),
            _with_interval(row, "macro_f1", 2),
            "{macro_f1:.2f} at {threshold:g}".format(**row["best"]),
            _with_interval(row["idle"], "per_hour", 0),
            f"{row['size']['parameters'] / 1000:.0f}k",
            f"{row['size']['mflops']:.0f}",
        ]
        for row in rows
    )
    return (
        f"## The world of `{first['world']}`\n\n{made} gestures of {first['wearers']} unseen wearers, and "
        f"{first['idle']['hours'] * 60:.3g} idle minutes.\n\n{table(header, cells)}\n"
    )


def _with_interval(figures: Figures, key: str, places: int) -> str:
    low, high = figures[f"{key}_95_interval"]
    return f"{figures[key]:.{places}f} ({low:.{places}f} to {high:.{places}f})"
