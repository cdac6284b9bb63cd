"""Scores a bundle through the real recognizer, on simulated wearers and scenes that it never saw.

Test episodes are simulated as they are scored, since an hour of them would fill about 15 GB. Only each
shard's trials are kept, so a report can be resumed, extended or redrawn without simulating them again.
"""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from gestured.errors import GesturedError
from gestured.recognition.bundle import Bundle, read_bundle
from gestured.recognition.stages import Model
from gestured_train.evaluation.figures import Figures, figures_of
from gestured_train.evaluation.trial import Trial, run_trial
from gestured_train.run import Run

_TRIALS = TypeAdapter(list[Trial])


def evaluate(run: Run, model: Path, report: Path) -> Figures:
    """Score the bundle in `model`, and write `report.md`, `report.json` and their plots into `report`."""
    # Workers import this module, and have no use for matplotlib, scikit-learn or PyTorch.
    from gestured_train.evaluation.page import as_markdown
    from gestured_train.evaluation.plots import draw_plots

    Model.load(model, "cpu")
    bundle = read_bundle(model)
    report.mkdir(parents=True, exist_ok=True)
    gesturing, idle = _trials(run, bundle, "test_gestures"), _trials(run, bundle, "test_idle")
    figures = figures_of(bundle, gesturing, idle)
    (report / "report.json").write_text(json.dumps(figures, indent=2) + "\n", encoding="utf-8")
    (report / "report.md").write_text(as_markdown(figures), encoding="utf-8")
    draw_plots(report, figures, gesturing, idle)
    return figures


def _trials(run: Run, bundle: Bundle, purpose: str) -> list[Trial]:
    behaviour = bundle.manifest.model_dump(exclude={"name", "recipe", "seed", "mount"})
    folder = run.path("trials", behaviour)
    files = [folder / shard.parent.name / f"{shard.name}.json" for shard in run.shard_folders(purpose)]
    if missing := [number for number, file in enumerate(files) if not file.exists()]:
        twin = _float_twin(run, bundle) if purpose == "test_gestures" else None
        run.map(purpose, partial(_try_shard, run, bundle, twin, purpose, files), missing)
    return [trial for file in files for trial in _read_trials(file)]


def _float_twin(run: Run, bundle: Bundle) -> Bundle | None:
    from gestured_train.learning.float_twin import float_twin

    return float_twin(run.folder, bundle)


def _try_shard(
    run: Run, bundle: Bundle, twin: Bundle | None, purpose: str, files: Sequence[Path], number: int
) -> None:
    model, in_float = Model(bundle, "cpu"), Model(twin, "cpu") if twin else None
    trials = [run_trial(episode, model, in_float) for episode in run.recipe.episodes(purpose, number)]
    unfinished = files[number].with_suffix(".partial")
    unfinished.parent.mkdir(parents=True, exist_ok=True)
    unfinished.write_bytes(_TRIALS.dump_json(trials))
    unfinished.replace(files[number])


def _read_trials(file: Path) -> list[Trial]:
    try:
        return _TRIALS.validate_json(file.read_bytes())
    except ValidationError as error:
        raise GesturedError(f"{file} is damaged or from another release: delete it, and run again") from error
