"""Runs of consecutive steps, cut from stored episodes.

Each run starts at any frame, plays a little faster or slower, and may be mirrored and stretched, so an
episode seldom looks the same twice. Tensors are `(step, run, ...)`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from gestured_train.data.patches import read_patches
from gestured_train.data.truth import MIRRORED
from gestured_train.learning.tensors import Dice, on_device, top_edge
from gestured_train.simulation.performer import FRAME_US

_PACES = (0.8, 0.9, 0.9, 1, 1, 1, 1, 1.1, 1.1, 1.2)
_STRETCH = 0.04


@dataclass(frozen=True)
class StoredEpisodes:
    events: Tensor
    truth: dict[str, Tensor]


@dataclass(frozen=True)
class Clips:
    events: Tensor
    bounds: Tensor
    """Where each step's events begin, and in a last row where the last step's end."""
    start_ms: Tensor
    step_ms: Tensor
    axes: tuple[Tensor, Tensor]
    """What the sensor's x and y become in the picture that `truth` describes."""
    truth: dict[str, Tensor]
    """Of the hand in the middle of each step. It has one step more than the runs, to aim at."""


def read_episodes(folder: Path, device: str) -> StoredEpisodes:
    events, truth = read_patches(folder)
    return StoredEpisodes(torch.from_numpy(events.view(np.int32)).to(device), on_device(truth, device))


def cut_clips(shards: Sequence[StoredEpisodes], runs: int, steps: int, step_us: int) -> Clips:
    stored = {name: torch.cat([shard.truth[name] for shard in shards]) for name in shards[0].truth}
    firsts = np.cumsum([0, *(len(shard.events) for shard in shards)])
    stored["first_event"] = torch.cat(
        [shard.truth["first_event"] + int(first) for shard, first in zip(shards, firsts[:-1], strict=True)]
    )
    episodes, frames = stored["centre"].shape
    device = stored["centre"].device
    dice = Dice(runs, device)
    episode = torch.randperm(max(runs, episodes), device=device)[:runs] % episodes
    pace = torch.tensor(_PACES, device=device)[torch.randint(len(_PACES), (runs,), device=device)]
    length = (pace * step_us / FRAME_US).round().long().clamp(1, (frames - 1) // (steps + 1))
    first = (dice.uniform() * (frames - 1 - (steps + 1) * length)).long()
    starts = first + torch.arange(steps + 1, device=device)[:, None] * length
    ends, middles = starts + length, starts + length // 2

    mirrored, stretch = dice.chance(0.5), dice.vector() * _STRETCH
    x_axis, y_axis = (1 + stretch) * torch.where(mirrored, -1, 1), 1j * (1 - stretch)
    mirror = torch.from_numpy(MIRRORED).to(device)

    def at(name: str, frame: Tensor) -> Tensor:
        return stored[name][episode, frame]

    def point(name: str, frame: Tensor) -> Tensor:
        values = at(name, frame).movedim(1, -1)
        return (values.real * x_axis + values.imag * y_axis).movedim(-1, 1)

    def middle(name: str) -> Tensor:
        return (point(name, middles) + point(name, ends - length // 2)) / 2

    def named(classes: Tensor) -> Tensor:
        return torch.where(mirrored, mirror[classes.long()], classes.long())

    within = torch.minimum(
        starts[:, None] + torch.arange(1, int(length.max()) + 1, device=device)[:, None], ends[:, None]
    )
    truth = {name: at(name, middles) for name in ("in_view", "crowded", "event_weight")} | {
        "centre": middle("centre"),
        "palm": top_edge(middle("centre"), middle("forearm")) * at("palm_px", middles),
        "forearm": middle("forearm"),
        "velocity": point("centre", ends) - point("centre", starts),
        "landmarks": middle("landmarks"),
        "landmark_moves": point("landmarks", ends) - point("landmarks", starts),
        "thumb": at("thumb", ends).float(),
        "thumb_moves": at("thumb", ends).float() - at("thumb", starts).float(),
        "moving": at("moving", ends),
        "closed": at("closed", ends - 1),
        "left": at("left", middles) ^ mirrored,
        "movement": named(at("movement", middles)),
        "stroke": named(at("stroke", within).amax(dim=1)),
    }
    frame_ms = FRAME_US // 1000
    events = torch.cat([shard.events for shard in shards])
    return Clips(
        events, at("first_event", starts), starts * frame_ms, length * frame_ms, (x_axis, y_axis), truth
    )
