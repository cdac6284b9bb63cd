"""Trains several recipes in one folder, and scores their bundles on the same simulated events."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gestured.errors import GesturedError
from gestured.recognition.models.bundle import Bundle, read_bundle, write_bundle
from gestured.tools.scoring import Score, merge_pinches, score_by_kind
from gestured_train.evaluate import results_of
from gestured_train.evaluation.episodes import EpisodeResult
from gestured_train.evaluation.figures import Figures, figures_of
from gestured_train.evaluation.page import table
from gestured_train.learning.train import assemble, train_together
from gestured_train.recipe import Recipe
from gestured_train.run import Run


def compare(run: Run, recipes: Sequence[Recipe]) -> Path:
    """Writes each bundle and `comparison.md` and `.json`. The test sets are those of the run's own recipe."""
    names = [recipe.name for recipe in recipes]
    if twice := sorted({name for name in names if names.count(name) > 1}):
        raise GesturedError(f"more than one recipe is called {twice[0]!r}: give each its own `name`")
    bundles = []
    for recipe in recipes:
        folder = run.folder / "bundles" / recipe.name
        train_together(own := replace(run, recipe=recipe))
        write_bundle(folder, assemble(own))
        bundles.append(read_bundle(folder))
    gesturing, idle = (results_of(run, bundles, purpose) for purpose in ("test_gestures", "test_idle"))
    rows = [_row(*each) for each in zip(bundles, gesturing, idle, strict=True)]
    page = run.folder / "comparison.md"
    page.with_suffix(".json").write_text(json.dumps(rows, indent=2) + "\n", encoding="utf-8")
    page.write_text(_as_markdown(rows), encoding="utf-8")
    return page


def _row(bundle: Bundle, gesturing: Sequence[EpisodeResult], idle: Sequence[EpisodeResult]) -> Figures:
    figures = figures_of(bundle, gesturing, idle)
    merged = sum((score_by_kind(merge_pinches, each.gestures, each.labels) for each in gesturing), Score())
    best = max(figures["sweep"], key=lambda row: row["macro_f1"])
    return {
        key: figures[key] for key in ("simulated", "model", "threshold", "wearers", "gestures", "macro_f1")
    } | {
        "macro_f1_pinches_merged": merged.macro_f1,
        "best": {key: best[key] for key in ("threshold", "macro_f1")},
        "idle": {key: figures["idle"][key] for key in ("hours", "false_gestures")},
        "size": {key: figures["size"][key] for key in ("parameters", "mflops")},
    }


def _as_markdown(rows: Sequence[Figures]) -> str:
    first = rows[0]
    made = sum(counts["tp"] + counts["fn"] for counts in first["gestures"].values())
    header = ["Recipe", *first["gestures"], "Macro F1", "Pinches merged", "At its best threshold"]
    cells = (
        [
            f"`{row['model']['name']}`",
            *(f"{counts['f1']:.2f}" for counts in row["gestures"].values()),
            f"{row['macro_f1']:.2f}",
            f"{row['macro_f1_pinches_merged']:.2f}",
            "{macro_f1:.2f} at {threshold:g}".format(**row["best"]),
            row["idle"]["false_gestures"],
            f"{row['size']['parameters'] / 1000:.0f}k",
            f"{row['size']['mflops']:.1f}",
        ]
        for row in rows
    )
    return (
        "# Recipes compared on simulated wearers\n\n"
        "**Every figure here is simulated. None comes from a real wearer or camera.** Each bundle ran "
        f"through the real recognizer at its own threshold, on the same {made} gestures of "
        f"{first['wearers']} unseen wearers and the same {first['idle']['hours'] * 60:.3g} idle minutes. "
        "The best threshold was picked on those gestures, so that column flatters every recipe.\n\n"
        f"{table([*header, 'False when idle', 'Parameters', 'MFLOPs'], cells)}\n"
    )
