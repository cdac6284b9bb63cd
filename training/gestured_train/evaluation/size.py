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
    """The sizes of the two graphs and of the float layers."""
    (locator, cells), (features, _) = _graph_size(bundle.locator_graph), _graph_size(bundle.feature_graph)
    # Stage 3's layer reads each of the locator's cells.
    multiplies = sum(
        values.size * (cells if name == "box.weight" else 1)
        for name, values in bundle.layers.items()
        if name.endswith(".weight")
    )
    dense = Size(sum(values.size for values in bundle.layers.values()), 2 * multiplies)
    return {"locator": locator, "features": features, "float layers": dense}


def _graph_size(serialised: bytes) -> tuple[Size, int]:
    """Its convolutions' size, and how many cells the last one has."""
    graph = onnx.shape_inference.infer_shapes(onnx.load_from_string(serialised)).graph
    shapes = {each.name: list(each.dims) for each in graph.initializer} | {
        each.name: [side.dim_value for side in each.type.tensor_type.shape.dim] for each in graph.value_info
    }
    parameters = flops = cells = 0
    for node in graph.node:
        if node.op_type == "Conv":
            weights, *bias = (math.prod(shapes[name]) for name in node.input[1:])
            cells = math.prod(shapes[node.output[0]][2:])
            parameters += weights + sum(bias)
            flops += 2 * weights * cells
    return Size(parameters, flops), cells
