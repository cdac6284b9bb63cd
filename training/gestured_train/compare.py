"""Trains several recipes in one folder, and scores their bundles and others on the same simulated events."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from gestured.errors import GesturedError
from gestured.recognition.models.bundle import Bundle, read_bundle, write_bundle
from gestured_train.evaluate import results_of
from gestured_train.evaluation.comparison import comparison_page, comparison_row
from gestured_train.learning.train import assemble, train_together
from gestured_train.recipe import Recipe
from gestured_train.run import Run

PUBLISHED = ("helios-2", "helios-2-2ch", "helios-1")


def compare(
    run: Run, recipes: Sequence[Recipe], finished: Sequence[Bundle], worlds: Sequence[Recipe]
) -> Path:
    """Writes each recipe's bundles, and `comparison.md` and `.json`.

    Each of `worlds` lends its test sets. The first also scores each recipe after each earlier phase.
    """
    names = [recipe.name for recipe in recipes]
    if twice := sorted({name for name in names if names.count(name) > 1}):
        raise GesturedError(f"more than one recipe is called {twice[0]!r}: give each its own `name`")
    by_phase = [list(_trained(replace(run, recipe=recipe))) for recipe in recipes]
    every = [*(bundle for bundles in by_phase for bundle in bundles), *finished]
    final = [*(bundles[-1] for bundles in by_phase), *finished]
    rows = []
    for number, world in enumerate(worlds):
        bundles, testing = final if number else every, replace(run, recipe=world)
        gesturing, idle = (results_of(testing, bundles, name) for name in ("test_gestures", "test_idle"))
        rows += [comparison_row(world.name, *each) for each in zip(bundles, gesturing, idle, strict=True)]
    page = run.folder / "comparison.md"
    page.with_suffix(".json").write_text(json.dumps(rows, indent=2) + "\n", encoding="utf-8")
    page.write_text(comparison_page(rows), encoding="utf-8")
    return page


def _trained(run: Run) -> Iterator[Bundle]:
    """The recipe's bundle after each phase. All but the last have the phase in their names."""
    train_together(run)
    recipe, phases = run.recipe, run.recipe.features.phases
    for phase in phases:
        name = recipe.name if phase == phases[-1] else f"{recipe.name}-{phase}"
        bundle = assemble(run) if phase == phases[-1] else assemble(run, phase)
        folder = run.folder / "bundles" / name
        write_bundle(folder, replace(bundle, manifest=bundle.manifest.model_copy(update={"name": name})))
        yield read_bundle(folder)
