"""Stage 5: a recurrent layer over stage 4's features, which names the gesture and aims the next crop."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from gestured_train.learning.network import FloatHead
from gestured_train.recipe import Head
from gestured_train.simulation.gestures import CLASSES, GESTURES

MOTION_INPUTS = 4

SHIFT_UNIT, SPEED_UNIT, SCALE_UNIT, HEADING_UNIT = 0.25, 0.1, 0.25, 0.5
"""What an output of 1 stands for, so that each is learnt at about the same rate."""

_STAY = 0.3
"""Added to the heading that the crop has, so that a doubtful turn is a small one."""


class Outputs(NamedTuple):
    """Lengths are in palms, in the crop's frame. Vectors have x and y on the last axis."""

    classes: Tensor
    hand: Tensor
    """The log odds of a hand in the crop, of a left one, and of a closed pinch."""
    shift: Tensor
    speed_up: Tensor
    log_scale: Tensor
    top_edge: Tensor
    """The mean of the directions that the crop's top edge might rightly have."""
    hidden: Tensor


class RecurrentHead(FloatHead):
    outputs = ("scores", "hand", "correction", "next_state")

    def __init__(self, features: int, settings: Head) -> None:
        super().__init__()
        inputs = features + 2 * MOTION_INPUTS
        self._cautions = [float(settings.caution_of(name) if name in GESTURES else 0) for name in CLASSES]
        self._sizes = [len(CLASSES), 3, 2, 2, 1, 2]
        self.memory = nn.GRU(inputs, settings.hidden)
        self.mix = nn.Linear(inputs + settings.hidden, settings.embedding)
        self.dense = nn.Linear(settings.embedding, sum(self._sizes))
        with torch.no_grad():
            self.dense.weight.mul_(0.1)
            self.dense.bias.zero_()[: len(GESTURES)] = -3

    def read(self, features: Tensor, motion: Tensor, state: Tensor | None = None) -> tuple[Outputs, Tensor]:
        """For `(step, run, ...)` inputs, the outputs at each step and the state after the last."""
        features = functional.dropout(features, 0.1, self.training)
        inputs = torch.cat([features, motion, torch.tanh(8 * motion)], dim=-1)
        remembered, state = self.memory(inputs, state)
        hidden = self.mix(torch.cat([inputs, remembered], dim=-1)).relu()
        classes, hand, shift, speed_up, scale, edge = self.dense(hidden).split(self._sizes, dim=-1)
        edge = edge * HEADING_UNIT + _unit_x(edge)
        return Outputs(
            classes, hand, shift * SHIFT_UNIT, speed_up * SPEED_UNIT, scale * SCALE_UNIT, edge, hidden
        ), state

    def forward(
        self, features: Tensor, motion: Tensor, state: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        outputs, state = self.read(features.reshape(1, 1, -1), motion[None], state)
        chances = self.cautious(outputs.classes[0]).softmax(dim=-1)
        hand = outputs.hand[0].sigmoid()
        return chances * hand[:, :1], hand, correction(outputs)[0], state

    def cautious(self, classes: Tensor) -> Tensor:
        """The logits as a bundle gives them."""
        return classes - torch.tensor(self._cautions)

    def other_inputs(self) -> dict[str, Tensor]:
        return {"motion": torch.zeros(1, MOTION_INPUTS), "state": torch.zeros(1, 1, self.memory.hidden_size)}


def correction(outputs: Outputs) -> Tensor:
    """The shift, speed-up and turn of `next_pose`, each as x and y."""
    edge = outputs.top_edge + _STAY * _unit_x(outputs.top_edge)
    length = (edge.square().sum(dim=-1, keepdim=True) + 1e-9).sqrt()
    turn = edge * ((0.8 * outputs.log_scale).clamp(-0.4, 0.4).exp() / length)
    return torch.cat([outputs.shift, outputs.speed_up, turn], dim=-1)


def _unit_x(like: Tensor) -> Tensor:
    return 1 - torch.arange(2, device=like.device, dtype=like.dtype)
