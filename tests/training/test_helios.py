"""The published systems: their labels and crops, and their recipes from training to the daemon."""

import json
from itertools import pairwise

import numpy as np
import onnx
import pytest
import torch

from gestured import read_raw
from gestured.assets import DEMO_RECORDING
from gestured.recognition.models.bundle import (
    FEATURE_GRAPH,
    FILES,
    HEAD_GRAPH,
    LOCATOR_GRAPH,
    Bundle,
    read_bundle,
)
from gestured.recognition.models.model import Model
from gestured.recognition.reader import HandReader
from gestured.recognition.tracking.grid import Cell, detections
from gestured_train.cli import main
from gestured_train.data.truth import NO_STROKE
from gestured_train.designs import new_network
from gestured_train.designs.helios.batches import BoxBatches
from gestured_train.designs.helios.labels import UNLABELLED, by_stroke_end, by_window_share
from gestured_train.designs.helios.locator import box_losses
from gestured_train.evaluation.size import bundle_size
from gestured_train.learning.export import export
from gestured_train.learning.phases import train_network
from gestured_train.learning.train import manifest_of
from gestured_train.recipe import load_recipe
from gestured_train.run import Run
from gestured_train.simulation.episode import Episode
from gestured_train.simulation.gestures import CLASSES
from gestured_train.tuning.weights import load_weights

REST, SWIPE = CLASSES.index("rest"), CLASSES.index("swipe_left")

CUT_DOWN = {
    "helios-1": ["in_float"],
    "helios-2": ["in_float", "rotated", "quantised"],
    "from-scratch": ["quantised"],
}
FROM_SCRATCH = """
extends = "helios-2-2ch"
name = "from-scratch"
locator.in_float = false
features.in_float = false
features.rotated = false
"""


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("comparison")
    for name, phases in CUT_DOWN.items():
        tables = [f"{part}.{phase}" for part in ("locator", "features") for phase in phases]
        schedules = [f"{each} = {{ updates = 8, batch = 4 }}" for each in tables if each != "locator.rotated"]
        (folder / f"{name}.toml").write_text(f"""
            {FROM_SCRATCH if name == "from-scratch" else f'extends = "{name}"'}
            {"\n".join(schedules)}
            [data]
            patches = {{ shards = 1, per_shard = 2, seconds = 3 }}
            frames = {{ shards = 1, per_shard = 3 }}
            test_gestures = {{ shards = 1, per_shard = 1, seconds = 4 }}
            test_idle = {{ shards = 1, per_shard = 1, seconds = 1.2 }}
        """)
    recipes, options = [f"{folder / name}.toml" for name in CUT_DOWN], [f"--run={folder}", "--workers=1"]
    with pytest.raises(SystemExit, match="0"):
        main(["compare", *recipes, "--model=default", *options])
    return folder


@pytest.mark.parametrize(("name", "parameters"), [("helios-2-2ch", 596_000), ("helios-1", 613_836)])
def test_it_has_the_size_that_its_paper_gives(name, parameters):
    recipe = load_recipe(name)
    graphs = [graph for part in ("locator", "features") for graph in export(new_network(recipe, part))]
    sizes = bundle_size(Bundle(manifest_of(recipe), dict(zip(FILES[2], graphs, strict=True)))).values()
    assert sum(size.parameters for size in sizes) == pytest.approx(parameters, rel=0.005)
    assert sum(size.flops for size in sizes) == pytest.approx(164e6, rel=0.005)


def test_the_runtime_reads_the_box_that_the_dense_layer_learns():
    hands = {
        "centre": torch.tensor([[70 + 250j]]),
        "palm_px": torch.tensor([[41.0]]),
        **{name: torch.tensor([[True]]) for name in ("left", "in_view", "findable")},
    }
    cell = torch.zeros(len(Cell._fields), 1, requires_grad=True)
    optimiser = torch.optim.Rprop([cell])
    for _ in range(60):
        optimiser.zero_grad()
        sum(box_losses(dict(zip(Cell._fields, cell, strict=True)), hands).values()).backward()
        optimiser.step()
    [found] = detections(cell.detach().numpy().reshape(1, 1, -1), 0.99)
    assert (found.pose.centre, abs(found.pose.palm)) == pytest.approx((70 + 250j, 41), abs=0.1)
    assert found.left


@pytest.mark.parametrize("seed", range(4))
def test_the_papers_world_has_their_timings(seed):
    episode = Episode(load_recipe("helios-2").world, [seed], 12, "prompted")
    assert len(episode.gestures) >= 3 and not episode.conditions.walking and len(episode.hands) == 1
    assert all(stroke.end_us - stroke.start_us <= 336_000 for stroke in episode.strokes)
    assert all(later.start_us - earlier.end_us >= 1_500_000 for earlier, later in pairwise(episode.gestures))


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


def test_the_comparison_scores_every_phase_and_model_on_the_same_gestures(compared):
    rows = json.loads((compared / "comparison.json").read_text())
    [episode] = load_recipe(str(compared / "helios-1.toml")).episodes("test_gestures", 0)
    names = ["helios-1", "helios-2-in_float", "helios-2-rotated", "helios-2", "from-scratch", "default"]
    assert [row["model"]["name"] for row in rows] == names
    assert len({str(row["model"]["sha256"]) for row in rows}) == len(names)
    for row in rows:
        for counts in (row["gestures"], row["merged"]):
            assert sum(each["tp"] + each["fn"] for each in counts.values()) == len(episode.gestures) > 0
        assert f"| `{row['model']['name']}` " in (compared / "comparison.md").read_text()
    # Only a longer window needs frames of its own.
    assert [len(list(compared.glob(f"{name}-*"))) for name in ("patches", "frames")] == [1, 2]


@pytest.mark.parametrize(("name", "kind"), [("helios-1", "FLOAT"), ("from-scratch", "UINT8")])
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


@pytest.mark.parametrize(("rotated", "share"), [(False, 0), (True, 0.5)])
def test_only_the_fine_tune_turns_its_crops(compared, monkeypatch, rotated, share):
    degrees = []

    def crop(planes, centre, edges, size, spec):
        degrees.append(abs(np.angle(edges[1] / 1j, deg=True)))
        return np.zeros((len(planes), size, size, 2), np.uint8)

    monkeypatch.setattr("gestured_train.designs.helios.batches.surface_crop", crop)
    run = Run(load_recipe(str(compared / "helios-2.toml")), compared)
    next(BoxBatches(run, "cpu", rotated)(np.random.default_rng(0), 300, 0))
    turned = [each for each in degrees if each]
    assert len(turned) / len(degrees) == pytest.approx(share, abs=0.04)
    assert all(25 <= each <= 40 for each in turned)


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
