"""The published systems: their labels and crops, and their recipes from training to the daemon."""

import json
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
import torch
from gestured.recognition.tracking.crop import Aim
from gestured_train.learning.data import BoxBatches, Steps
from gestured_train.simulation.labelling import window_labels

from gestured import Recognizer, read_raw
from gestured.assets import DEMO_RECORDING
from gestured.recognition.models.bundle import read_bundle
from gestured.recognition.models.model import Model
from gestured.recognition.surface import stack
from gestured_train.learning.phases import train_backbone
from gestured_train.recipe import load_recipe
from gestured_train.run import Run
from gestured_train.simulation.gestures import CLASSES
from gestured_train.simulation.performer import Span

CUT_DOWN = {
    "helios-1": ["in_float"],
    "helios-2-6ch-rotated": ["in_float", "rotated"],
    "helios-2-2ch-qat-scratch": ["quantised"],
}


@pytest.fixture(scope="module")
def compared(tmp_path_factory, gestured_train):
    folder = tmp_path_factory.mktemp("comparison")
    for name, phases in CUT_DOWN.items():
        schedules = "\n".join(f"features.{phase} = {{ updates = 10, batch = 8 }}" for phase in phases)
        (folder / f"{name}.toml").write_text(f"""
            extends = "{name}"
            locator.{phases[0]} = {{ updates = 40, batch = 8 }}
            {schedules}
            [data]
            patches = {{ shards = 1, per_shard = 2, seconds = 3 }}
            frames = {{ shards = 1, per_shard = 3 }}
            test_gestures = {{ shards = 1, per_shard = 1, seconds = 4 }}
            test_idle = {{ shards = 1, per_shard = 1, seconds = 1.2 }}
        """)
    result = gestured_train("compare", *(folder / f"{name}.toml" for name in CUT_DOWN), "--run", folder)
    assert result.returncode == 0, result.stderr
    return folder


@pytest.mark.parametrize(("stroke_ms", "steps"), [(136, []), (144, [12, 13]), (320, [12, 13, 14, 15])])
def test_a_stroke_is_labelled_only_where_it_fills_most_of_a_window(stroke_ms, steps):
    stroke = Span("swipe_left", 896_000, 896_000 + 1000 * stroke_ms)
    spans = [Span("rest", 0, stroke.start_us), stroke, Span("rest", stroke.end_us, 2_000_000)]
    episode = SimpleNamespace(
        duration_us=2_000_000, spans=spans, gestures=[stroke], in_view=np.ones(251, bool)
    )
    labels = window_labels(episode, 80_000, 240_000)
    assert np.flatnonzero(labels != CLASSES.index("rest")).tolist() == steps


def test_the_comparison_scores_every_recipe_on_the_same_gestures(compared):
    rows = json.loads((compared / "comparison.json").read_text())
    [episode] = load_recipe(str(compared / "helios-1.toml")).episodes("test_gestures", 0)
    assert [row["model"]["name"] for row in rows] == list(CUT_DOWN)
    for row in rows:
        assert sum(each["tp"] + each["fn"] for each in row["gestures"].values()) == len(episode.gestures) > 0
        assert f"| `{row['model']['name']}` |" in (compared / "comparison.md").read_text()
    # Only a longer window needs shards of its own.
    assert len(list(compared.glob("patches-*"))) == 2


@pytest.mark.parametrize(("name", "kind"), [("helios-1", "FLOAT"), ("helios-2-2ch-qat-scratch", "UINT8")])
def test_a_graph_is_in_float_unless_it_was_quantised(compared, name, kind):
    bundle = read_bundle(compared / "bundles" / name)
    for graph in (bundle.locator_graph, bundle.feature_graph):
        [output] = onnx.load_from_string(graph).graph.output
        assert output.type.tensor_type.elem_type == getattr(onnx.TensorProto, kind)


@pytest.mark.parametrize("name", CUT_DOWN)
def test_the_runtime_computes_what_was_trained(compared, name):
    recipe, model = (
        load_recipe(str(compared / f"{name}.toml")),
        Model.load(compared / "bundles" / name, "cpu"),
    )
    run = Run(recipe, compared)
    network = train_backbone(run, "features", recipe.features.phases)
    steps = Steps.read(run.shard_folders("patches"), recipe.surface)
    images, truth = BoxBatches(steps, 32, rotated=False)(np.random.default_rng(0), 1, 0)
    with torch.no_grad():
        [trained] = network.dense(network.maps(torch.from_numpy(images))[-1].flatten(1)).softmax(dim=1)
    [row] = np.flatnonzero((steps.truth["box"] == truth["box"]).all(axis=1))
    image = stack(list(steps.crop(row, Aim(*truth["aim"][0].tolist()), 32)), recipe.surface)
    np.testing.assert_allclose(model.glance(image)[1], trained, atol=0.01)


@pytest.mark.parametrize(("rotated", "low", "high"), [(False, 0, 0), (True, 25, 40)])
def test_only_the_fine_tune_turns_its_crops(compared, rotated, low, high):
    recipe = load_recipe(str(compared / "helios-2-6ch-rotated.toml"))
    steps = Steps.read(Run(recipe, compared).shard_folders("patches"), recipe.surface)
    _, truth = BoxBatches(steps, 8, rotated)(np.random.default_rng(0), 300, 0)
    degrees = np.abs(np.degrees(truth["aim"][:, 3]))
    assert (degrees.min(), degrees.max()) == pytest.approx((low, high), abs=0.5)


@pytest.mark.parametrize("name", CUT_DOWN)
def test_the_daemon_serves_it(compared, name, start_daemon):
    folder = compared / "bundles" / name
    recognizer = Recognizer(folder)
    readings = [step.reading for events in read_raw(DEMO_RECORDING) for step in recognizer.steps(events)]
    assert any(each.aim for each in readings)
    assert all(each.scores.sum() == pytest.approx(each.presence, abs=1e-5) for each in readings if each.aim)
    assert (
        start_daemon("serve", "--model", folder, "--replay", DEMO_RECORDING, "--speed", 20).finish()[0] == 0
    )


def test_it_cannot_be_fine_tuned_on_recordings(compared, tmp_path, gestured_train):
    options = ["--model", compared / "bundles" / "helios-1", "-o", tmp_path / "tuned"]
    result = gestured_train("fine-tune", DEMO_RECORDING, *options)
    assert result.returncode == 2 and "of the helios design" in result.stderr


def test_two_recipes_of_one_name_are_refused(tmp_path, gestured_train):
    result = gestured_train("compare", "smoke", "smoke", "--run", tmp_path)
    assert result.returncode == 2 and "called 'smoke'" in result.stderr
