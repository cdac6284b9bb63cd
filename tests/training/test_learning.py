"""Quantising, exporting and resuming, and a bundle's weights read back."""

from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch
from onnx import numpy_helper

from gestured.errors import ModelError
from gestured.recognition.models.bundle import FEATURE_GRAPH, HEAD_GRAPH, LOCATOR_GRAPH, read_bundle
from gestured.recognition.models.providers import Graph
from gestured_train.designs import new_network
from gestured_train.designs.tracked.head import correction
from gestured_train.learning import fit as fitting
from gestured_train.learning.backbone import Backbone
from gestured_train.learning.export import backbone_graph
from gestured_train.learning.fit import fit
from gestured_train.learning.phases import train_network
from gestured_train.recipe import Convolutions, Schedule
from gestured_train.simulation.gestures import CLASSES
from gestured_train.tuning.weights import load_weights, unfold_norms

SETTINGS = Convolutions(layers=[(16, 4, 2, 1), (16, 3, 1, 2), (32, 3, 2, 1)], memory=[2, 3])


def images_of(rng, steps, runs):
    shape = (steps, runs, 24, 24, 6)
    return torch.from_numpy((rng.integers(0, 256, shape) * (rng.random(shape) < 0.3)).astype(np.uint8))


def step_by_step(graph, images):
    """A backbone's graph on one run, given its own memory at each step."""
    graph = Graph(graph, "cpu")
    kinds = [np.uint8 if "uint8" in each.type else np.float32 for each in graph.session.get_inputs()]
    image, *memory = map(np.zeros, graph.inputs.values(), kinds, strict=True)
    for each in images.numpy():
        image[0, ..., : each.shape[-1]] = each
        features, *memory = graph.run(dict(zip(graph.inputs, [image, *memory], strict=True)))
        yield features


@pytest.fixture(autouse=True)
def in_float32(monkeypatch):
    monkeypatch.setattr("gestured_train.learning.backbone.has_bfloat16", lambda device: False)


@pytest.fixture
def quantised():
    torch.manual_seed(0)
    network, images = Backbone(6, 24, SETTINGS), images_of(np.random.default_rng(0), 8, 4)
    with torch.no_grad():
        for _ in range(20):
            network(images)
        in_float = network.eval()(images)[-1]
        float_graph = backbone_graph(network)
        network.quantise()
        network.train()(images)
    return network.eval(), images, in_float, float_graph


def test_quantisation_keeps_the_features(quantised):
    network, images, in_float, _ = quantised
    assert (network(images)[-1] - in_float).norm() < 0.05 * in_float.norm()


def test_the_graphs_compute_step_by_step_what_the_backbone_does_on_a_run(quantised):
    network, images, in_float, float_graph = quantised
    np.testing.assert_allclose(
        np.concatenate([*step_by_step(float_graph, images[:, 0])]), in_float[:, 0], atol=1e-4
    )
    trained = (network(images)[-1][:, 0] / network.blocks[-1].output_scale).detach().numpy()
    exported = np.concatenate([*step_by_step(backbone_graph(network), images[:, 0])])
    assert exported.dtype == np.uint8
    assert np.abs(exported - trained).max() < 2.01
    assert np.abs(exported - trained).mean() < 0.1


def test_weights_are_int8_symmetric_for_each_channel(quantised):
    model = onnx.load_from_string(backbone_graph(quantised[0]))
    onnx.checker.check_model(model, full_check=True)
    constants = {each.name: numpy_helper.to_array(each) for each in model.graph.initializer}
    for number in range(len(SETTINGS.layers)):
        weights = constants[f"conv{number}.weight.q"]
        assert weights.dtype == np.int8
        assert (np.abs(weights).max(axis=(1, 2, 3)) == 63).all()
        assert not constants[f"conv{number}.weight.zero"].any()


