"""Fake quantisation: int8 symmetric weights per channel, uint8 asymmetric activations per tensor."""

import torch
from torch import Tensor, nn

INPUT_SCALE = 1 / 64
"""The real value of one step of a graph's uint8 input."""

WEIGHT_LIMIT = 63
"""Larger weights overflow the int8 kernels of x86 processors that have AVX2 but no VNNI."""


def _rounded(values: Tensor, step: Tensor) -> Tensor:
    """To the nearest multiple of `step`. Gradients pass as if nothing were rounded."""
    return values + ((values / step).round() * step - values).detach()


class QuantisedConv(nn.Module):
    """A convolution and ReLU. The output ranges from zero, so its zero point is 0."""

    ceiling: Tensor

    def __init__(self, convolution: nn.Conv2d) -> None:
        super().__init__()
        self.convolution = convolution.requires_grad_()
        self.register_buffer("ceiling", convolution.weight.new_zeros(()))

    @property
    def output_scale(self) -> Tensor:
        return self.ceiling.clamp(min=1e-6) / 255

    @property
    def weight_scales(self) -> Tensor:
        return self.convolution.weight.detach().abs().amax(dim=(1, 2, 3)).clamp(min=1e-6) / WEIGHT_LIMIT

    def forward(self, inputs: Tensor) -> Tensor:
        layer = self.convolution
        weight = _rounded(layer.weight, self.weight_scales[:, None, None, None])
        outputs = torch.conv2d(inputs, weight, layer.bias, layer.stride, layer.padding, layer.dilation)
        if self.training:
            # One image in a hundred may be clipped, which leaves finer steps for the others.
            highest = outputs.detach().amax(dim=(1, 2, 3)).quantile(0.99)
            self.ceiling.lerp_(highest, torch.where(self.ceiling > 0, 0.02, 1.0))
        elif not self.ceiling:
            return outputs.relu()
        return _rounded(outputs.relu().minimum(self.ceiling), self.output_scale)
