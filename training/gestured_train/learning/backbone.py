"""The convolutions of stage 2 or stage 4, which become an int8 graph."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from gestured_train.learning.quantise import INPUT_SCALE, QuantisedConv
from gestured_train.recipe import Convolutions


class Backbone(nn.Module):
    """From uint8 NHWC images to features. A layer with memory also reads its input of a step ago."""

    def __init__(self, channels: int, side: int, settings: Convolutions) -> None:
        super().__init__()
        self.shapes = [(side, side, channels)]
        """Of the image, and then of each layer's output."""
        self.remembering = [number - 1 for number in sorted(set(settings.memory))]
        self.blocks = nn.Sequential()
        for index, (width, kernel, stride, dilation) in enumerate(settings.layers):
            padding = 0 if kernel in (stride, side) else dilation * (kernel - 1) // 2
            channels *= 2 if index in self.remembering else 1
            convolution = nn.Conv2d(channels, width, kernel, stride, padding, dilation, bias=False)
            self.blocks.append(nn.Sequential(convolution, nn.BatchNorm2d(width), nn.ReLU(inplace=True)))
            channels, side = width, (side + 2 * padding - dilation * (kernel - 1) - 1) // stride + 1
            self.shapes.append((side, side, channels))
        self.width = side * side * channels
        self.blocks.to(memory_format=torch.channels_last)

    @property
    def is_quantised(self) -> bool:
        return isinstance(self.blocks[0], QuantisedConv)

    def forward(self, images: Tensor, before: Sequence[Tensor] = ()) -> list[Tensor]:
        """From `(time, batch, row, column, channel)` images, each layer's output in the same order.

        `before` is what the call for the steps just before these returned.
        """
        time, batch = images.shape[:2]
        halved = not self.is_quantised and has_bfloat16(images.device)
        current, maps = images.to(torch.bfloat16 if halved else torch.float32) * INPUT_SCALE, []
        with torch.autocast(images.device.type, torch.bfloat16, enabled=halved):
            for index, block in enumerate(self.blocks):
                if index in self.remembering:
                    first = before[index - 1][-1:] if before else torch.zeros_like(current[:1])
                    current = torch.cat([current, torch.cat([first, current[:-1]])], dim=-1)
                current = block(current.flatten(0, 1).permute(0, 3, 1, 2))
                current = current.permute(0, 2, 3, 1).unflatten(0, (time, batch))
                maps.append(current)
        return maps

    def quantise(self) -> None:
        """Fold each batch norm into its convolution, and from now on round as int8 arithmetic will."""
        folded = []
        for block in self.eval().blocks:
            convolution, norm, _ = block.children()
            assert isinstance(convolution, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d)
            folded.append(QuantisedConv(nn.utils.fuse_conv_bn_eval(convolution, norm)))
        self.blocks = nn.Sequential(*folded)


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return torch.cpu._is_avx512_bf16_supported()
