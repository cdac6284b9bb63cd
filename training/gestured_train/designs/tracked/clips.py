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
from gestured_train.data.truth import MIRRORED, NO_STROKE
from gestured_train.learning.tensors import Dice, on_device, top_edge
from gestured_train.simulation.performer import FRAME_US

_PACES = (0.8, 0.9, 0.9, 1, 1, 1, 1, 1.1, 1.1, 1.2)
_STRETCH = 0.055
_MOMENT_SHARES = (0.42, 0.24, 0.14, 0.2)
"""Of the runs, those placed at a stroke, at any movement of the fingertips, at no hand, and anywhere."""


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
    frames = stored["centre"].shape[1]
    device = stored["centre"].device
    dice = Dice(runs, device)
    pace = torch.tensor(_PACES, device=device)[torch.randint(len(_PACES), (runs,), device=device)]
    length = (pace * step_us / FRAME_US).round().long().clamp(1, (frames - 1) // (steps + 1))
    moments = _moments(stored, runs)
    episode, last = moments // frames, frames - 1 - (steps + 1) * length
    first = moments % frames - (dice.uniform(min(3, steps / 2), max(steps - 2, steps / 2)) * length).long()
    first = first.clamp(min=0).minimum(last)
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
    events, bounds = _gathered(shards, episode, at("first_event", starts))
    return Clips(events, bounds, starts * frame_ms, length * frame_ms, (x_axis, y_axis), truth)


def _gathered(shards: Sequence[StoredEpisodes], episodes: Tensor, bounds: Tensor) -> tuple[Tensor, Tensor]:
    """The runs' own events alone, and `bounds` counted through those in place of each run's shard."""
    sources = [shard.events for shard in shards for _ in range(len(shard.truth["centre"]))]
    spans = torch.stack([episodes, bounds[0], bounds[-1]], dim=1).tolist()
    events = torch.cat([sources[episode][first:end] for episode, first, end in spans])
    return events, bounds - bounds[-1] + (bounds[-1] - bounds[0]).cumsum(dim=0)


def _moments(stored: dict[str, Tensor], count: int) -> Tensor:
    """Frames for runs to include, counted through all the episodes. Most of what happens teaches little."""
    thumb = stored["thumb"].float()
    stirring = thumb.diff(dim=1, prepend=thumb[:, :1]).abs().amax(dim=2).sqrt() * stored["in_view"]
    stroke = stored["stroke"].long()
    kinds = torch.bincount(stroke.flatten() + 1)[stroke + 1]
    weights = [(stroke != NO_STROKE) / kinds.sqrt(), stirring, ~stored["in_view"], torch.ones_like(stirring)]
    mixed = sum(
        share * each / (each.sum() + 1e-9) for share, each in zip(_MOMENT_SHARES, weights, strict=True)
    )
    return torch.multinomial(torch.as_tensor(mixed).flatten(), count, replacement=True)
