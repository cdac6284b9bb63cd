"""The smoke recipe, from simulation to a bundle that the runtime serves."""

import json
import subprocess
import sys

import pytest
from matplotlib.image import imread

from gestured.recognition.bundle import read_bundle
from gestured_train.recipe import RECIPES, load_recipe
from gestured_train.run import Run


def gestured_train(*arguments):
    command = [sys.executable, "-m", "gestured_train", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    folder = tmp_path_factory.mktemp("smoke")
    options = ["--recipe", "smoke", "--run", folder]
    result = gestured_train("train", *options, "--workers", 2)
    assert result.returncode == 0, result.stderr
    return folder, options


def test_an_exported_bundle_names_its_recipe_and_scores_a_simulated_recording(smoke, tmp_path, run_gestured):
    bundle, recording = tmp_path / "bundle", tmp_path / "wearer.raw"
    assert gestured_train("export", bundle, *smoke[1]).returncode == 0
    manifest = read_bundle(bundle).manifest
    assert (manifest.recipe, manifest.seed) == (load_recipe("smoke").model_dump(mode="json"), 1)

    assert gestured_train("record", recording, "--seconds", 2, "--seed", 1).returncode == 0
    score = json.loads(run_gestured("score", recording, "--model", bundle, "--json").stdout)
    labels = len(recording.with_suffix(".labels.csv").read_text().splitlines()) - 1
    assert sum(counts["tp"] + counts["fn"] for counts in score["gestures"].values()) == labels > 0


def test_training_again_redoes_nothing_and_gives_the_same_bundle(smoke):
    folder, options = smoke
    hashes = read_bundle(folder / "bundle").manifest.sha256
    times = {path: path.stat().st_mtime_ns for path in folder.rglob("*-*")}
    assert gestured_train("train", *options).returncode == 0
    assert {path: path.stat().st_mtime_ns for path in folder.rglob("*-*")} == times
    assert read_bundle(folder / "bundle").manifest.sha256 == hashes


def test_a_shard_does_not_depend_on_the_process_that_made_it(smoke, tmp_path):
    theirs, ours = (Run(load_recipe("smoke"), folder) for folder in (smoke[0], tmp_path))
    ours.simulate_shard("patches", 1)
    contents = [
        {path.name: path.read_bytes() for path in run.shard_folders("patches")[1].iterdir()}
        for run in (theirs, ours)
    ]
    assert contents[0] == contents[1] != {}


def test_evaluation_counts_every_unseen_gesture(smoke):
    report = json.loads(gestured_train("evaluate", *smoke[1], "--workers", 1).stdout)
    made = sum(len(episode.gestures) for episode in load_recipe("smoke").episodes("test_gestures", 0))
    assert sum(counts["tp"] + counts["fn"] for counts in report["gestures"].values()) == made > 0
    assert report["idle"]["hours"] == pytest.approx(4 / 3600)


def test_preview_draws_a_sheet(tmp_path):
    assert gestured_train("preview", tmp_path / "sheet.png", "--seconds", 1.5).returncode == 0
    assert imread(tmp_path / "sheet.png")[..., :3].std() > 0.2


def test_a_recording_is_not_replaced_unasked(tmp_path):
    (path := tmp_path / "mine.raw").write_text("precious")
    result = gestured_train("record", path)
    assert (result.returncode, path.read_text()) == (2, "precious")
    assert "--force" in result.stderr


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("seed = 1", "sead = 1", "sead"),
        ("shards = 2", "shards = 0", "data.patches.shards"),
        ("seed = 1", "seed = ", "not TOML"),
        ("[data]", "[surface]\nstep_us = 50000\n[data]", "multiple of 8000"),
        ("[data]", "[world.sensor]\ncontrast_threshold = [0, 0.2]\n[data]", "contrast_threshold"),
        ("[data]", "[world]\nlux = [100, 10]\n[data]", "lux"),
    ],
)
def test_a_bad_recipe_is_refused_by_name(tmp_path, old, new, cause):
    (recipe := tmp_path / "mine.toml").write_text((RECIPES / "smoke.toml").read_text().replace(old, new))
    result = gestured_train("train", "--recipe", recipe, "--run", tmp_path / "run")
    assert result.returncode == 2
    assert cause in result.stderr
    assert "Traceback" not in result.stderr
