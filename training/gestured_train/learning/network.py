"""What the trainer needs of a network: a backbone, a float head, losses and batches."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from torch import Tensor, nn

from gestured_train.learning.backbone import Backbone
from gestured_train.recipe import Phase
from gestured_train.simulation.geometry import Rng

if TYPE_CHECKING:
    from gestured_train.run import Run

Batch = dict[str, Tensor]
Losses = dict[str, Tensor]

Batches = Callable[[Rng, int, float], Iterable[Batch]]
"""From a batch's size and the share of training that is done, to one fresh batch or several."""


class FloatHead(nn.Module):
    """One step of a float stage, as the runtime calls it. Its first input is the backbone's features."""

    outputs: tuple[str, ...]

    def other_inputs(self) -> dict[str, Tensor]:
        """An example of each, by name."""
        return {}


class Network(nn.Module, ABC):
    backbone: Backbone

    @abstractmethod
    def forward(self, batch: Batch, progress: float) -> Losses: ...

    @abstractmethod
    def batches(self, run: Run, phase: Phase, device: str) -> Batches: ...

    @abstractmethod
    def float_head(self) -> FloatHead: ...
