"""The locator: for each cell of a coarse grid, whether a hand is near it, and how that hand lies."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from gestured.events import SENSOR_SIDE
from gestured.recognition.surface import COARSE_SIDE
from gestured.recognition.tracking.grid import TYPICAL_PALM_PX, VELOCITY_UNIT_PX, Cell
from gestured_train.designs.locator.batches import LocatorBatches
from gestured_train.learning.backbone import Backbone
from gestured_train.learning.network import Batch, Batches, FloatHead, Losses, Network
from gestured_train.learning.tensors import as_pairs, cell_centres, huber, log_loss, masked_mean, top_edge
from gestured_train.recipe import Phase, Recipe
from gestured_train.run import Run

NEAR_CELLS, FAR_CELLS = 0.8, 1.2
"""Any cell this near a hand may claim it, so each must give its pose. One this far must not."""


class BoxHead(FloatHead):
    outputs = ("grid",)

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.dense = nn.Linear(channels, len(Cell._fields))
        with torch.no_grad():
            self.dense.bias[0] = -4

    def forward(self, features: Tensor) -> Tensor:
        grid: Tensor = self.dense(features)
        return grid


class Locator(Network):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.backbone = Backbone(2 * recipe.surface.depth, COARSE_SIDE, recipe.locator)
        self.head = BoxHead(self.backbone.shapes[-1][-1])

    def forward(self, batch: Batch, progress: float) -> Losses:
        return grid_losses(self.head(self.backbone(batch["images"][None])[-1][0].float()), batch)

    def batches(self, run: Run, phase: Phase, device: str) -> Batches:
        return LocatorBatches(run, device)

    def float_head(self) -> FloatHead:
        return self.head


def grid_losses(grid: Tensor, hands: Batch) -> Losses:
    """`grid` is `(batch, row, column, Cell)`, and each of `hands` is `(batch, hand)`."""
    side = grid.shape[1]
    pitch, fields = SENSOR_SIDE / side, grid.flatten(1, 2)[:, None].unbind(dim=-1)
    log_odds, offset_x, offset_y, log_palm, edge_x, edge_y, velocity_x, velocity_y, left = fields
    centre, palm_px = hands["centre"][..., None], hands["palm_px"][..., None].clamp(min=1)
    offsets = centre / pitch - cell_centres(side, grid.device)
    apart = as_pairs(offsets).abs().amax(dim=-1)
    near = (apart <= NEAR_CELLS) & hands["in_view"][..., None]
    claimable = (apart <= FAR_CELLS) | (offsets.abs() * pitch <= 0.7 * palm_px)
    bare = ~(claimable & hands["exists"][..., None]).any(dim=1, keepdim=True)

    found = torch.where(near, log_odds, -1e4).amax(dim=-1)
    false = torch.where(bare, log_odds, -1e4).logsumexp(dim=-1)
    edge = torch.complex(edge_x, edge_y) - top_edge(centre, hands["forearm"][..., None])
    velocity = torch.complex(velocity_x, velocity_y) - hands["velocity"][..., None] / VELOCITY_UNIT_PX
    place = (torch.complex(offset_x, offset_y) - offsets) * pitch / palm_px
    # A still hand cannot be seen, so its pose would be a guess.
    near = near & hands["findable"][..., None]
    return {
        "missed": masked_mean(functional.softplus(-found), near.any(dim=-1)),
        "false": functional.softplus(false).mean(),
        "place": 4 * masked_mean(huber(as_pairs(place), 0.1), near),
        "size": 2 * masked_mean(huber(log_palm - (palm_px / TYPICAL_PALM_PX).log(), 0.1), near),
        "heading": 1.5 * masked_mean(as_pairs(edge).square(), near),
        "velocity": 0.5 * masked_mean(huber(as_pairs(velocity), 0.1), near),
        "side": 0.2 * masked_mean(log_loss(left, hands["left"][..., None]), near),
    }
