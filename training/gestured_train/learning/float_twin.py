"""A bundle's float twin: stages 2 to 4 as they were before quantisation, under the same stage 5."""

from copy import deepcopy
from pathlib import Path

from pydantic import ValidationError

from gestured.recognition.bundle import Bundle
from gestured.recognition.surface import COARSE_SIDE
from gestured_train.learning.export import float_graph, float_layer, int8_graph, quantised_layers
from gestured_train.learning.fit import load_weights
from gestured_train.learning.network import Features, Locator
from gestured_train.learning.train import checkpoints
from gestured_train.recipe import Recipe
from gestured_train.run import Run


def float_twin(folder: Path, bundle: Bundle) -> Bundle | None:
    """From the checkpoints in a run's folder, or None unless they are the ones that made the bundle."""
    try:
        recipe = Recipe.model_validate(bundle.manifest.recipe)
    except ValidationError:
        return None
    run, depth, size = Run(recipe, folder), recipe.surface.depth, recipe.crop_size
    locator, features = (
        Locator(2 * depth, recipe.locator.layers),
        Features(4 * depth, size, recipe.features.layers),
    )
    graphs, layers = [], dict(bundle.layers)
    for name, network, (side, channels), shipped, (layer_name, layer) in (
        (
            "locator",
            locator,
            (COARSE_SIDE, recipe.surface.input_channels),
            bundle.locator_graph,
            ("box", locator.dense),
        ),
        ("features", features, (size, 4 * depth), bundle.feature_graph, ("aim", features.aim)),
    ):
        in_float, in_int8 = checkpoints(run, name)
        if not (in_float.exists() and in_int8.exists()):
            return None
        quantised = deepcopy(network)
        quantised.quantise()
        load_weights(quantised, in_int8)
        if int8_graph(quantised, side, channels) != shipped:
            return None
        scale = quantised_layers(quantised)[-1].output_scale
        load_weights(network, in_float)
        network.quantise()
        graphs.append(float_graph(network, side, channels, scale))
        layers |= float_layer(layer_name, layer, scale)
    return Bundle(bundle.manifest, graphs[0], graphs[1], layers)
