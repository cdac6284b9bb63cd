"""Trains a recipe's three networks in turn, and assembles the bundle."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from gestured.recognition.bundle import Bundle, Manifest
from gestured.recognition.surface import COARSE_SIDE
from gestured_train.learning.data import CoarseBatches, CropBatches, Steps
from gestured_train.learning.export import float_layer, int8_graph, quantised_layers
from gestured_train.learning.fit import fit
from gestured_train.learning.head import train_head
from gestured_train.learning.network import Backbone, Features, Locator
from gestured_train.learning.team import ALONE, Team, join_team
from gestured_train.recipe import Convolutions
from gestured_train.run import TRAINING_SETS, Run, shard_names
from gestured_train.simulation.geometry import Array, Rng
from gestured_train.simulation.gestures import CLASSES, GESTURES, MIRRORS


def train_together(run: Run) -> bool:
    """The work that GPUs and `torchrun` speed up: the simulation, and stages 2 to 4.

    Returns whether this is the process that goes on to `train`, which finds that work in the run's folder.
    """
    with join_team() as team:
        for purpose in TRAINING_SETS:
            run.simulate(purpose, team.rank, team.size)
        team.wait()
        train_locator(run, team)
        train_features(run, team)
    return team.rank == 0


def train(run: Run) -> Bundle:
    """Simulate and train whatever the run's folder does not hold yet."""
    recipe, channels = run.recipe, run.recipe.surface.input_channels
    (locator, locator_file), (features, features_file) = train_locator(run), train_features(run)
    manifest = Manifest(
        name=recipe.name,
        window_us=recipe.surface.window_us,
        step_us=recipe.surface.step_us,
        decay=recipe.surface.decay,
        channels=2 * recipe.surface.depth,
        crop_size=recipe.crop_size,
        memory_steps=recipe.head.memory_steps,
        classes=CLASSES,
        published=tuple(GESTURES),
        mirrors=MIRRORS,
        threshold=recipe.threshold,
        mount=recipe.world.mount.model_dump(),
        recipe=recipe.model_dump(mode="json"),
        seed=recipe.seed,
        sha256={},
    )
    scale = quantised_layers(features)[-1].output_scale
    bundle = Bundle(
        manifest,
        int8_graph(locator, COARSE_SIDE, channels),
        int8_graph(features, recipe.crop_size, 4 * recipe.surface.depth),
        float_layer("box", locator.dense, quantised_layers(locator)[-1].output_scale)
        | float_layer("aim", features.aim, scale),
    )
    head = train_head(run, bundle, scale, locator_file, features_file)
    return replace(bundle, layers=bundle.layers | head.as_layers())


def train_locator(run: Run, team: Team = ALONE) -> tuple[Locator, Path]:
    recipe, folders = run.recipe, run.simulate("frames")
    torch.manual_seed(recipe.seed)
    network = Locator(2 * recipe.surface.depth, recipe.locator.layers)
    batches = CoarseBatches(Steps.read(folders, recipe.surface))
    return network, _fit_backbone(run, "locator", network, recipe.locator, batches, team)


def train_features(run: Run, team: Team = ALONE) -> tuple[Features, Path]:
    recipe, folders = run.recipe, run.simulate("patches")
    torch.manual_seed(recipe.seed)
    network = Features(4 * recipe.surface.depth, recipe.crop_size, recipe.features.layers)
    batches = CropBatches(Steps.read(folders, recipe.surface), recipe.crop_size)
    return network, _fit_backbone(run, "features", network, recipe.features, batches, team)


def checkpoints(run: Run, name: str) -> tuple[Path, Path]:
    """Where the `locator` or the `features` are kept: in float, and quantised."""
    settings: Convolutions = getattr(run.recipe, name)
    inputs: Sequence[object] = (
        shard_names(run.shard_folders("frames"))
        if name == "locator"
        else [*shard_names(run.shard_folders("patches")), run.recipe.crop_size]
    )
    return (
        run.path(f"{name}-float", inputs, settings.layers, settings.in_float).with_suffix(".pt"),
        run.path(f"{name}-int8", inputs, settings).with_suffix(".pt"),
    )


def _fit_backbone(
    run: Run,
    name: str,
    network: Backbone,
    settings: Convolutions,
    batches: Callable[[Rng, int, float], tuple[Array, Array]],
    team: Team,
) -> Path:
    """Train in float, then with fake quantisation. Returns the last checkpoint."""

    def losses(rng: Rng, count: int, progress: float) -> dict[str, Tensor]:
        images, truth = batches(rng, count, progress)
        return network.losses(torch.from_numpy(np.ascontiguousarray(images)).to(team.device), truth, progress)

    in_float, quantised = checkpoints(run, name)
    fit(network, losses, settings.in_float, in_float, run.recipe.seed, team)
    network.quantise()
    fit(
        network,
        lambda rng, count, _: losses(rng, count, 1.0),
        settings.quantised,
        quantised,
        run.recipe.seed,
        team,
    )
    return quantised
