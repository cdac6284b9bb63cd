"""Fake quantisation: int8 symmetric weights per channel, uint8 asymmetric activations per tensor."""

import torch
from torch import Tensor, nn

INPUT_SCALE = 1 / 64
"""The real value of one step of a graph's uint8 input."""

WEIGHT_LIMIT = 63
"""Larger weights overflow the int8 kernels of x86 processors that have AVX2 but no VNNI."""


class QuantisedConv(nn.Module):
    """A convolution and ReLU. The output ranges from zero, so its zero point is 0."""

    ceiling: Tensor

    def __init__(self, convolution: nn.Conv2d) -> None:
        super().__init__()
        self.convolution = convolution.requires_grad_()
        self.register_buffer("ceiling", torch.zeros(()))

    @property
    def output_scale(self) -> float:
        return max(float(self.ceiling), 1e-6) / 255

    @property
    def weight_scales(self) -> Tensor:
        return self.convolution.weight.detach().abs().amax(dim=(1, 2, 3)).clamp(min=1e-6) / WEIGHT_LIMIT

    def forward(self, inputs: Tensor) -> Tensor:
        layer, scales = self.convolution, self.weight_scales
        weight = torch.fake_quantize_per_channel_affine(
            layer.weight, scales, torch.zeros_like(scales, dtype=torch.int32), 0, -WEIGHT_LIMIT, WEIGHT_LIMIT
        )
        outputs = torch.conv2d(inputs, weight, layer.bias, layer.stride, layer.padding, layer.dilation)
        if self.training:
            highest = outputs.detach().max()
            self.ceiling.lerp_(highest, 0.02 if self.ceiling > 0 else 1.0)
        return torch.fake_quantize_per_tensor_affine(outputs, self.output_scale, 0, 0, 255)
