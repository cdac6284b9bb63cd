"""Scores a bundle through the real recognizer, on simulated wearers and scenes that it never saw.

Test episodes are simulated as they are scored, since an hour of them would fill about 15 GB. Only each
shard's results are kept, so a report can be resumed, extended or redrawn without simulating them again.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from gestured.errors import GesturedError
from gestured.recognition.models.bundle import Bundle, read_bundle
from gestured.recognition.models.model import Model
from gestured_train.evaluation.episodes import EpisodeResult, run_episode
from gestured_train.evaluation.figures import Figures, figures_of
from gestured_train.run import Run
from gestured_train.source_digests import RECOGNITION, source_digest

_RESULTS = TypeAdapter(list[EpisodeResult])


def evaluate(run: Run, model: Path, report: Path) -> Figures:
    """Score the bundle in `model`, and write `report.md`, `report.json` and their plots into `report`."""
    # Workers import this module, and have no use for matplotlib or scikit-learn.
    from gestured_train.evaluation.page import as_markdown
    from gestured_train.evaluation.plots import draw_plots

    Model.load(model, "cpu")
    bundle = read_bundle(model)
    report.mkdir(parents=True, exist_ok=True)
    gesturing, *in_float = results_of(run, [bundle, *_float_twins(run, bundle)], "test_gestures")
    for twin in in_float:
        gesturing = [
            replace(one, in_float=other.gestures) for one, other in zip(gesturing, twin, strict=True)
        ]
    idle, tapping, rooms = (
        results_of(run, [bundle], purpose)[0] if getattr(run.recipe.data, purpose) else []
        for purpose in ("test_idle", "test_tapping", "test_rooms")
    )
    figures = figures_of(bundle, gesturing, idle, tapping, rooms)
    (report / "report.json").write_text(json.dumps(figures, indent=2) + "\n", encoding="utf-8")
    (report / "report.md").write_text(as_markdown(figures), encoding="utf-8")
    draw_plots(report, figures, gesturing, idle)
    return figures


def results_of(run: Run, bundles: Sequence[Bundle], purpose: str) -> list[list[EpisodeResult]]:
    """Each bundle's results on the set `data.<purpose>`. A shard is simulated once for all that lack it."""
    shards = run.shard_folders(purpose)
    files = [
        [folder / shard.parent.name / f"{shard.name}.json" for shard in shards]
        for folder in (_results_folder(run, bundle) for bundle in bundles)
    ]
    if missing := [
        number for number in range(len(shards)) if not all(each[number].exists() for each in files)
    ]:
        run.map(purpose, partial(_try_shard, run, bundles, purpose, files), missing)
    return [[result for file in each for result in _read_results(file)] for each in files]


def _float_twins(run: Run, bundle: Bundle) -> list[Bundle]:
    """The bundle as it was before quantisation, if this run made it and quantised it."""
    if (
        not (run.bundle.is_dir() and run.float_bundle.is_dir())
        or read_bundle(run.bundle).graphs != bundle.graphs
    ):
        return []
    twin = read_bundle(run.float_bundle)
    return [twin] if twin.graphs != bundle.graphs else []


def _results_folder(run: Run, bundle: Bundle) -> Path:
    about = bundle.manifest.model_dump(exclude={"name", "recipe", "seed", "mount"})
    return run.path("results", source_digest(RECOGNITION), about)


def _try_shard(
    run: Run, bundles: Sequence[Bundle], purpose: str, files: Sequence[Sequence[Path]], number: int
) -> None:
    lacking = {
        each[number]: bundle for each, bundle in zip(files, bundles, strict=True) if not each[number].exists()
    }
    models = [Model(bundle, "cpu") for bundle in lacking.values()]
    by_episode = [run_episode(episode, models) for episode in run.recipe.episodes(purpose, number)]
    for file, results in zip(lacking, zip(*by_episode, strict=True), strict=True):
        unfinished = file.with_suffix(".partial")
        unfinished.parent.mkdir(parents=True, exist_ok=True)
        unfinished.write_bytes(_RESULTS.dump_json(list(results)))
        unfinished.replace(file)


def _read_results(file: Path) -> list[EpisodeResult]:
    try:
        return _RESULTS.validate_json(file.read_bytes())
    except ValidationError as error:
        raise GesturedError(f"{file} is damaged: delete it, and run again") from error
