"""Writes a trained network as the two graphs that the runtime reads."""

import logging
import math
import warnings
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper
from torch import Tensor, nn

from gestured_train.learning.backbone import Backbone
from gestured_train.learning.network import FloatHead, Network
from gestured_train.learning.quantise import INPUT_SCALE, QuantisedConv
from gestured_train.simulation.geometry import Array

_TO_PLANAR, _TO_INTERLEAVED = [0, 3, 1, 2], [0, 2, 3, 1]


def export(network: Network) -> tuple[bytes, bytes]:
    """The backbone's graph, which is int8 once the backbone is quantised, and its float head's."""
    backbone, last = network.eval().backbone, network.backbone.blocks[-1]
    scale = float(last.output_scale) if isinstance(last, QuantisedConv) else 1.0
    features = torch.zeros(1, *backbone.shapes[-1], dtype=torch.uint8 if backbone.is_quantised else None)
    return backbone_graph(backbone), head_graph(network.float_head(), features, scale)


def backbone_graph(backbone: Backbone) -> bytes:
    """From uint8 NHWC `image` to NHWC `features`, with static shapes.

    Each layer with memory adds an input and, in the same order, the output to give it at the next step.
    An image's channels are padded to a multiple of four.
    """
    graph = _GraphWriter(backbone.is_quantised)
    if not backbone.is_quantised:
        backbone = deepcopy(backbone)
        backbone.quantise()
    side, _, channels = backbone.shapes[0]
    channels, scale = 4 * math.ceil(channels / 4), INPUT_SCALE
    tensor, kept = graph.input("image", (side, side, channels), scale, as_bytes=True), []
    for index, layer in enumerate(backbone.blocks):
        assert isinstance(layer, QuantisedConv)
        name = f"conv{index}"
        if index in backbone.remembering:
            kept.append((tensor, f"{name}.next", backbone.shapes[index], scale))
            before = graph.input(f"{name}.before", backbone.shapes[index], scale)
            tensor = graph.rounded(graph.node("Concat", [tensor, before], f"{name}.both", axis=1), scale)
        tensor = graph.convolution(name, tensor, layer, scale, channels)
        scale, channels = float(layer.output_scale), layer.convolution.out_channels
        tensor = graph.rounded(tensor, scale)
    for output in [(tensor, "features", backbone.shapes[-1], scale), *kept]:
        graph.output(*output)
    return graph.serialised()


class _GraphWriter:
    """With `in_int8`, every tensor passes through Q and DQ, as QNN needs."""

    def __init__(self, in_int8: bool) -> None:
        self._in_int8 = in_int8
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[ValueInfoProto] = []
        self._outputs: list[ValueInfoProto] = []

    def node(self, kind: str, inputs: list[str], output: str, **attributes: Any) -> str:
        self._nodes.append(helper.make_node(kind, inputs, [output], output, **attributes))
        return output

    def input(self, name: str, shape: tuple[int, ...], scale: float, as_bytes: bool = False) -> str:
        as_bytes |= self._in_int8
        self._inputs.append(_value(name, shape, as_bytes))
        real = (
            self.node("DequantizeLinear", [name, *self._grid(name, scale)], f"{name}.dq")
            if as_bytes
            else name
        )
        return self.rounded(self.node("Transpose", [real], f"{name}.planar", perm=_TO_PLANAR), scale)

    def output(self, tensor: str, name: str, shape: tuple[int, ...], scale: float) -> None:
        self._outputs.append(_value(name, shape, self._in_int8))
        real = self.node(
            "Transpose", [tensor], f"{name}.real" if self._in_int8 else name, perm=_TO_INTERLEAVED
        )
        if self._in_int8:
            self.node("QuantizeLinear", [real, *self._grid(name, scale)], name)

    def rounded(self, tensor: str, scale: float) -> str:
        if not self._in_int8:
            return tensor
        grid = self._grid(tensor, scale)
        quantised = self.node("QuantizeLinear", [tensor, *grid], f"{tensor}.q")
        return self.node("DequantizeLinear", [quantised, *grid], f"{tensor}.dq")

    def convolution(self, name: str, tensor: str, layer: QuantisedConv, scale: float, channels: int) -> str:
        convolution, scales = layer.convolution, layer.weight_scales.numpy()
        assert convolution.bias is not None
        weight = convolution.weight.detach().numpy()
        weight = np.pad(weight, [(0, 0), (0, max(channels - weight.shape[1], 0)), (0, 0), (0, 0)])
        inputs = [
            tensor,
            self._weights(f"{name}.weight", weight, scales, np.int8),
            self._weights(
                f"{name}.bias", convolution.bias.detach().numpy(), scales * np.float32(scale), np.int32
            ),
        ]
        geometry = {
            "kernel_shape": convolution.kernel_size,
            "strides": convolution.stride,
            "pads": convolution.padding * 2,
            "dilations": convolution.dilation,
        }
        summed = self.node("Conv", inputs, name, **geometry)
        # Rounding to uint8 with a zero point of 0 is the ReLU.
        return summed if self._in_int8 else self.node("Relu", [summed], f"{name}.relu")

    def serialised(self) -> bytes:
        graph = helper.make_graph(self._nodes, "gestured", self._inputs, self._outputs, self._constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        serialised: bytes = model.SerializeToString()
        return serialised

    def _constant(self, name: str, value: Array) -> str:
        self._constants.append(numpy_helper.from_array(value, name))
        return name

    def _grid(self, name: str, scale: float) -> list[str]:
        return [
            self._constant(f"{name}.scale", np.array(scale, np.float32)),
            self._constant(f"{name}.zero", np.array(0, np.uint8)),
        ]

    def _weights(self, name: str, values: Array, scales: Array, dtype: type[np.integer]) -> str:
        if not self._in_int8:
            return self._constant(name, values)
        limits = np.iinfo(dtype)
        whole = np.rint(values.T.astype(float) / scales).T.clip(limits.min, limits.max).astype(dtype)
        parts = {"q": whole, "scale": scales.astype(np.float32), "zero": np.zeros(len(scales), dtype)}
        names = [self._constant(f"{name}.{key}", part) for key, part in parts.items()]
        return self.node("DequantizeLinear", names, name, axis=0)


def _value(name: str, shape: tuple[int, ...], as_bytes: bool) -> ValueInfoProto:
    return helper.make_tensor_value_info(
        name, TensorProto.UINT8 if as_bytes else TensorProto.FLOAT, [1, *shape]
    )


class _Dequantising(nn.Module):
    def __init__(self, head: FloatHead, scale: float) -> None:
        super().__init__()
        self.head, self._scale = head, scale

    def forward(self, features: Tensor, *others: Tensor) -> Any:
        return self.head(features.float() * self._scale, *others)


def head_graph(head: FloatHead, features: Tensor, scale: float) -> bytes:
    """`features` is an example of the backbone graph's output, one step of which is worth `scale`."""
    inputs = {"features": features} | head.other_inputs()
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _Dequantising(head, scale).eval(),
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=list(head.outputs),
            opset_version=18,
            verbose=False,
        )
    assert program
    model = program.model_proto
    # The exporter notes where each node came from, with paths of this machine.
    for part in [
        model.graph,
        *model.graph.node,
        *model.graph.value_info,
        *model.graph.input,
        *model.graph.output,
    ]:
        part.ClearField("metadata_props")
    serialised: bytes = model.SerializeToString()
    return serialised
