"""A bundle's float twin: stages 2 to 4 as they were before quantisation, under the same stage 5."""

from pathlib import Path

from pydantic import ValidationError

from gestured.recognition.models.bundle import Bundle
from gestured_train.learning.export import export
from gestured_train.learning.fit import load_weights
from gestured_train.learning.network import new_backbone
from gestured_train.learning.phases import checkpoint
from gestured_train.recipe import Recipe
from gestured_train.run import Run


def float_twin(folder: Path, bundle: Bundle) -> Bundle | None:
    """From the checkpoints in a run's folder, or None unless they are the ones that made the bundle."""
    try:
        recipe = Recipe.model_validate(bundle.manifest.recipe)
    except ValidationError:
        return None
    run, twins = Run(recipe, folder), []
    for name, shipped in (("locator", bundle.locator_graph), ("features", bundle.feature_graph)):
        phases = getattr(recipe, name).phases
        if phases[-1] != "quantised" or len(phases) == 1:
            return None
        before, after = checkpoint(run, name, phases[:-1]), checkpoint(run, name, phases)
        if not (before.exists() and after.exists()):
            return None
        in_float, in_int8 = new_backbone(recipe, name), new_backbone(recipe, name)
        in_int8.quantise()
        load_weights(in_int8, after)
        load_weights(in_float, before)
        if (made := export(in_int8)).graph != shipped:
            return None
        twins.append(export(in_float, made.scale))
    locator, features = twins
    return Bundle(
        bundle.manifest, locator.graph, features.graph, bundle.layers | locator.layer | features.layer
    )
