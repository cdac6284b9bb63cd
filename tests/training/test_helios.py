"""The published systems: their labels and crops, and their recipes from training to the daemon."""

import json

import numpy as np
import onnx
import pytest
import torch

from gestured import read_raw
from gestured.assets import DEMO_RECORDING
from gestured.recognition.models.bundle import FEATURE_GRAPH, HEAD_GRAPH, LOCATOR_GRAPH, read_bundle
from gestured.recognition.models.model import Model
from gestured.recognition.reader import HandReader
from gestured_train.cli import main
from gestured_train.data.truth import NO_STROKE
from gestured_train.designs import new_network
from gestured_train.designs.helios.batches import BoxBatches
from gestured_train.designs.helios.labels import UNLABELLED, by_stroke_end, by_window_share
from gestured_train.learning.phases import train_network
from gestured_train.recipe import load_recipe
from gestured_train.run import Run
from gestured_train.simulation.gestures import CLASSES
from gestured_train.tuning.weights import load_weights

REST, SWIPE = CLASSES.index("rest"), CLASSES.index("swipe_left")

CUT_DOWN = {
    "helios-1": ["in_float"],
    "helios-2-6ch-rotated": ["in_float", "rotated"],
    "helios-2-2ch-qat-scratch": ["quantised"],
}


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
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
    with pytest.raises(SystemExit, match="0"):
        main(["compare", *(f"{folder / name}.toml" for name in CUT_DOWN), f"--run={folder}", "--workers=1"])
    return folder


@pytest.mark.parametrize(("stroke_ms", "steps"), [(136, []), (144, [12, 13]), (320, [12, 13, 14, 15])])
def test_a_stroke_is_labelled_only_where_it_fills_most_of_a_window(stroke_ms, steps):
    spans = np.full(251, REST)
    spans[112 : 112 + stroke_ms // 8] = SWIPE
    assert np.flatnonzero(by_window_share(spans, 10, 30) != REST).tolist() == steps


def test_a_strokes_end_labels_two_steps_and_leaves_their_neighbours_open():
    strokes = np.full(81, NO_STROKE)
    strokes[40] = SWIPE
    expected = [REST, REST, UNLABELLED, SWIPE, SWIPE, UNLABELLED, REST]
    assert by_stroke_end(np.full(81, REST), strokes, 10)[:7].tolist() == expected


def test_the_comparison_scores_every_recipe_on_the_same_gestures(compared):
    rows = json.loads((compared / "comparison.json").read_text())
    [episode] = load_recipe(str(compared / "helios-1.toml")).episodes("test_gestures", 0)
    assert [row["model"]["name"] for row in rows] == list(CUT_DOWN)
    for row in rows:
        assert sum(each["tp"] + each["fn"] for each in row["gestures"].values()) == len(episode.gestures) > 0
        assert f"| `{row['model']['name']}` " in (compared / "comparison.md").read_text()
    # Only a longer window needs frames of its own.
    assert [len(list(compared.glob(f"{name}-*"))) for name in ("patches", "frames")] == [1, 2]


@pytest.mark.parametrize(("name", "kind"), [("helios-1", "FLOAT"), ("helios-2-2ch-qat-scratch", "UINT8")])
def test_a_graph_is_in_float_unless_it_was_quantised(compared, name, kind):
    bundle = read_bundle(compared / "bundles" / name)
    for graph in (bundle.graphs[LOCATOR_GRAPH], bundle.graphs[FEATURE_GRAPH]):
        [output] = onnx.load_from_string(graph).graph.output
        assert output.type.tensor_type.elem_type == getattr(onnx.TensorProto, kind)


@pytest.mark.parametrize("name", CUT_DOWN)
def test_the_graphs_compute_what_was_trained_and_can_be_read_back(compared, name, monkeypatch):
    monkeypatch.setattr("gestured_train.learning.backbone.has_bfloat16", lambda device: False)
    recipe, folder = load_recipe(str(compared / f"{name}.toml")), compared / "bundles" / name
    run, model, copy = Run(recipe, compared), Model.load(folder, "cpu"), new_network(recipe, "features")
    network = train_network(run, "features", recipe.features.phases)
    load_weights(copy, read_bundle(folder), "features", recipe.classes, network.backbone.is_quantised)
    images = next(BoxBatches(run, "cpu", rotated=False)(np.random.default_rng(0), 1, 0))["images"]
    padded = np.pad(images, [(0, 0)] * 3 + [(0, recipe.surface.input_channels - images.shape[-1])])
    [features] = model.graphs[FEATURE_GRAPH].run({"image": padded})
    [exported] = model.graphs[HEAD_GRAPH].run({"features": features})
    with torch.no_grad():
        for each in (network, copy.eval()):
            np.testing.assert_allclose(exported, each.head(each.backbone(images[None])[-1][0]), atol=0.01)


@pytest.mark.parametrize(("rotated", "low", "high"), [(False, 0, 0), (True, 25, 40)])
def test_only_the_fine_tune_turns_its_crops(compared, monkeypatch, rotated, low, high):
    degrees = []

    def crop(planes, centre, edges, size, spec):
        degrees.append(abs(np.angle(edges[1] / 1j, deg=True)))
        return np.zeros((len(planes), size, size, 2), np.uint8)

    monkeypatch.setattr("gestured_train.designs.helios.batches.surface_crop", crop)
    run = Run(load_recipe(str(compared / "helios-2-6ch-rotated.toml")), compared)
    next(BoxBatches(run, "cpu", rotated)(np.random.default_rng(0), 300, 0))
    assert (min(degrees), max(degrees)) == pytest.approx((low, high), abs=0.5)


@pytest.mark.parametrize("name", CUT_DOWN)
def test_the_runtime_reads_a_recording_with_it(compared, name, monkeypatch):
    monkeypatch.setattr("gestured.recognition.models.helios.MIN_PRESENCE", 0)
    reader = HandReader(Model.load(compared / "bundles" / name, "cpu"))
    hands = [
        hand for events in read_raw(DEMO_RECORDING) for step in reader.steps(events) for hand in step.hands
    ]
    assert hands and all(hand.scores.sum() == pytest.approx(hand.presence, abs=1e-5) for hand in hands)


def test_the_daemon_serves_it(compared, start_daemon):
    folder = compared / "bundles" / "helios-1"
    assert (
        start_daemon("serve", "--model", folder, "--replay", DEMO_RECORDING, "--speed", 20).finish()[0] == 0
    )


def test_it_cannot_be_fine_tuned_on_recordings(compared, tmp_path, in_process):
    options = ["--model", compared / "bundles" / "helios-1", "-o", tmp_path / "tuned"]
    code, _, errors = in_process("fine-tune", DEMO_RECORDING, *options)
    assert code == 2 and "of the helios design" in errors


def test_two_recipes_of_one_name_are_refused(tmp_path, in_process):
    code, _, errors = in_process("compare", "smoke", "smoke", "--run", tmp_path)
    assert code == 2 and "called 'smoke'" in errors
