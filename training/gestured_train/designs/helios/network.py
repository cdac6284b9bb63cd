"""Stages 4 and 5 with the papers' dropout and loss."""

from torch import Tensor, nn
from torch.nn import functional

from gestured_train.designs.helios.batches import BoxBatches
from gestured_train.learning.backbone import Backbone
from gestured_train.learning.network import Batch, Batches, FloatHead, Losses, Network
from gestured_train.recipe import Phase, Recipe
from gestured_train.run import Run

DROPOUT = 0.2


class DenseHead(FloatHead):
    outputs = ("chances",)

    def __init__(self, features: int, classes: int) -> None:
        super().__init__()
        self.dense = nn.Linear(features, classes)

    def forward(self, features: Tensor) -> Tensor:
        return functional.softmax(self.dense(features.flatten(1)), dim=1)


class HeliosNetwork(Network):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.backbone = Backbone(2 * recipe.surface.depth, recipe.crop_size, recipe.features)
        self.head = DenseHead(self.backbone.width, len(recipe.classes))

    def forward(self, batch: Batch, progress: float) -> Losses:
        features = self.backbone(batch["images"][None])[-1][0].flatten(1).float()
        logits = self.head.dense(functional.dropout(features, DROPOUT, self.training))
        return {"gesture": functional.cross_entropy(logits, batch["labels"])}

    def batches(self, run: Run, phase: Phase, device: str) -> Batches:
        return BoxBatches(run, device, rotated=phase == "rotated")

    def float_head(self) -> FloatHead:
        return self.head
