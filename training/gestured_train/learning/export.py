"""Writes trained networks in the forms that the runtime reads."""

import math
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper
from torch import nn

from gestured.recognition.models.bundle import Floats
from gestured_train.learning.network import Backbone
from gestured_train.learning.quantise import INPUT_SCALE, QuantisedConv
from gestured_train.simulation.geometry import Array


def quantised_layers(backbone: Backbone) -> list[QuantisedConv]:
    return [layer for layer in backbone.blocks if isinstance(layer, QuantisedConv)]


def int8_graph(backbone: Backbone, side: int, channels: int) -> bytes:
    """A graph from uint8 NHWC `image` to uint8 NHWC `features`, with static shapes and Q/DQ throughout.

    `channels` may exceed the backbone's, in which case the extra ones are ignored.
    """
    nodes, constants = [], []

    def constant(name: str, value: Array) -> str:
        constants.append(numpy_helper.from_array(value, name))
        return name

    def node(kind: str, inputs: list[str], output: str, **attributes: object) -> str:
        nodes.append(helper.make_node(kind, inputs, [output], output, None, None, None, **attributes))
        return output

    def grid(name: str, scale: float, zero: int = 0) -> list[str]:
        return [
            constant(f"{name}.scale", np.array(scale, np.float32)),
            constant(f"{name}.zero", np.array(zero, np.uint8)),
        ]

    def rounded(tensor: str, on: list[str]) -> str:
        quantised = node("QuantizeLinear", [tensor, *on], f"{tensor}.q")
        return node("DequantizeLinear", [quantised, *on], f"{tensor}.dq")

    def per_channel(name: str, values: Array, scales: Array, dtype: type[np.integer]) -> str:
        whole = np.rint(values.T / scales).T.astype(dtype)
        parts = {"q": whole, "scale": scales.astype(np.float32), "zero": np.zeros(len(scales), dtype)}
        return node(
            "DequantizeLinear", [constant(f"{name}.{key}", part) for key, part in parts.items()], name, axis=0
        )

    input_shape = [1, side, side, channels]
    scale, on = INPUT_SCALE, grid("image", INPUT_SCALE, backbone.input_zero)
    tensor = node("DequantizeLinear", ["image", *on], "image.dq")
    tensor = rounded(node("Transpose", [tensor], "planar", perm=[0, 3, 1, 2]), on)
    for number, layer in enumerate(quantised_layers(backbone)):
        name, convolution, scales = f"conv{number}", layer.convolution, layer.weight_scales.numpy()
        assert convolution.bias is not None
        weight = _padded_weight(convolution, channels)
        inputs = [
            tensor,
            per_channel(f"{name}.weight", weight, scales, np.int8),
            per_channel(
                f"{name}.bias", convolution.bias.detach().numpy(), scales * np.float32(scale), np.int32
            ),
        ]
        # Rounding to uint8 with a zero point of 0 is the ReLU.
        scale, on, channels = layer.output_scale, grid(name, layer.output_scale), len(weight)
        tensor = rounded(node("Conv", inputs, name, **_geometry(convolution)), on)
    node("QuantizeLinear", [node("Transpose", [tensor], "interleaved", perm=[0, 2, 3, 1]), *on], "features")
    return _serialised(nodes, constants, input_shape, backbone, TensorProto.UINT8)


def float_graph(backbone: Backbone, side: int, channels: int, output_scale: float) -> bytes:
    """`int8_graph` with nothing rounded or clipped. Its `features` are floats, in units of `output_scale`."""
    values: dict[str, Array] = {
        "step": np.array(INPUT_SCALE, np.float32),
        "zero": np.array(backbone.input_zero, np.uint8),
        "unit": np.array(output_scale, np.float32),
    }
    nodes = [
        helper.make_node("DequantizeLinear", ["image", "step", "zero"], ["real"]),
        helper.make_node("Transpose", ["real"], ["map0"], perm=[0, 3, 1, 2]),
    ]
    input_shape = [1, side, side, channels]
    for number, layer in enumerate(quantised_layers(backbone)):
        name, convolution = f"conv{number}", layer.convolution
        assert convolution.bias is not None
        values[f"{name}.weight"] = weight = _padded_weight(convolution, channels)
        values[f"{name}.bias"], channels = convolution.bias.detach().numpy(), len(weight)
        inputs = [f"map{number}", f"{name}.weight", f"{name}.bias"]
        nodes.append(helper.make_node("Conv", inputs, [name], **_geometry(convolution)))
        nodes.append(helper.make_node("Relu", [name], [f"map{number + 1}"]))
    nodes.append(helper.make_node("Transpose", list(nodes[-1].output), ["interleaved"], perm=[0, 2, 3, 1]))
    nodes.append(helper.make_node("Div", ["interleaved", "unit"], ["features"]))
    constants = [numpy_helper.from_array(value, name) for name, value in values.items()]
    return _serialised(nodes, constants, input_shape, backbone, TensorProto.FLOAT)


def _padded_weight(convolution: nn.Conv2d, channels: int) -> Array:
    weight = convolution.weight.detach().numpy()
    return np.pad(weight, [(0, 0), (0, channels - weight.shape[1]), (0, 0), (0, 0)])


def _geometry(convolution: nn.Conv2d) -> dict[str, Any]:
    return {
        "kernel_shape": convolution.kernel_size,
        "strides": convolution.stride,
        "pads": convolution.padding * 2,
        "dilations": convolution.dilation,
    }


def _serialised(
    nodes: list[NodeProto],
    constants: list[TensorProto],
    input_shape: list[int],
    backbone: Backbone,
    output_type: int,
) -> bytes:
    output_shape = [1, backbone.side, backbone.side, backbone.channels]
    graph = helper.make_graph(
        nodes,
        "gestured",
        [helper.make_tensor_value_info("image", TensorProto.UINT8, input_shape)],
        [helper.make_tensor_value_info("features", output_type, output_shape)],
        constants,
    )
    serialised: bytes = helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8
    ).SerializeToString()
    return serialised


class Exported(NamedTuple):
    """`scale` is the real value of one step of the graph's features."""

    graph: bytes
    layer: dict[str, Floats]
    scale: float


def export(backbone: Backbone, float_scale: float = 1.0) -> Exported:
    """An int8 graph if the backbone is quantised, and otherwise a float one with features in that scale."""
    side, channels = backbone.input_side, 4 * math.ceil(backbone.input_channels / 4)
    if layers := quantised_layers(backbone):
        scale, graph = layers[-1].output_scale, int8_graph(backbone, side, channels)
    else:
        folded = deepcopy(backbone)
        folded.quantise()
        scale, graph = float_scale, float_graph(folded, side, channels, float_scale)
    name, attribute = backbone.exported
    dense = backbone.get_submodule(attribute).state_dict()
    weight = np.ascontiguousarray(dense["weight"].numpy().T) * np.float32(scale)
    return Exported(graph, {f"{name}.weight": weight, f"{name}.bias": dense["bias"].numpy()}, scale)
