"""Scores a bundle through the real recognizer, on simulated wearers and scenes that it never saw.

Test episodes are simulated as they are scored, since an hour of them would fill about 15 GB. Only each
shard's trials are kept, so a report can be resumed, extended or redrawn without simulating them again.
"""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from gestured.errors import GesturedError
from gestured.recognition.models.bundle import Bundle, read_bundle
from gestured.recognition.models.model import Model
from gestured_train.evaluation.figures import Figures, figures_of
from gestured_train.evaluation.trial import Trial, run_trials
from gestured_train.run import Run

_TRIALS = TypeAdapter(list[Trial])


def evaluate(run: Run, model: Path, report: Path) -> Figures:
    """Score the bundle in `model`, and write `report.md`, `report.json` and their plots into `report`."""
    # Workers import this module, and have no use for matplotlib, scikit-learn or PyTorch.
    from gestured_train.evaluation.page import as_markdown
    from gestured_train.evaluation.plots import draw_plots
    from gestured_train.learning.float_twin import float_twin

    Model.load(model, "cpu")
    bundle = read_bundle(model)
    report.mkdir(parents=True, exist_ok=True)
    twin = float_twin(run.folder, bundle)
    gesturing, *twins = trials_of(run, [bundle, twin] if twin else [bundle], "test_gestures")
    if twins:
        gesturing = [
            replace(one, in_float=other.gestures) for one, other in zip(gesturing, twins[0], strict=True)
        ]
    [idle] = trials_of(run, [bundle], "test_idle")
    figures = figures_of(bundle, gesturing, idle)
    (report / "report.json").write_text(json.dumps(figures, indent=2) + "\n", encoding="utf-8")
    (report / "report.md").write_text(as_markdown(figures), encoding="utf-8")
    draw_plots(report, figures, gesturing, idle)
    return figures


def trials_of(run: Run, bundles: Sequence[Bundle], purpose: str) -> list[list[Trial]]:
    """Each bundle's trials on the set `data.<purpose>`. A shard is simulated once for all that lack it."""
    shards = run.shard_folders(purpose)
    files = [
        [folder / shard.parent.name / f"{shard.name}.json" for shard in shards]
        for folder in (_trials_folder(run, bundle) for bundle in bundles)
    ]
    if missing := [
        number for number in range(len(shards)) if not all(each[number].exists() for each in files)
    ]:
        run.map(purpose, partial(_try_shard, run, bundles, purpose, files), missing)
    return [[trial for file in each for trial in _read_trials(file)] for each in files]


def _trials_folder(run: Run, bundle: Bundle) -> Path:
    """A float twin has its bundle's manifest, so the hashes there do not tell the two apart."""
    graphs = [hashlib.sha256(graph).hexdigest() for graph in (bundle.locator_graph, bundle.feature_graph)]
    return run.path("trials", graphs, bundle.manifest.model_dump(exclude={"name", "recipe", "seed", "mount"}))


def _try_shard(
    run: Run, bundles: Sequence[Bundle], purpose: str, files: Sequence[Sequence[Path]], number: int
) -> None:
    lacking = {
        each[number]: bundle for each, bundle in zip(files, bundles, strict=True) if not each[number].exists()
    }
    models = [Model(bundle, "cpu") for bundle in lacking.values()]
    by_episode = [run_trials(episode, models) for episode in run.recipe.episodes(purpose, number)]
    for file, trials in zip(lacking, zip(*by_episode, strict=True), strict=True):
        unfinished = file.with_suffix(".partial")
        unfinished.parent.mkdir(parents=True, exist_ok=True)
        unfinished.write_bytes(_TRIALS.dump_json(list(trials)))
        unfinished.replace(file)


def _read_trials(file: Path) -> list[Trial]:
    try:
        return _TRIALS.validate_json(file.read_bytes())
    except ValidationError as error:
        raise GesturedError(f"{file} is damaged or from another release: delete it, and run again") from error
