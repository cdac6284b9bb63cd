"""A bundle's parameters and arithmetic, counted from its files."""

import math
from dataclasses import dataclass

import onnx

from gestured.recognition.models.bundle import Bundle


@dataclass(frozen=True)
class Size:
    """`flops` are for one step in which every stage runs, at two for each multiply-add."""

    parameters: int
    flops: int


def bundle_size(bundle: Bundle) -> dict[str, Size]:
    """The size of each graph and, in format 1, of the float layers."""
    sizes = {name.removesuffix(".onnx"): _graph_size(graph) for name, graph in bundle.graphs.items()}
    if layers := bundle.layers.values():
        weights = sum(values.size for values in layers if values.ndim == 2)
        sizes["float layers"] = Size(sum(values.size for values in layers), 2 * weights)
    return sizes


def _graph_size(serialised: bytes) -> Size:
    graph = onnx.shape_inference.infer_shapes(onnx.load_from_string(serialised)).graph
    shapes = {
        each.name: [side.dim_value for side in each.type.tensor_type.shape.dim]
        for each in (*graph.value_info, *graph.output)
    } | {each.name: list(each.dims) for each in graph.initializer}
    parameters = flops = 0
    for node in graph.node:
        if node.op_type in ("Conv", "Gemm", "MatMul", "GRU"):
            # A recurrent layer has two matrices.
            matrices, output = 2 if node.op_type == "GRU" else 1, shapes[node.output[0]]
            sizes = [math.prod(shapes[name]) for name in node.input[1 : matrices + 2]]
            places = math.prod(output[2:] if node.op_type == "Conv" else output[:-1])
            parameters += sum(sizes)
            flops += 2 * sum(sizes[:matrices]) * places
    return Size(parameters, flops)
