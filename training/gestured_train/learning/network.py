"""The trainable twins of stages 2 to 5."""

from collections.abc import Sequence
from itertools import accumulate

import torch
from torch import Tensor, nn
from torch.nn import functional

from gestured.recognition.surface import COARSE_SIDE
from gestured.recognition.tracking.crop import FLOW_ZERO
from gestured.recognition.tracking.tracker import Correction
from gestured_train.learning.losses import (
    LANDMARK_OUTPUTS,
    aim_losses,
    box_losses,
    column,
    gesture_losses,
    landmark_losses,
    thumb_loss,
)
from gestured_train.learning.quantise import INPUT_SCALE, QuantisedConv
from gestured_train.recipe import Layer, Recipe
from gestured_train.simulation.geometry import Array
from gestured_train.simulation.gestures import CLASSES
from gestured_train.simulation.labelling import THUMB_TARGETS
from gestured_train.simulation.performer import UNKNOWN


class Backbone(nn.Module):
    """Convolutions from a uint8 NHWC image to NHWC features.

    It may be on any device. Its losses are taken on the CPU, where the truth is.
    """

    input_zero = 0
    """The input byte that stands for zero."""

    exported: tuple[str, str]
    """The dense layer that a bundle keeps: its name there, and its name here."""

    def __init__(self, channels: int, side: int, layers: Sequence[Layer]) -> None:
        super().__init__()
        self.input_side, self.input_channels = side, channels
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
        inputs = (images.float() - self.input_zero).mul_(INPUT_SCALE).permute(0, 3, 1, 2)
        maps = accumulate(self.blocks, lambda x, block: block(x), initial=inputs)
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

    exported = ("box", "dense")

    def __init__(self, channels: int, layers: Sequence[Layer]) -> None:
        super().__init__(channels, COARSE_SIDE, layers)
        self.dense = nn.Linear(self.channels, 7)
        with torch.no_grad():
            self.dense.bias[0] = -4

    def losses(self, images: Tensor, truth: Array, progress: float) -> dict[str, Tensor]:
        return box_losses(self.dense(self.maps(images)[-1]).cpu(), truth)


class Features(Backbone):
    """Stage 4 and the layer that corrects its aim. The other two dense layers only teach it."""

    input_zero = FLOW_ZERO
    exported = ("aim", "aim")

    def __init__(self, channels: int, side: int, layers: Sequence[Layer]) -> None:
        super().__init__(channels, side, layers)
        self.width = self.channels * self.side**2
        self._halfway = (len(layers) - 1) // 2
        self.dense = nn.Linear(self.width, len(CLASSES) + THUMB_TARGETS)
        self.aim = nn.Linear(self.width, len(Correction._fields))
        nn.init.zeros_(self.aim.weight)
        self.landmarks = nn.Linear(layers[self._halfway][0], LANDMARK_OUTPUTS)

    def losses(self, images: Tensor, truth: Array, progress: float) -> dict[str, Tensor]:
        maps = self.maps(images)
        features = maps[-1].flatten(1)
        logits, thumb = self.dense(features).cpu().tensor_split([len(CLASSES)], dim=1)
        # Landmarks speed up early learning, and then give way to the gestures.
        weight = min(1, (1 - progress) / 0.6)
        landmarks = landmark_losses(self.landmarks(maps[self._halfway]).cpu(), truth)
        losses = gesture_losses(logits, truth) | {name: weight * loss for name, loss in landmarks.items()}
        return losses | aim_losses(self.aim(features).cpu(), truth) | {"thumb": thumb_loss(thumb, truth)}


class Classifier(Backbone):
    """Stages 4 and 5 of the `helios` design, with the papers' dropout and loss."""

    exported = ("classes", "dense")

    def __init__(self, channels: int, side: int, layers: Sequence[Layer], classes: Sequence[str]) -> None:
        super().__init__(channels, side, layers)
        self.dense = nn.Linear(self.channels * self.side**2, len(classes))
        self._columns = torch.tensor(
            [classes.index(name if name in classes else UNKNOWN) for name in CLASSES]
        )

    def losses(self, images: Tensor, truth: Array, progress: float) -> dict[str, Tensor]:
        logits = self.dense(functional.dropout(self.maps(images)[-1].flatten(1), 0.2, self.training)).cpu()
        errors = functional.cross_entropy(
            logits, self._columns[column(truth, "label").long()], reduction="none"
        )
        return {"gesture": (errors * (column(truth, "tolerated") < 0)).mean()}


def new_backbone(recipe: Recipe, name: str) -> Backbone:
    """The recipe's `locator` or `features`, with the seeded weights that training starts from."""
    torch.manual_seed(recipe.seed)
    depth, size = recipe.surface.depth, recipe.crop_size
    if name == "locator":
        return Locator(2 * depth, recipe.locator.layers)
    if recipe.design == "helios":
        return Classifier(2 * depth, size, recipe.features.layers, recipe.classes)
    return Features(4 * depth, size, recipe.features.layers)
