"""Takes the locator or the features through the phases of their training, each with its own checkpoint."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from gestured_train.learning.data import BoxBatches, CoarseBatches, CropBatches, Mined, Steps
from gestured_train.learning.fit import fit
from gestured_train.learning.network import Backbone, new_backbone
from gestured_train.learning.team import ALONE, Team
from gestured_train.recipe import Convolutions, Phase
from gestured_train.run import Run, shard_names
from gestured_train.simulation.geometry import Array, Rng

Batches = Callable[[Rng, int, float], tuple[Array, Array]]

_WARM_UP_BATCHES = 40
_MINED_PROGRESS = 0.7
"""A second round takes up the losses as they are weighed this far into the first."""


def checkpoint(run: Run, name: str, phases: Sequence[Phase]) -> Path:
    """Where the `locator` or the `features` are kept after these phases."""
    recipe = run.recipe
    settings: Convolutions = getattr(recipe, name)
    inputs: list[object] = [
        recipe.surface,
        settings.layers,
        {each: getattr(settings, each) for each in phases},
    ]
    inputs += shard_names(run.shard_folders("frames" if name == "locator" else "patches"))
    if name == "features":
        inputs += [recipe.crop_size, recipe.design, recipe.labels, recipe.classes]
    if "mined" in phases and recipe.head:
        inputs += [*shard_names(run.shard_folders("mining")), settings.quantised, recipe.head.first_round]
    return run.path(f"{name}-{phases[-1]}", inputs).with_suffix(".pt")


def train_backbone(
    run: Run, name: str, phases: Sequence[Phase], team: Team = ALONE, mined: Mined | None = None
) -> Backbone:
    """A phase that is already finished is only loaded."""
    recipe, network = run.recipe, new_backbone(run.recipe, name)
    for number, phase in enumerate(phases, 1):
        schedule, batches = getattr(getattr(recipe, name), phase), _batches(run, name, phases[:number], mined)
        if phase == "quantised":
            if number == 1:
                _warm_up(network, batches, schedule.batch, recipe.seed)
            network.quantise()
        losses = partial(_losses, network, batches, phase, team.device)
        fit(network, losses, schedule, checkpoint(run, name, phases[:number]), recipe.seed, team)
    return network


def _batches(run: Run, name: str, phases: Sequence[Phase], mined: Mined | None) -> Batches:
    """For the last of these phases, which keeps to the data of those before it."""
    recipe = run.recipe
    if name == "locator":
        return CoarseBatches(Steps.read(run.simulate("frames"), recipe.surface))
    folders = run.simulate("patches")
    if recipe.design == "helios":
        steps = Steps.read(folders, recipe.surface, recipe.labels == "window_share")
        return BoxBatches(steps, recipe.crop_size, rotated="rotated" in phases)
    if "mined" in phases:
        return CropBatches(
            Steps.read(folders + run.simulate("mining"), recipe.surface), recipe.crop_size, mined
        )
    return CropBatches(Steps.read(folders, recipe.surface), recipe.crop_size)


def _losses(
    network: Backbone, batches: Batches, phase: Phase, device: str, rng: Rng, count: int, progress: float
) -> dict[str, Tensor]:
    progress = 1.0 if phase == "quantised" else progress
    images, truth = batches(rng, count, progress)
    if phase == "mined":
        progress = _MINED_PROGRESS + (1 - _MINED_PROGRESS) * progress
    return network.losses(torch.from_numpy(np.ascontiguousarray(images)).to(device), truth, progress)


@torch.no_grad()
def _warm_up(network: Backbone, batches: Batches, count: int, seed: int) -> None:
    """Let batch norm measure its inputs, so that an untrained network folds to well-scaled weights."""
    rng = np.random.default_rng(seed)
    for _ in range(_WARM_UP_BATCHES):
        network.maps(torch.from_numpy(np.ascontiguousarray(batches(rng, count, 0.0)[0])))
