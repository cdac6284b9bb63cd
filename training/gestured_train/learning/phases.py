"""Takes a network through the phases of its training, each with its own checkpoint."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from gestured_train.designs import Part, new_network
from gestured_train.learning.fit import fit
from gestured_train.learning.network import Batches, Network
from gestured_train.learning.process_group import ALONE, ProcessGroup
from gestured_train.recipe import Convolutions, Phase
from gestured_train.run import Run, shard_names
from gestured_train.source_digests import LEARNING, source_digest
from gestured_train.tuning.weights import load_weights, read_start, unfold_norms

_WARM_UP_BATCHES = 40
_READING_WEIGHTS = ("gestured_train/tuning/weights.py",)


def checkpoint(run: Run, part: Part, phases: Sequence[Phase]) -> Path:
    """Where the `locator` or the `features` are kept after these phases."""
    recipe = run.recipe
    settings: Convolutions = getattr(recipe, part)
    inputs: list[object] = [
        source_digest(LEARNING),
        recipe.design,
        recipe.surface,
        settings.layers,
        settings.memory,
    ]
    inputs += [{each: getattr(settings, each) for each in phases}]
    inputs += shard_names(run.shard_folders("frames" if part == "locator" else "patches"))
    if part == "features":
        inputs += [recipe.crop_size, recipe.crop_palms, recipe.labels, recipe.classes]
        inputs += [recipe.head and recipe.head.model_dump(exclude={"caution", "memory_steps"})]
    if recipe.starts_from:
        inputs += [recipe.model_dump(include={"starts_from"}), source_digest(_READING_WEIGHTS)]
    return run.path(f"{part}-{phases[-1]}", inputs).with_suffix(".pt")


def train_network(run: Run, part: Part, phases: Sequence[Phase], group: ProcessGroup = ALONE) -> Network:
    """A phase that is already finished is only loaded."""
    recipe, network = run.recipe, new_network(run.recipe, part)
    if start := read_start(recipe):
        load_weights(network, start, part, recipe.classes, quantised=phases[0] == "quantised")
    for number, phase in enumerate(phases, 1):
        schedule, path = getattr(getattr(recipe, part), phase), checkpoint(run, part, phases[:number])
        # Quantisation keeps to the data of the phase before it.
        data_phase = phases[number - 2] if phase == "quantised" and number > 1 else phase
        batches = network.to(group.device).batches(run, data_phase, group.device)
        if number == 1 and not path.exists():
            if start and phase != "quantised":
                unfold_norms(network, batches(np.random.default_rng(recipe.seed), schedule.batch, 1.0))
            elif not start and phase == "quantised":
                _warm_up(network, batches, schedule.batch, recipe.seed)
        if phase == "quantised" and not network.backbone.is_quantised:
            network.backbone.quantise()
        fit(
            network, batches, schedule, path, recipe.seed, group, done_before=float(number > 1 or bool(start))
        )
    return network


@torch.no_grad()
def _warm_up(network: Network, batches: Batches, count: int, seed: int) -> None:
    """Let batch norm measure its inputs, so that an untrained network folds to well-scaled weights."""
    rng, done = np.random.default_rng(seed), 0
    while done < _WARM_UP_BATCHES:
        for batch in batches(rng, count, 0.0):
            network.train()(batch, 0.0)
            done += 1
