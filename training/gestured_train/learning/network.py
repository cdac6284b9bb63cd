"""The trainable twins of stages 2 to 5."""

from collections.abc import Sequence
from itertools import accumulate

import torch
from torch import Tensor, nn

from gestured.recognition.surface import COARSE_SIDE
from gestured_train.learning.losses import (
    LANDMARK_OUTPUTS,
    box_losses,
    gesture_losses,
    landmark_losses,
    thumb_loss,
)
from gestured_train.learning.quantise import INPUT_SCALE, QuantisedConv
from gestured_train.recipe import Head, Layer
from gestured_train.simulation.geometry import Array
from gestured_train.simulation.gestures import CLASSES
from gestured_train.simulation.labelling import THUMB_TARGETS


class Backbone(nn.Module):
    """Convolutions from a uint8 NHWC image to NHWC features."""

    def __init__(self, channels: int, side: int, layers: Sequence[Layer]) -> None:
        super().__init__()
        self.blocks = nn.Sequential()
        for width, kernel, stride, dilation in layers:
            padding = 0 if kernel == stride else dilation * (kernel - 1) // 2
            convolution = nn.Conv2d(channels, width, kernel, stride, padding, dilation, bias=False)
            self.blocks.append(nn.Sequential(convolution, nn.BatchNorm2d(width), nn.ReLU(inplace=True)))
            channels, side = width, (side + 2 * padding - dilation * (kernel - 1) - 1) // stride + 1
        self.side, self.channels = side, channels
        self.blocks.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def maps(self, images: Tensor) -> list[Tensor]:
        """Each convolution's output, as NHWC."""
        maps = accumulate(
            self.blocks, lambda x, block: block(x), initial=images.permute(0, 3, 1, 2) * INPUT_SCALE
        )
        return [each.permute(0, 2, 3, 1) for each in maps][1:]

    def losses(self, images: Tensor, truth: Array, progress: float) -> dict[str, Tensor]:
        raise NotImplementedError

    def quantise(self) -> None:
        """Fold each batch norm into its convolution, and from now on round as int8 arithmetic will."""
        folded = []
        for block in self.eval().blocks:
            convolution, norm, _ = block.children()
            assert isinstance(convolution, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d)
            folded.append(QuantisedConv(nn.utils.fuse_conv_bn_eval(convolution, norm)))
        self.blocks = nn.Sequential(*folded)


class Locator(Backbone):
    """Stages 2 and 3."""

    def __init__(self, channels: int, layers: Sequence[Layer]) -> None:
        super().__init__(channels, COARSE_SIDE, layers)
        self.dense = nn.Linear(self.channels, 4)
        with torch.no_grad():
            self.dense.bias[0] = -4

    def losses(self, images: Tensor, truth: Array, progress: float) -> dict[str, Tensor]:
        return box_losses(self.dense(self.maps(images)[-1]), truth)


class Features(Backbone):
    """Stage 4, under two dense layers that only teach it: one on its output, and one halfway up."""

    def __init__(self, channels: int, side: int, layers: Sequence[Layer]) -> None:
        super().__init__(channels, side, layers)
        self.width = self.channels * self.side**2
        self._halfway = (len(layers) - 1) // 2
        self.dense = nn.Linear(self.width, len(CLASSES) + 1 + THUMB_TARGETS)
        self.landmarks = nn.Linear(layers[self._halfway][0], LANDMARK_OUTPUTS)

    def losses(self, images: Tensor, truth: Array, progress: float) -> dict[str, Tensor]:
        maps = self.maps(images)
        outputs = self.dense(maps[-1].flatten(1))
        # Landmarks speed up early learning, and then give way to the gestures.
        weight = min(1, (1 - progress) / 0.6)
        landmarks = landmark_losses(self.landmarks(maps[self._halfway]), truth)
        losses = gesture_losses(outputs, truth) | {name: weight * loss for name, loss in landmarks.items()}
        return losses | {"thumb": thumb_loss(outputs[:, -THUMB_TARGETS:], truth)}


class HistoryHead(nn.Module):
    """Stage 5: class logits, then a logit for the right hand, from the last steps' features."""

    def __init__(self, features: int, head: Head, classes: int) -> None:
        super().__init__()
        self.embed = nn.Linear(features, head.embedding)
        self.hidden = nn.Linear(head.embedding * head.history, head.hidden)
        self.classes = nn.Linear(head.hidden, classes + 1)
        self.dropout = nn.Dropout(0.1)

    def forward(self, features: Tensor, seen: Tensor) -> Tensor:
        """`features` are `(batch, history, n)`, newest first; `seen` is false where stage 4 did not run."""
        history = self.embed(features) * seen[..., None]
        logits: Tensor = self.classes(self.dropout(self.hidden(history.flatten(1)).relu()))
        return logits
