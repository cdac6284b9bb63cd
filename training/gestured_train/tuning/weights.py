"""Reads a bundle's weights back from its graphs, since no checkpoint is shipped."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import onnx
import torch
from onnx.reference import ReferenceEvaluator
from torch import Tensor, nn

from gestured.errors import ModelError
from gestured.recognition.models.bundle import FILES, FORMAT_VERSION, Bundle, read_bundle
from gestured_train.designs import Part
from gestured_train.learning.backbone import Backbone
from gestured_train.learning.network import Batch, Network
from gestured_train.learning.quantise import WEIGHT_LIMIT, QuantisedConv
from gestured_train.recipe import Recipe, recipe_of

_NEW_CLASS_LOGIT = -6.0
_SHAPE: dict[str, Any] = {
    "design": True,
    "surface": True,
    "crop_size": True,
    "crop_palms": True,
    "locator": {"layers"},
    "features": {"layers", "memory"},
    "head": {"hidden", "embedding"},
}
"""The settings that give weights their meaning."""


def check_format(bundle: Bundle) -> None:
    if (version := bundle.manifest.format_version) != FORMAT_VERSION:
        raise ModelError(
            f"the model {bundle.manifest.name!r} is a bundle of format {version}. It still runs, but this "
            "release cannot train it further. Make a bundle of format 2 with `gestured-train train`, and "
            "give that as --model or starts_from"
        )


def read_start(recipe: Recipe) -> Bundle | None:
    """The bundle that the recipe `starts_from`, if any, once it is known to fit."""
    if not recipe.starts_from:
        return None
    check_format(bundle := read_bundle(recipe.starts_from))
    ours, theirs = (
        each.model_dump(mode="json", include=_SHAPE) for each in (recipe, recipe_of(bundle.manifest))
    )
    if unlike := [f"{key} = {value}" for key, value in theirs.items() if value != ours[key]]:
        raise ModelError(
            f"the recipe {recipe.name!r} cannot start from {recipe.starts_from}, which has "
            f"{'; '.join(unlike)}. Extend the recipe that made that bundle"
        )
    return bundle


@torch.no_grad()
def load_weights(
    network: Network, bundle: Bundle, part: Part, classes: Sequence[str], quantised: bool
) -> None:
    """Make a new network compute what the bundle does. `classes` are the network's, and may be others.

    Layers that only teach are in no bundle. They start at zero, so that they disturb nothing.
    """
    names = FILES[FORMAT_VERSION]
    backbone, head = (bundle.graphs[name] for name in (names[:2] if part == "locator" else names[2:]))
    for teaching in set(network.children()) - {network.backbone, network.float_head()}:
        for weight in teaching.parameters():
            weight.zero_()
    try:
        _load_backbone(network.backbone, backbone, quantised)
        layers = _head_layers(head)
        if part == "features":
            layers[-1] = _with_classes(layers[-1], bundle.manifest.classes, classes)
        for layer, values in zip(network.float_head().children(), layers, strict=True):
            for weight, value in zip(layer.parameters(), values, strict=True):
                weight.copy_(value.view_as(weight))
    except Exception as error:
        raise ModelError(
            f"the graphs of the model {bundle.manifest.name!r} are not as its manifest's recipe describes "
            f"them ({error}): start from a bundle that gestured-train made"
        ) from error


@torch.no_grad()
def unfold_norms(network: Network, batches: Iterable[Batch]) -> None:
    """After `load_weights`, let each batch norm undo the normalising that it will do to such batches."""
    moments: dict[nn.BatchNorm2d, list[Tensor]] = defaultdict(list)

    def measure(norm: nn.BatchNorm2d, inputs: tuple[Tensor]) -> None:
        values = inputs[0].float()
        moments[norm].append(torch.stack([values, values.square()]).mean(dim=(1, 3, 4)))

    norms = [each for each in network.modules() if isinstance(each, nn.BatchNorm2d)]
    hooks = [norm.register_forward_pre_hook(measure) for norm in norms]
    for batch in batches:
        network.eval()(batch, 1.0)
    for norm, hook in zip(norms, hooks, strict=True):
        hook.remove()
        mean, square = torch.stack(moments[norm]).mean(dim=0)
        variance = (square - mean.square()).clamp(min=0)
        state = {"running_mean": mean, "running_var": variance, "weight": (variance + norm.eps).sqrt()}
        norm.load_state_dict(norm.state_dict() | state | {"bias": norm.bias + mean})


def _load_backbone(backbone: Backbone, graph: bytes, quantised: bool) -> None:
    stored = {
        each.name: torch.tensor(onnx.numpy_helper.to_array(each))
        for each in onnx.load_from_string(graph).graph.initializer
    }

    def real(name: str) -> Tensor:
        if name in stored:
            return stored[name]
        whole = stored[f"{name}.q"].float()
        if whole.ndim > 1:
            # Spread within their rounding, weights compute the same, and small updates can tip some over.
            whole += (torch.rand_like(whole) - 0.5) * 0.98 * (whole.abs() < WEIGHT_LIMIT) * quantised
        return (whole.transpose(0, -1) * stored[f"{name}.scale"]).transpose(0, -1)

    for index, block in enumerate(backbone.blocks):
        convolution, norm, _ = block.children()
        assert isinstance(convolution, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d)
        convolution.weight.copy_(real(f"conv{index}.weight")[:, : convolution.in_channels])
        norm.weight.fill_((1 + norm.eps) ** 0.5)
        norm.bias.copy_(real(f"conv{index}.bias"))
    if quantised:
        backbone.quantise()
        for index, layer in enumerate(backbone.blocks):
            assert isinstance(layer, QuantisedConv)
            layer.ceiling.fill_(255 * stored.get(f"conv{index}.scale", 0))


def _head_layers(serialised: bytes) -> list[tuple[Tensor, ...]]:
    """Each layer's parameters, as PyTorch orders them. The exporter renames them, so the graph is run."""
    model = onnx.load_from_string(serialised)
    inputs = {
        each.name: np.zeros(
            [side.dim_value for side in each.type.tensor_type.shape.dim],
            onnx.helper.tensor_dtype_to_np_dtype(each.type.tensor_type.elem_type),
        )
        for each in model.graph.input
    }
    values = ReferenceEvaluator(model).run(None, inputs, intermediate=True)
    assert isinstance(values, dict)
    layers: list[tuple[Tensor, ...]] = []
    for node in model.graph.node:
        if node.op_type == "GRU":
            from_input, from_state, biases = (torch.tensor(values[name][0]) for name in node.input[1:4])
            # ONNX has the update gate before the reset gate.
            gates = (each.chunk(3) for each in (from_input, from_state, *biases.chunk(2)))
            layers.append(tuple(torch.cat([reset, update, new]) for update, reset, new in gates))
        elif node.op_type == "Gemm":
            layers.append(tuple(torch.tensor(values[name]) for name in node.input[1:]))
        elif node.op_type == "MatMul":
            [add] = (each for each in model.graph.node if node.output[0] in each.input)
            [bias] = set(add.input) - set(node.output)
            layers.append((torch.tensor(values[node.input[1]]).T.contiguous(), torch.tensor(values[bias])))
    return layers


def _with_classes(layer: tuple[Tensor, ...], old: Sequence[str], new: Sequence[str]) -> tuple[Tensor, Tensor]:
    """The last layer, whose first outputs are the classes. One that is new starts out unlikely."""
    weight, bias = layer
    rows = [*(old.index(name) if name in old else -1 for name in new), *range(len(old), len(bias))]
    unknown = torch.tensor(rows) < 0
    # It is measured against the others' mean, since only differences between logits count.
    typical_weight, typical_bias = weight[: len(old)].mean(dim=0), bias[: len(old)].mean()
    return (
        torch.where(unknown[:, None], typical_weight, weight[rows]),
        torch.where(unknown, typical_bias + _NEW_CLASS_LOGIT, bias[rows]),
    )
