"""The smoke recipe, from simulation to a bundle that the runtime serves."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.image import imread

from gestured.assets import DEFAULT_MODEL
from gestured.decisions.recognizer import Recognizer
from gestured.recognition.models.bundle import read_bundle
from gestured.recognition.models.model import Model
from gestured.sources.raw import RawRecording
from gestured.tools.labels import Label, labels_path, write_labels
from gestured.tools.replay import replay_steps
from gestured_train.cli import main
from gestured_train.learning.float_twin import float_twin
from gestured_train.recipe import RECIPES, load_recipe
from gestured_train.run import Run
from gestured_train.simulation.labelling import excused, step_truth, stroke_starts


@pytest.fixture
def in_process(capsys):
    """The command without a second import of PyTorch: its exit code, output and errors."""

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(each) for each in arguments])
        return ended.value.code, *capsys.readouterr()

    return run


@pytest.fixture(scope="module")
def smoke(tmp_path_factory, gestured_train):
    folder = tmp_path_factory.mktemp("smoke")
    options = ["--recipe", "smoke", "--run", folder]
    result = gestured_train("train", *options, "--workers", 2)
    assert result.returncode == 0, result.stderr
    return folder, options


@pytest.fixture
def recordings(smoke, tmp_path):
    streams = Run(load_recipe("smoke"), smoke[0]).shard_folders("streams")[0]
    return shutil.copytree(streams, tmp_path / "mine", ignore=shutil.ignore_patterns("*.npy"))


def test_an_exported_bundle_names_its_recipe_and_scores_a_simulated_recording(
    smoke, tmp_path, run_gestured, gestured_train
):
    bundle, recording = tmp_path / "bundle", tmp_path / "wearer.raw"
    assert gestured_train("export", bundle, *smoke[1]).returncode == 0
    manifest = read_bundle(bundle).manifest
    assert (manifest.recipe, manifest.seed) == (load_recipe("smoke").model_dump(mode="json"), 1)

    assert gestured_train("record", recording, "--seconds", 2, "--seed", 1).returncode == 0
    score = json.loads(run_gestured("score", recording, "--model", bundle, "--json").stdout)
    labels = len(recording.with_suffix(".labels.csv").read_text().splitlines()) - 1
    assert sum(counts["tp"] + counts["fn"] for counts in score["gestures"].values()) == labels > 0


def test_training_again_redoes_nothing_and_gives_the_same_bundle(smoke, gestured_train):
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


def test_evaluation_counts_every_unseen_gesture(smoke, gestured_train):
    report = json.loads(gestured_train("evaluate", *smoke[1], "--workers", 1).stdout)
    made = sum(len(episode.gestures) for episode in load_recipe("smoke").episodes("test_gestures", 0))
    assert sum(counts["tp"] + counts["fn"] for counts in report["gestures"].values()) == made > 0
    assert report["idle"]["hours"] == pytest.approx(4 / 3600)


def test_training_ends_with_a_report(smoke):
    figures = json.loads((smoke[0] / "report" / "report.json").read_text())
    assert figures["model"]["sha256"] == read_bundle(smoke[0] / "bundle").manifest.sha256
    episodes = (
        each for name in ("test_gestures", "test_idle") for each in load_recipe("smoke").episodes(name, 0)
    )
    truth = np.concatenate([step_truth(episode, 80_000) for episode in episodes])
    assert len(truth) == 12 / 0.08
    assert (
        np.sum(figures["confusion"]["steps"])
        == np.sum(excused(truth, 80_000) < 0) + stroke_starts(truth).sum()
    )
    assert figures["int8_against_float"]["wearers"] == figures["wearers"] == 2
    own = next(row for row in figures["sweep"] if row["threshold"] == figures["threshold"])
    assert (own["macro_f1"], own["per_hour"]) == (figures["macro_f1"], figures["idle"]["per_hour"])
    assert len(list((smoke[0] / "report").glob("*.png"))) == 5


def test_a_longer_evaluation_simulates_only_its_new_shards(smoke, tmp_path, in_process):
    def kept():
        return {path: path.stat().st_mtime_ns for path in smoke[0].glob("trials-*/*/*")}

    before, arguments = kept(), ["evaluate", *smoke[1], "--idle-shards", 2, "-o", tmp_path]
    assert json.loads(in_process(*arguments)[1])["idle"]["hours"] == pytest.approx(8 / 3600)
    assert before.items() < kept().items() and len(kept()) == len(before) + 1 == 4
    code, _, errors = in_process(*arguments)
    assert code == 2 and "--force" in errors


def test_the_float_twin_is_near_its_bundle_and_belongs_to_no_other(smoke, recordings):
    bundle = read_bundle(smoke[0] / "bundle")

    def first_vector(each):
        recognizer = Recognizer(Model(each, "cpu"))
        next(
            step
            for step in replay_steps(RawRecording(recordings / "000.raw"), recognizer)
            if step.reading.aim
        )
        return recognizer.stages.vector

    in_int8, in_float = first_vector(bundle), first_vector(float_twin(smoke[0], bundle))
    assert 0 < np.linalg.norm(in_float - in_int8) < 0.3 * np.linalg.norm(in_int8)
    assert float_twin(smoke[0], replace(bundle, feature_graph=bundle.locator_graph)) is None
    assert float_twin(recordings, bundle) is None


def test_fine_tuning_learns_a_prompts_label_and_records_that_it_did(recordings, tmp_path, in_process):
    # The held-out recording is a copy, since the label is made up.
    shutil.copy(recordings / "000.raw", recordings / "001.raw")
    for path in recordings.glob("*.raw"):
        write_labels(labels_path(path), [Label("swipe_left", 500_000, 2_500_000)])
    model, output = DEFAULT_MODEL, tmp_path / "tuned"
    options = ["-o", output, "--anchor", 0, "--updates", 150]
    code, printed, errors = in_process("fine-tune", recordings, *options)
    assert code == 0 and "no swipe_right, pinch, double_pinch was learnt from" in errors
    figures, old, new = json.loads(printed), read_bundle(model), read_bundle(output)
    assert figures["before"]["macro_f1"] < figures["after"]["macro_f1"] == 1
    assert len(figures.pop("held_out_files")) == 1
    assert (new.manifest.name, new.manifest.recipe["tuned"]) == ("default-tuned", [figures])
    assert figures["from"]["sha256"] == old.manifest.sha256
    assert (new.locator_graph, new.feature_graph) == (old.locator_graph, old.feature_graph)
    assert np.array_equal(new.layers["aim.weight"], old.layers["aim.weight"])

    code, _, errors = in_process("fine-tune", recordings, *options)
    assert code == 2 and "--force" in errors


def test_a_firm_anchor_holds_the_weights_on_one_idle_recording(smoke, recordings, tmp_path, in_process):
    write_labels(recordings / "000.labels.csv", [])
    model, output = smoke[0] / "bundle", tmp_path / "tuned"
    options = ["--model", model, "-o", output, "--anchor", 1e7, "--updates", 150]
    figures = json.loads(in_process("fine-tune", recordings / "000.raw", *options)[1])
    assert figures["after"]["macro_f1"] is None
    assert figures["held_out"]["seconds"] == pytest.approx(0.75, abs=0.05)
    old, new = read_bundle(model).layers, read_bundle(output).layers
    assert all(np.linalg.norm(new[name] - old[name]) < 0.01 * np.linalg.norm(old[name]) for name in old)


@pytest.mark.parametrize(
    ("spoil", "options", "cause"),
    [
        (lambda folder: (folder / "001.labels.csv").unlink(), [], "001.labels.csv: no such file"),
        (lambda folder: write_labels(folder / "000.labels.csv", [Label("wave", 1, 2)]), [], "wave"),
        (lambda folder: [path.unlink() for path in folder.iterdir()], [], "no .raw file"),
        (lambda folder: None, ["--hold-out", 1], "--hold-out"),
        (lambda folder: None, ["--anchor", "nan"], "--anchor"),
    ],
)
def test_fine_tuning_names_what_is_wrong(smoke, recordings, tmp_path, in_process, spoil, options, cause):
    spoil(recordings)
    model, output = smoke[0] / "bundle", tmp_path / "tuned"
    code, _, errors = in_process("fine-tune", recordings, "--model", model, "-o", output, *options)
    assert code == 2 and cause in errors
    assert not output.exists()


def test_preview_draws_a_sheet(tmp_path, gestured_train):
    assert gestured_train("preview", tmp_path / "sheet.png", "--seconds", 1.5).returncode == 0
    assert imread(tmp_path / "sheet.png")[..., :3].std() > 0.2


def test_a_recording_is_not_replaced_unasked(tmp_path, gestured_train):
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
def test_a_bad_recipe_is_refused_by_name(tmp_path, old, new, cause, gestured_train):
    (recipe := tmp_path / "mine.toml").write_text((RECIPES / "smoke.toml").read_text().replace(old, new))
    result = gestured_train("train", "--recipe", recipe, "--run", tmp_path / "run")
    assert result.returncode == 2
    assert cause in result.stderr
    assert "Traceback" not in result.stderr
