"""Stages 2 and 3 as the papers have them: dense layers give one box for the whole sensor."""

import torch
from torch import Tensor
from torch.nn import functional

from gestured.events import SENSOR_SIDE
from gestured.recognition.tracking.grid import TYPICAL_PALM_PX, Cell
from gestured_train.designs.helios.network import DROPOUT
from gestured_train.designs.locator.network import Locator
from gestured_train.learning.network import Batch, Losses
from gestured_train.learning.tensors import as_pairs, log_loss, masked_mean
from gestured_train.recipe import Recipe


class DenseLocator(Locator):
    """The runtime reads its box as a grid of one cell. The heading and the velocity stay at zero."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        with torch.no_grad():
            for weight in self.head.parameters():
                weight.zero_()

    def forward(self, batch: Batch, progress: float) -> Losses:
        features = self.backbone(batch["images"][None])[-1][0].flatten(1).float()
        outputs = self.head(functional.dropout(features, DROPOUT, self.training))
        return box_losses(dict(zip(Cell._fields, outputs.T, strict=True)), batch)


def box_losses(cell: dict[str, Tensor], hands: Batch) -> Losses:
    """The papers' squared error of the box, here in typical palms, where there is a hand to be seen.

    The side is learnt too, since every message names a hand.
    """
    centre, palm_px, left, in_view, findable = (
        hands[name][:, 0] for name in ("centre", "palm_px", "left", "in_view", "findable")
    )
    guess = (torch.complex(cell["offset_x"], cell["offset_y"]) + (0.5 + 0.5j)) * SENSOR_SIDE
    size = cell["log_palm"] - (palm_px.clamp(min=1) / TYPICAL_PALM_PX).log()
    errors = torch.column_stack([as_pairs(guess - centre) / TYPICAL_PALM_PX, size])
    return {
        "box": 10 * masked_mean(errors.square(), findable),
        "presence": masked_mean(log_loss(cell["hand_log_odds"], findable), findable | ~in_view),
        "side": 0.2 * masked_mean(log_loss(cell["left_log_odds"], left), findable),
    }
