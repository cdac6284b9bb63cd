"""The optimiser for convolutions."""

from collections.abc import Iterable

import torch
from torch import Tensor


class Muon(torch.optim.Optimizer):
    """Momentum with each update orthogonalised (Jordan et al., 2024), scaled to AdamW's size.

    PyTorch's own takes only matrices and works in bfloat16, which is slow on most CPUs.
    """

    def __init__(self, weights: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(weights, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                momentum.lerp_(weight.grad, 0.07)
                update = weight.grad.lerp(momentum, 0.93).flatten(1)
                update /= update.norm() + 1e-9
                for _ in range(5):
                    gram = update @ update.T
                    update = update.addmm(
                        gram.addmm(gram, gram, beta=-4.775, alpha=2.0315), update, beta=3.4445
                    )
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.add_(update.view(weight.shape), alpha=-group["lr"] * 0.2 * max(update.shape) ** 0.5)
