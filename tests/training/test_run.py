"""A run's folder notices what is out of date."""

import shutil
from pathlib import Path

import pytest

import gestured
import gestured_train
from gestured_train import source_digests
from gestured_train.learning.phases import checkpoint
from gestured_train.recipe import load_recipe
from gestured_train.run import Run


@pytest.fixture
def sources(tmp_path, monkeypatch):
    """A copy of both packages, which the digests read in place of the real ones."""
    for package in (gestured, gestured_train):
        ignored = shutil.ignore_patterns("__pycache__")
        shutil.copytree(Path(package.__file__).parent, tmp_path / package.__name__, ignore=ignored)
    monkeypatch.setattr(source_digests, "files", lambda package: tmp_path / package)
    yield tmp_path
    source_digests.source_digest.cache_clear()


def names(recipe):
    source_digests.source_digest.cache_clear()
    run = Run(recipe, Path("run"))
    return {
        "patches": run.shard_folders("patches"),
        "frames": run.shard_folders("frames"),
        "locator": checkpoint(run, "locator", ["in_float"]),
        "features": checkpoint(run, "features", ["in_float"]),
        "results": source_digests.source_digest(source_digests.RECOGNITION),
    }


def stale(before, after):
    return {name for name in before if before[name] != after[name]}


@pytest.mark.parametrize(
    ("file", "redone"),
    [
        ("gestured_train/simulation/gestures.py", {"patches", "frames", "locator", "features"}),
        ("gestured/sources/video/event_model.py", {"patches", "frames", "locator", "features"}),
        ("gestured_train/designs/tracked/losses.py", {"locator", "features"}),
        ("gestured/recognition/tracking/counts.py", {"locator", "features", "results"}),
        ("gestured/decisions/trigger.py", {"results"}),
        ("gestured_train/cli.py", set()),
    ],
)
def test_a_changed_source_file_makes_stale_what_it_decides(sources, file, redone):
    before = names(load_recipe("smoke"))
    with (sources / file).open("a") as source:
        source.write("CHANGED = True\n")
    assert stale(before, names(load_recipe("smoke"))) == redone


@pytest.mark.parametrize(
    ("change", "redone"),
    [
        ("world.lux = [10, 20]", {"patches", "frames", "locator", "features"}),
        ("data.frames.shards = 2", {"frames", "locator"}),
        ("features.in_float.updates = 7", {"features"}),
        ("features.quantised.updates = 7\nhead.caution = 1\nthreshold = 0.5", set()),
    ],
)
def test_a_changed_setting_makes_stale_what_it_decides(tmp_path, change, redone):
    (tmp_path / "mine.toml").write_text(f'extends = "smoke"\n{change}')
    assert stale(names(load_recipe("smoke")), names(load_recipe(str(tmp_path / "mine.toml")))) == redone


def test_a_shard_does_not_depend_on_the_process_that_made_it(smoke, tmp_path, check_same_shard):
    (ours := Run(smoke.recipe, tmp_path)).simulate_shard("patches", 1)
    check_same_shard(smoke.shard_folders("patches")[1], ours.shard_folders("patches")[1])
