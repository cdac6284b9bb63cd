"""The training loop that every network shares: seeded, resumable, with a progress bar."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from gestured_train.learning.team import ALONE, Team
from gestured_train.recipe import Schedule
from gestured_train.simulation.geometry import Rng

SAVE_EVERY_S = 60

Losses = Callable[[Rng, int, float], dict[str, Tensor]]
"""From a batch size and the share of training that is done, to the named losses of a fresh batch."""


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


def load_weights(network: nn.Module, checkpoint: Path) -> None:
    _, (weights, *_) = torch.load(checkpoint, map_location="cpu")
    network.load_state_dict(weights)


def fit(
    network: nn.Module, losses: Losses, schedule: Schedule, checkpoint: Path, seed: int, team: Team = ALONE
) -> None:
    """Train to the schedule's end, from `checkpoint` if it exists. A resumed run ends as an unbroken one.

    A team's processes must start with the same weights. Each draws its own part of every batch.
    """
    network.to(team.device)
    kernels = [weight for weight in network.parameters() if weight.ndim == 4]
    others = [weight for weight in network.parameters() if weight.ndim != 4]
    optimisers: list[torch.optim.Optimizer] = [torch.optim.AdamW(others, weight_decay=schedule.weight_decay)]
    if kernels:
        optimisers.append(Muon(kernels, schedule.weight_decay))
    parts: list[nn.Module | torch.optim.Optimizer] = [network, *optimisers]
    done = 0
    if checkpoint.exists():
        done, states = torch.load(checkpoint, map_location="cpu")
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)

    network.train()
    saved, means = time.monotonic(), dict[str, float]()
    name = checkpoint.stem.rpartition("-")[0]
    bar = tqdm(
        range(done, schedule.updates),
        name,
        schedule.updates,
        initial=done,
        mininterval=2,
        disable=team.rank > 0,
    )
    for update in bar:
        rng = np.random.default_rng([seed, schedule.updates, update, *([team.rank] if team.rank else [])])
        torch.manual_seed(int(rng.integers(1 << 62)))
        progress = (update + 0.5) / schedule.updates
        terms = losses(rng, team.share(schedule.batch), progress)
        network.zero_grad()
        torch.autograd.backward(torch.stack(list(terms.values())).sum())
        team.average(network)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = schedule.learning_rate * min(
                progress / 0.02, 1, (1 - progress) / 0.8
            )
            optimiser.step()
        for key, term in terms.items():
            means[key] = 0.995 * means.get(key, term.item()) + 0.005 * term.item()
        bar.set_postfix(means, refresh=False)
        if not team.rank and (update + 1 == schedule.updates or time.monotonic() - saved > SAVE_EVERY_S):
            partial = checkpoint.with_suffix(".partial")
            torch.save((update + 1, [part.state_dict() for part in parts]), partial)
            partial.replace(checkpoint)
            saved = time.monotonic()
    network.cpu().eval()
