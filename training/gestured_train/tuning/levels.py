"""The few numbers of a network that another sensor changes most: each layer's gain and each gesture's bias.

A few hundred gestures can move these far, where they would only overfit the weights.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import parametrize

from gestured_train.designs.tracked.network import TrackedNetwork
from gestured_train.simulation.gestures import GESTURES

GAIN_PACE, BIAS_PACE = 8, 40
"""How many times as fast as a weight each is learnt."""


class _Gain(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.log_gain = nn.Parameter(torch.zeros(()))

    def forward(self, weight: Tensor) -> Tensor:
        return weight * (GAIN_PACE * self.log_gain).exp()


class _GestureBias(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.shifts = nn.Parameter(torch.zeros(len(GESTURES)))

    def forward(self, bias: Tensor) -> Tensor:
        return bias + functional.pad(BIAS_PACE * self.shifts, (0, len(bias) - len(GESTURES)))


@contextmanager
def with_levels(network: TrackedNetwork) -> Iterator[None]:
    """Inside, the levels are parameters of their own. They are then folded into the weights."""
    changes: list[tuple[nn.Module, str, nn.Module]] = [(network.head.dense, "bias", _GestureBias())]
    changes += [(each, "weight", _Gain()) for each in network.modules() if isinstance(each, nn.Conv2d)]
    for layer, name, change in changes:
        parametrize.register_parametrization(layer, name, change)
    yield
    for layer, name, _ in changes:
        parametrize.remove_parametrizations(layer, name)
