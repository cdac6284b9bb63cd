from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch
from onnx import numpy_helper

from gestured.assets import DEFAULT_MODEL
from gestured.recognition.models.bundle import read_bundle
from gestured.recognition.models.model import Model
from gestured.recognition.models.providers import Graph
from gestured_train.learning import fit as fitting
from gestured_train.learning.export import int8_graph, quantised_layers
from gestured_train.learning.fit import fit
from gestured_train.learning.head import RecurrentHead
from gestured_train.learning.losses import box_losses, run_losses
from gestured_train.learning.network import Backbone
from gestured_train.recipe import Schedule, load_recipe
from gestured_train.simulation.gestures import CLASSES
from gestured_train.simulation.labelling import TRUTH_DTYPE

LAYERS = [(16, 4, 2, 1), (16, 3, 1, 2), (32, 3, 2, 1)]


def images_of(rng, count):
    return (rng.integers(0, 256, (count, 24, 24, 6)) * (rng.random((count, 24, 24, 6)) < 0.3)).astype(
        np.uint8
    )


@pytest.fixture
def network():
    torch.manual_seed(0)
    return Backbone(6, 24, LAYERS)


@pytest.fixture
def quantised(network):
    images = torch.from_numpy(images_of(np.random.default_rng(0), 32))
    with torch.no_grad():
        for _ in range(20):
            network.maps(images)
        in_float = network.eval().maps(images)[-1]
        network.quantise()
        network.train().maps(images)
    return network.eval(), images, in_float


def test_quantisation_keeps_the_features(quantised):
    network, images, in_float = quantised
    assert (network.maps(images)[-1] - in_float).norm() < 0.05 * in_float.norm()


def test_the_graph_computes_what_was_trained(quantised):
    network, images, _ = quantised
    graph = Graph(int8_graph(network, 24, 8), "cpu")
    trained = network.maps(images)[-1].detach().numpy() / quantised_layers(network)[-1].output_scale
    exported = np.stack([graph(np.pad(image, [(0, 0), (0, 0), (0, 2)])) for image in images.numpy()])
    assert exported.dtype == np.uint8
    assert np.abs(exported - trained).max() < 2.01
    assert np.abs(exported - trained).mean() < 0.1


def test_weights_are_int8_symmetric_for_each_channel(quantised):
    model = onnx.load_from_string(int8_graph(quantised[0], 24, 8))
    onnx.checker.check_model(model, full_check=True)
    constants = {each.name: numpy_helper.to_array(each) for each in model.graph.initializer}
    for number in range(len(LAYERS)):
        weights = constants[f"conv{number}.weight.q"]
        assert weights.dtype == np.int8
        assert (np.abs(weights).max(axis=(1, 2, 3)) == 63).all()
        assert not constants[f"conv{number}.weight.zero"].any()


def test_an_interrupted_run_ends_as_an_unbroken_one(tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "SAVE_EVERY_S", 0)

    def train(name, batches):
        torch.manual_seed(0)
        network, allowed = Backbone(6, 24, LAYERS), iter(range(batches))

        def losses(rng, count, progress):
            next(allowed)
            return {"size": network.maps(torch.from_numpy(images_of(rng, count)))[-1].square().mean()}

        fit(network, losses, Schedule(updates=8, learning_rate=0.01, batch=4), tmp_path / name, seed=3)
        return network.state_dict()

    with pytest.raises(StopIteration):
        train("broken.pt", 5)
    torch.testing.assert_close(train("broken.pt", 3), train("unbroken.pt", 8), rtol=0, atol=0)


def test_the_runtimes_stage_5_computes_what_was_trained():
    torch.manual_seed(0)
    shipped = read_bundle(DEFAULT_MODEL)
    settings, width = load_recipe("smoke").head, len(shipped.layers["embed.weight"])
    head = RecurrentHead(width, 0.05, settings, len(shipped.manifest.classes)).eval()
    layers = head.as_layers()
    model = Model(replace(shipped, layers=shipped.layers | layers), "cpu")
    features = np.random.default_rng(0).integers(0, 256, (12, width), np.uint8)
    state = np.zeros(model.state_size, np.float32)
    for step, trained in zip(features, head(torch.from_numpy(features[None]))[0].softmax(1), strict=True):
        vector = np.maximum(step @ layers["embed.weight"] + layers["embed.bias"], 0)
        probabilities, state = model.classify(vector, state, mirrored=False)
        np.testing.assert_allclose(probabilities, trained.detach(), atol=1e-5)


@pytest.mark.parametrize(
    ("answer", "haste", "missed", "false"),
    [
        (4, 0, 0, 0),
        (6, 0, 0, 0),
        (7, 0, 20, 0),
        (8, 0, 20, 20),
        (2, 0, 20, 20),
        (4, 0.25, 0, 0),
        (5, 0.25, 5, 0),
    ],
)
def test_a_stroke_needs_one_sure_step_in_time(answer, haste, missed, false):
    """A pinch is due at steps 4 and 5 of twelve. The logits are sure of rest, and at one step of a pinch."""
    truth, logits = np.zeros((1, 12), TRUTH_DTYPE), torch.zeros(1, 12, len(CLASSES))
    truth["step"], truth["label"], truth["tolerated"] = range(12), CLASSES.index("rest"), -1
    truth["label"][0, 4:6] = CLASSES.index("pinch")
    logits[..., CLASSES.index("rest")] = 20
    logits[0, answer, CLASSES.index("pinch")] = 40
    losses = run_losses(logits, truth, 80_000, weight=1, haste=haste)
    assert (12 * losses["missed"], 12 * losses["false"]) == pytest.approx((missed, false), abs=1e-3)


@pytest.mark.parametrize(("second_hand", "loss"), [(False, 5), (True, 0)])
def test_a_bid_far_from_the_hand_is_wrong_unless_there_is_a_second(second_hand, loss):
    truth, cells = np.zeros(1, TRUTH_DTYPE), torch.zeros(1, 16, 16, 7)
    truth["box"], truth["in_view"], truth["second_hand"] = (70, 170, 50), True, second_hand
    cells[..., 0], cells[0, 8, 3, 0], cells[0, 8, 12, 0] = -30, 30, 10
    losses = box_losses(cells, truth)
    assert (losses["presence"], losses["elsewhere"]) == pytest.approx((0, loss), abs=1e-3)
