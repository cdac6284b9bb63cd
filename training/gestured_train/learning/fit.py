"""The training loop that every network shares: seeded, resumable, with a progress bar."""

import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from gestured_train.learning.muon import Muon
from gestured_train.learning.network import Batches
from gestured_train.learning.process_group import ALONE, ProcessGroup
from gestured_train.recipe import Schedule

SAVE_EVERY_S = 60
_SHOW_EVERY = 20


def fit(
    network: nn.Module,
    batches: Batches,
    schedule: Schedule,
    checkpoint: Path,
    seed: int,
    group: ProcessGroup = ALONE,
    done_before: float = 0.0,
) -> None:
    """Train to the schedule's end, from `checkpoint` if it exists. A resumed run ends as an unbroken one.

    The network turns a batch and the progress into named losses. Progress runs from `done_before` to 1.
    Each process of a group draws its own part of every batch.
    """
    network.to(group.device)
    optimisers = _optimisers(network, schedule)
    parts: list[nn.Module | torch.optim.Optimizer] = [network, *optimisers]
    done = 0
    if checkpoint.exists():
        done, states = torch.load(checkpoint, map_location="cpu")
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)

    learner, saved, means = group.shared(network), time.monotonic(), dict[str, Tensor]()
    name, quiet = checkpoint.stem.rpartition("-")[0], group.rank > 0 or done == schedule.updates
    with tqdm(desc=name, total=schedule.updates, initial=done, mininterval=2, disable=quiet) as bar:
        while done < schedule.updates:
            rng = np.random.default_rng([seed, schedule.updates, done, group.rank])
            torch.manual_seed(int(rng.integers(1 << 62)))
            progress = done_before + (1 - done_before) * done / schedule.updates
            for batch in batches(rng, group.share(schedule.batch), progress):
                losses = learner.train()(batch, progress)
                _update(network, optimisers, losses, _learning_rate(schedule, done))
                done += 1
                bar.update()
                if done % _SHOW_EVERY == 1:
                    means = {
                        key: means.get(key, loss).lerp(loss, 0.1).detach() for key, loss in losses.items()
                    }
                    bar.set_postfix({key: mean.item() for key, mean in means.items()}, refresh=False)
                if done == schedule.updates:
                    break
            if not group.rank and (done == schedule.updates or time.monotonic() - saved > SAVE_EVERY_S):
                partial = checkpoint.with_suffix(".partial")
                torch.save((done, [part.state_dict() for part in parts]), partial)
                partial.replace(checkpoint)
                saved = time.monotonic()
    network.cpu().eval()


def _optimisers(network: nn.Module, schedule: Schedule) -> list[torch.optim.Optimizer]:
    if schedule.optimiser == "adam":
        return [torch.optim.AdamW(network.parameters(), weight_decay=schedule.weight_decay, fused=True)]
    kernels = [weight for weight in network.parameters() if weight.ndim == 4]
    groups: list[dict[str, Any]] = [
        {"params": [weight for weight in network.parameters() if weight.ndim == 2]},
        {"params": [weight for weight in network.parameters() if weight.ndim < 2], "weight_decay": 0},
    ]
    others = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=schedule.weight_decay, fused=True)
    return [others, Muon(kernels, schedule.weight_decay)] if kernels else [others]


def _learning_rate(schedule: Schedule, done: int) -> float:
    share = (done + 0.5) / schedule.updates
    return schedule.learning_rate * min(share / 0.02, 1, (1 - share) / 0.8)


def _update(
    network: nn.Module, optimisers: list[torch.optim.Optimizer], losses: dict[str, Tensor], rate: float
) -> None:
    network.zero_grad()
    torch.autograd.backward(torch.stack(list(losses.values())).sum())
    nn.utils.clip_grad_norm_(network.parameters(), 5.0)
    # One batch that overflows must not end a long run.
    for weight in network.parameters():
        if weight.grad is not None:
            weight.grad.nan_to_num_(0, 0, 0)
    for optimiser in optimisers:
        for settings in optimiser.param_groups:
            settings["lr"] = rate
        optimiser.step()
