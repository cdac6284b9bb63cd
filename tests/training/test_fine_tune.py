"""`fine-tune`, on the smoke model and simulated wearers who tap."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from gestured.assets import DEFAULT_MODEL
from gestured.recognition.models.bundle import BOX_GRAPH, LOCATOR_GRAPH, read_bundle
from gestured.recognition.models.model import Model
from gestured.recognition.reader import HandReader
from gestured.tools.labels import Label, labels_path, read_labels, write_labels
from gestured_train.data.recordings import write_recording
from gestured_train.simulation.episode import Episode
from gestured_train.simulation.settings import World
from gestured_train.tuning.clips import read_clips
from gestured_train.tuning.traces import trace

WEARERS = ("ann", "bob", "cho", "dev", "eli", "fay")


@pytest.fixture(scope="module")
def simulated(smoke, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wearers")
    for number, name in enumerate(WEARERS):
        (folder / name).mkdir()
        write_recording(folder / name / "trial.raw", Episode(smoke.recipe.world, [number], 8, "tapping"))
    return folder


@pytest.fixture
def wearers(simulated, tmp_path):
    return shutil.copytree(simulated, tmp_path / "wearers")


@pytest.fixture
def tune(smoke, wearers, tmp_path, in_process):
    def run(*options, folder=wearers, model=smoke.bundle):
        options = ["--model", model, "-o", tmp_path / "tuned", "--workers", 1, *options]
        code, printed, errors = in_process("fine-tune", folder, *options)
        assert (tmp_path / "tuned").exists() == (code == 0) or "--force" in errors
        return json.loads(printed) if code == 0 else code, errors

    return run


def test_a_timid_model_gains_on_wearers_whom_it_never_saw(smoke_with_bias, tune, tmp_path, run_gestured):
    model = smoke_with_bias(tmp_path / "timid", -5)
    figures, errors = tune("--updates", 160, "--hold-out", 0.5, "--anchor", 0, model=model)
    assert figures["verdict"] == "gain" and "holds the tuned model" in errors
    assert "no swipe_left, swipe_right was held out" in errors and "no idle time" in errors
    held = figures.pop("held_out_files")
    assert len(held) == len(figures.pop("errors_by_wearer")) == figures["learnt_from"]["wearers"] == 3

    old, new = read_bundle(model), read_bundle(tmp_path / "tuned")
    assert (new.manifest.name, new.manifest.recipe["tuned"]) == ("smoke-tuned", [figures])
    assert {name for name in old.graphs if old.graphs[name] == new.graphs[name]} == {LOCATOR_GRAPH, BOX_GRAPH}
    score = json.loads(run_gestured("score", *held, "--model", tmp_path / "tuned", "--json").stdout)
    assert figures["before"]["macro_f1"] < figures["after"]["macro_f1"] == score["macro_f1"]

    code, errors = tune(model=model)
    assert code == 2 and "--force" in errors


def test_labels_that_teach_harm_leave_the_starting_model(smoke, wearers, tune, tmp_path):
    """Those who are learnt from call each pinch a swipe."""
    options = ["--hold-out", 0.5, "--anchor", 0]
    held = tune(*options, "--updates", 1)[0]["held_out_files"]
    for path in set(map(str, wearers.glob("*/*.raw"))) - set(held):
        labels = read_labels(labels_path(path))
        write_labels(labels_path(path), [replace(label, gesture="swipe_left") for label in labels])
    figures, errors = tune(*options, "--updates", 48, "--force")
    assert figures["after"]["macro_f1"] < figures["before"]["macro_f1"]
    assert figures["verdict"] == "no gain" and "holds the starting model" in errors
    assert read_bundle(tmp_path / "tuned") == read_bundle(smoke.bundle)


def test_one_short_recording_is_too_little_to_tell(smoke, wearers, tune, tmp_path):
    figures, errors = tune(folder=wearers / "ann")
    assert figures["verdict"] == "too little to tell" and "it takes 20 of each" in errors
    assert read_bundle(tmp_path / "tuned") == read_bundle(smoke.bundle)
    assert Model.load(tmp_path / "tuned", "cpu").manifest.name == "smoke"


def test_a_video_is_a_recording(wearers, tune):
    cv2 = pytest.importorskip("cv2")
    for name in WEARERS:
        video = cv2.VideoWriter(
            str(wearers / name / "idle.mp4"), cv2.VideoWriter_fourcc(*"mp4v"), 25, (64, 64)
        )
        for frame in range(13):
            video.write(
                np.roll(np.tile(np.arange(64, dtype=np.uint8)[:, None] * 4, (64, 1, 3)), frame, axis=1)
            )
        video.release()
        write_labels(wearers / name / "idle.labels.csv", [])
    figures, errors = tune("--updates", 1, "--hold-out", 0.5)
    assert figures["held_out"]["recordings"] == 6 and "no idle time" not in errors
    assert figures["held_out"]["seconds"] == pytest.approx(3 * 8.5, abs=0.3)


@pytest.mark.parametrize(
    ("spoil", "options", "cause"),
    [
        (lambda folder: (folder / "bob/trial.labels.csv").unlink(), [], "trial.labels.csv: no such file"),
        (lambda folder: write_labels(folder / "bob/trial.labels.csv", [Label("wave", 1, 2)]), [], "wave"),
        (lambda folder: [path.unlink() for path in folder.glob("*/*")], [], "no .raw file"),
        (lambda folder: None, ["--hold-out", 1], "--hold-out"),
        (lambda folder: None, ["--anchor", "nan"], "--anchor"),
    ],
)
def test_what_is_wrong_is_named(wearers, tune, spoil, options, cause):
    spoil(wearers)
    code, errors = tune(*options)
    assert code == 2 and cause in errors


def test_labels_of_another_time_are_refused(wearers, tune):
    for path in wearers.glob("*/*.labels.csv"):
        write_labels(path, [Label("pinch", t_us, t_us + 1) for t_us in range(10**9, 2 * 10**9, 10**8)])
    code, errors = tune()
    assert code == 2 and "follows no hand through any label" in errors


def test_a_format_1_bundle_cannot_be_tuned(tune, pytestconfig):
    code, errors = tune(model=pytestconfig.rootpath / "tests/data/format1")
    assert (
        code == 2 and "is a bundle of format 1. It still runs" in errors and "gestured-train train" in errors
    )


def test_each_traced_step_has_its_own_crop_and_motion_though_weak_tracks_go_unreported(tmp_path):
    write_recording(tmp_path / "work.raw", Episode(World(bystander_chance=1), [4], 8, "handling"))
    write_labels(tmp_path / "work.labels.csv", [])
    reader = HandReader(Model.load(DEFAULT_MODEL, "cpu"))
    [clip] = read_clips(tmp_path, reader, None)
    steps = [*(step for events in clip.events() for step in reader.steps(events)), *reader.last_steps()]
    hands = [hand for step in steps for hand in step.hands]
    traces = trace([clip], read_bundle(DEFAULT_MODEL), tmp_path / "crops")
    rows = np.sort(traces.steps, order="crop")
    assert len(hands) > 50
    np.testing.assert_array_equal(traces.crops, [hand.crop for hand in hands])
    np.testing.assert_allclose(64 * rows["motion"][:, 2], [hand.palm_px for hand in hands], rtol=1e-5)