class Shrinking(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.backbone, self.dense = Backbone(6, 24, SETTINGS), torch.nn.Linear(32, 2)

    def forward(self, batch, progress):
        features = torch.nn.functional.dropout(self.backbone(batch["images"])[-1], 0.2)
        return {"size": (self.dense(features) - progress).square().mean()}


def test_an_interrupted_run_ends_as_an_unbroken_one(tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "SAVE_EVERY_S", 0)

    def train(name, most):
        torch.manual_seed(0)
        network, drawn = Shrinking(), []

        def batches(rng, count, progress):
            for _ in range(3):
                if len(drawn) == most:
                    raise KeyboardInterrupt
                drawn.append(images_of(rng, 2, count))
                yield {"images": drawn[-1]}

        fit(network, batches, Schedule(updates=8, learning_rate=0.01, batch=2), tmp_path / name, seed=3)
        return network.state_dict()

    with pytest.raises(KeyboardInterrupt):
        train("broken.pt", 5)
    torch.testing.assert_close(train("broken.pt", 5), train("unbroken.pt", 8), rtol=0, atol=0)


@pytest.fixture(scope="module")
def trained(smoke):
    """The smoke model's stages 4 and 5, and a batch of their own runs, the liveliest first."""
    network = train_network(smoke, "features", smoke.recipe.features.phases)
    torch.manual_seed(0)
    batch = next(iter(network.batches(smoke, "in_float", "cpu")(np.random.default_rng(0), 256, 1.0)))
    order = batch["firing"].std(dim=0).argsort(descending=True)
    return network.eval(), {name: values[:, order] for name, values in batch.items()}


@torch.no_grad()
def outputs_of(network, batch):
    return network.head.read(network.eval().backbone(batch["images"])[-1].flatten(2), batch["motion"])[0]


def test_a_bundles_graphs_compute_step_by_step_what_was_trained(smoke, trained):
    (network, batch), graphs = trained, read_bundle(smoke.bundle).graphs
    head, outputs = Graph(graphs[HEAD_GRAPH], "cpu"), outputs_of(network, batch)
    state, exported = np.zeros(head.inputs["state"], np.float32), []
    for step, features in enumerate(step_by_step(graphs[FEATURE_GRAPH], batch["images"][:, 0])):
        *results, state = head.run(
            {"features": features, "motion": batch["motion"][step, :1].numpy(), "state": state}
        )
        exported.append(np.concatenate(results, axis=1))
    hand = outputs.hand.sigmoid()
    expected = torch.cat([outputs.classes.softmax(dim=-1) * hand[..., :1], hand, correction(outputs)], dim=-1)
    assert len(exported) >= 12 and expected[:, 0].std(dim=0).max() > 0.1
    np.testing.assert_allclose(np.concatenate(exported), expected[:, 0], atol=0.02)


def loaded(smoke, part, quantised, classes=None):
    network, bundle = new_network(smoke.recipe, part), read_bundle(smoke.bundle)
    manifest = bundle.manifest.model_copy(update={"classes": classes or CLASSES})
    load_weights(network, replace(bundle, manifest=manifest), part, CLASSES, quantised)
    return network


@pytest.mark.parametrize(("part", "file"), [("locator", LOCATOR_GRAPH), ("features", FEATURE_GRAPH)])
def test_weights_that_are_read_back_are_those_that_were_exported(smoke, part, file):
    def constants(graph):
        return {
            each.name: numpy_helper.to_array(each) for each in onnx.load_from_string(graph).graph.initializer
        }

    network, original = loaded(smoke, part, True), constants(read_bundle(smoke.bundle).graphs[file])
    for name, values in constants(backbone_graph(network.backbone)).items():
        np.testing.assert_allclose(values, original[name], rtol=1e-5, err_msg=name)
    trained = train_network(smoke, part, getattr(smoke.recipe, part).phases)
    torch.testing.assert_close(network.head.state_dict(), trained.head.state_dict(), rtol=0, atol=0)


def test_unfolded_batch_norms_change_nothing_when_training_begins(smoke, trained):
    batch, network = trained[1], loaded(smoke, "features", quantised=False)
    with torch.no_grad():
        # int8 clips the rare largest activations, so the float layers are held to the same ceilings.
        for block, layer in zip(network.backbone.blocks, trained[0].backbone.blocks, strict=True):
            block.register_forward_hook(lambda _, __, output, top=layer.ceiling: output.minimum(top))
        in_int8, folded = (each.eval().backbone(batch["images"])[-1] for each in (trained[0], network))
        unfold_norms(network, [batch])
        assert (folded - in_int8).norm() < 0.03 * in_int8.norm()
        for training in (False, True):
            assert (
                network.train(training).backbone(batch["images"])[-1] - folded
            ).norm() < 1e-3 * folded.norm()


def test_classes_are_matched_by_name_and_a_new_one_starts_out_silent(smoke, trained):
    before = outputs_of(trained[0], trained[1])
    now = outputs_of(loaded(smoke, "features", True, ("swipe_right", "wave", *CLASSES[2:])), trained[1])
    torch.testing.assert_close(
        now.classes[..., 1:], before.classes[..., [0, *range(2, len(CLASSES))]], atol=0.1, rtol=0
    )
    torch.testing.assert_close(now.shift, before.shift, atol=0.01, rtol=0)
    assert now.classes.softmax(dim=-1)[..., 0].max() < 0.001


def test_graphs_of_other_layers_than_the_recipes_are_refused(smoke):
    bundle = read_bundle(smoke.bundle)
    swapped = replace(bundle, graphs=bundle.graphs | {FEATURE_GRAPH: bundle.graphs[LOCATOR_GRAPH]})
    with pytest.raises(ModelError, match="not as its manifest's recipe describes"):
        load_weights(new_network(smoke.recipe, "features"), swapped, "features", CLASSES, quantised=True)
