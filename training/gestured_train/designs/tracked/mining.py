"""Keeps, of more runs than a batch needs, those in which the network comes nearest to a false gesture."""

import torch
from torch.nn import functional

from gestured_train.data.truth import NO_STROKE
from gestured_train.designs.tracked.losses import ANSWER_WORTH
from gestured_train.learning.network import Batch

MINED_FROM = 0.3
"""The share of training before which the network's errors say little of what is hard."""

SURPLUS = 1.6
"""How many runs are followed for each that is kept."""

MINED_SHARE = 0.2
"""Of the runs that are kept. The rest are taken as they come, so that gestures stay as common."""


def hardest(runs: Batch, count: int) -> Batch:
    """`count` of the `(step, run, ...)` runs, in a random order. `firing` is the chance of any gesture."""
    ends = (runs["stroke"][:-1] != NO_STROKE).T.float()
    early, late = -min(ANSWER_WORTH), max(ANSWER_WORTH)
    in_time = functional.max_pool1d(functional.pad(ends, (late, early)), early + late + 1, stride=1).T
    temptation = (runs["firing"] * (1 - in_time)).amax(dim=0)
    temptation[: round(count * (1 - MINED_SHARE))] = torch.inf
    kept = temptation.topk(count).indices[torch.randperm(count, device=ends.device)]
    return {name: values[:, kept] for name, values in runs.items()}
