"""Stages 4 and 5, learnt together on runs of steps."""

import torch
from torch import Tensor, nn

from gestured.recognition.tracking.counts import CHANNELS
from gestured_train.designs.tracked import losses
from gestured_train.designs.tracked.head import RecurrentHead, correction
from gestured_train.designs.tracked.rollout import Rollouts
from gestured_train.learning.backbone import Backbone
from gestured_train.learning.network import Batch, Batches, FloatHead, Losses, Network
from gestured_train.recipe import Phase, Recipe
from gestured_train.run import Run
from gestured_train.simulation.gestures import GESTURES


class TrackedNetwork(Network):
    """`landmarks` and `posture` only teach the others, and are no part of a bundle."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        assert recipe.head
        self.backbone = Backbone(CHANNELS, recipe.crop_size, recipe.features)
        self.head = RecurrentHead(self.backbone.width, recipe.head)
        self._halfway, self._crop_palms = max(len(recipe.features.layers) // 2, 1), recipe.crop_palms
        self.landmarks = nn.Linear(self.backbone.shapes[self._halfway][-1], losses.LANDMARK_OUTPUTS)
        self.posture = nn.Linear(recipe.head.embedding, losses.POSTURE_OUTPUTS)

    def forward(self, batch: Batch, progress: float) -> Losses:
        maps, view = self.backbone(batch["images"]), losses.view_of(batch)
        outputs, _ = self.head.read(maps[-1].flatten(2).float(), batch["motion"])
        cells = self.landmarks(maps[self._halfway - 1].float())
        # Landmarks speed up early learning, and then give way to the gestures.
        weight = min(max((1 - progress) / 0.7, 0.15), 1)
        landmarks = losses.landmark_losses(cells, batch, view, self._crop_palms)
        return (
            losses.gesture_losses(outputs, batch, view)
            | losses.pose_losses(outputs, batch, view)
            | losses.posture_losses(self.posture(outputs.hidden), batch, view)
            | {name: weight * loss for name, loss in landmarks.items()}
        )

    def follow(
        self, images: Tensor, motion: Tensor, state: list[Tensor]
    ) -> tuple[Tensor, Tensor, list[Tensor]]:
        """One step, as the runtime takes it."""
        self.eval()
        maps = self.backbone(images[None], state[:-1])
        outputs, hidden = self.head.read(
            maps[-1].flatten(2).float(), motion[None], state[-1] if state else None
        )
        firing = outputs.classes[0].softmax(dim=-1)[:, : len(GESTURES)].sum(dim=-1)
        return torch.view_as_complex(correction(outputs)[0].view(-1, 3, 2)), firing, [*maps, hidden]

    def batches(self, run: Run, phase: Phase, device: str) -> Batches:
        return Rollouts(run, device, self.follow)

    def float_head(self) -> FloatHead:
        return self.head
