"""Varies recorded crops, so that a few hundred gestures are not learnt by heart."""

import torch
from torch import Tensor
from torch.nn import functional

from gestured.recognition.tracking.counts import squash
from gestured_train.designs.tracked.crops import channel_mixing
from gestured_train.learning.tensors import Dice, as_pairs, cell_centres

SHIFT, TURN, ZOOM = 0.04, 0.12, 0.06
"""The spreads of a run's shift in sides of the crop, its turn in radians, and its log size."""


def varied(images: Tensor) -> Tensor:
    """uint8 `(step, run, row, column, channel)`, as another sensor and a slightly other crop would give."""
    steps, runs, size, _, channels = images.shape
    dice = Dice((runs, 1), images.device)
    turn = torch.complex(dice.normal() * ZOOM, dice.normal() * TURN).exp()
    sources = (cell_centres(size, images.device) / size - (0.5 + 0.5j)) * turn + dice.vector() * SHIFT
    densities = images / (255.5 - images) @ channel_mixing(runs, images.device)[:, None]
    planes = densities.permute(1, 0, 4, 2, 3).flatten(1, 2)
    grid = 2 * as_pairs(sources).view(runs, size, size, 2)
    moved = functional.grid_sample(planes, grid, "nearest", "reflection", align_corners=False)
    squashed: Tensor = squash(moved).byte()
    return squashed.view(runs, steps, channels, size, size).permute(1, 0, 3, 4, 2)
