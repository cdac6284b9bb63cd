"""Small helpers on tensors, for batches and losses."""

import torch
from torch import Tensor
from torch.nn import functional

from gestured_train.simulation.geometry import Array


def on_device(arrays: dict[str, Array], device: str) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """Over the places that `mask` picks, and over any further axes of `values`."""
    each = values.reshape(*mask.shape, -1).mean(dim=-1)
    return torch.where(mask, each, 0).sum() / mask.sum().clamp(min=1)


def huber(errors: Tensor, beta: float) -> Tensor:
    return functional.smooth_l1_loss(errors, torch.zeros_like(errors), reduction="none", beta=beta)


def log_loss(logits: Tensor, truth: Tensor) -> Tensor:
    return functional.softplus(torch.where(truth, -logits, logits))


def as_pairs(points: Tensor) -> Tensor:
    """Complex numbers with their x and y on a new last axis."""
    return torch.stack([points.real, points.imag], dim=-1)


def cell_centres(side: int, device: torch.device) -> Tensor:
    """Of a square grid, row by row, as complex numbers of cells."""
    steps = torch.arange(side, device=device) + 0.5
    return (steps + 1j * steps[:, None]).flatten()


def top_edge(centre: Tensor, forearm: Tensor) -> Tensor:
    """The direction of the top edge of a crop in which the hand points up."""
    return 1j * torch.sgn(centre - forearm + 1e-6)


class Dice:
    """Random tensors of one shape, from PyTorch's seeded generator."""

    def __init__(self, shape: int | tuple[int, ...], device: torch.device | str) -> None:
        self._shape, self._device = shape, device

    def uniform(self, low: float = 0.0, high: float = 1.0) -> Tensor:
        return torch.empty(self._shape, device=self._device).uniform_(low, high)

    def chance(self, share: float | Tensor) -> Tensor:
        return self.uniform() < share

    def normal(self) -> Tensor:
        return torch.randn(self._shape, device=self._device)

    def vector(self) -> Tensor:
        """Complex, with a standard deviation of 1 along each axis."""
        return torch.randn(self._shape, device=self._device, dtype=torch.complex64) * 2**0.5
