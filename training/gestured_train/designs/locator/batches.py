"""Whole downsampled stacks: turned, mirrored, zoomed, and sometimes laid over another scene."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn import functional

from gestured.events import SENSOR_SIDE
from gestured.recognition.surface import COARSE_SIDE
from gestured_train.data.frames import read_frames
from gestured_train.learning.network import Batch
from gestured_train.learning.tensors import Dice, as_pairs, cell_centres, on_device
from gestured_train.run import Run
from gestured_train.simulation.geometry import Rng

_BATCHES_AT_ONCE = 16
_MIDDLE = SENSOR_SIDE / 2 * (1 + 1j)


class LocatorBatches:
    def __init__(self, run: Run, device: str) -> None:
        self._shards = run.shards("frames", lambda folder: on_device(read_frames(folder), device))
        self._per_shard, self._depth = run.recipe.data.frames.per_shard, run.recipe.surface.depth
        self._roll = math.radians(run.recipe.world.mount.max_roll_degrees)

    def __call__(self, rng: Rng, count: int, progress: float) -> Iterator[Batch]:
        total = count * _BATCHES_AT_ONCE
        drawn = self._shards.draw(rng, math.ceil(total / self._per_shard / 2), progress)
        pool = {name: torch.cat([shard[name] for shard in drawn]) for name in drawn[0]}
        samples = _moved(_overlaid(_sample(pool, total, self._depth)), self._roll)
        for start in range(0, total, count):
            yield {name: values[start : start + count] for name, values in samples.items()}


def _sample(pool: Batch, count: int, depth: int) -> Batch:
    coarse = pool["coarse"]
    episodes, steps = (torch.randint(size, (count,), device=coarse.device) for size in coarse.shape[:2])
    earlier = steps[:, None] - torch.arange(depth, device=coarse.device)
    planes = coarse[episodes[:, None], earlier.clamp(min=0)] * (earlier >= 0)[..., None, None, None]
    # Exchanging light and dark leaves the motion as it was.
    planes = torch.where(Dice((count, 1, 1, 1, 1), coarse.device).chance(0.3), planes.flip(-1), planes)
    hands = {name: values[episodes, steps] for name, values in pool.items() if name != "coarse"}
    return hands | {"images": planes.permute(0, 1, 4, 2, 3).flatten(1, 2).float()}


def _overlaid(samples: Batch) -> Batch:
    images, empty = samples["images"], ~samples["exists"].any(dim=1)
    dice = Dice((len(images), 1, 1, 1), images.device)
    scenes = torch.multinomial(empty + 1e-9, len(images), replacement=True)
    strength = dice.uniform(0.2, 1) * dice.chance(0.25) * empty[scenes, None, None, None]
    return samples | {"images": images.maximum(images[scenes] * strength) * dice.uniform(-0.3, 0.3).exp()}


def _moved(samples: Batch, roll: float) -> Batch:
    """Each is turned by at most `roll`, and half by quarters alone, so that they still fill the image."""
    images = samples["images"]
    dice = Dice((len(images), 1), images.device)
    free, mirrored = dice.chance(0.5), dice.chance(0.5)
    quarters = dice.uniform(-2, 2).round() * math.pi / 2
    angle = torch.where(free, dice.uniform(-roll, roll), quarters * (quarters.abs() < roll + 0.01))
    turn = torch.polar((dice.uniform(-0.25, 0.55) * free).exp(), angle)

    def mirror(vectors: Tensor) -> Tensor:
        return torch.where(mirrored, -vectors.conj(), vectors)

    # Enlarging keeps the first hand about as far from the middle as it was.
    first = mirror(samples["centre"][:, :1] - _MIDDLE) * samples["in_view"][:, :1]
    shift = dice.vector() * torch.where(free, 30, 4) - first * turn * (1 - 1 / turn.abs()).clamp(min=0)

    pixels = cell_centres(COARSE_SIDE, images.device) * SENSOR_SIDE / COARSE_SIDE - _MIDDLE
    sources = as_pairs(mirror((pixels - shift) / turn)) * 2 / SENSOR_SIDE
    sources = torch.unflatten(sources, 1, (COARSE_SIDE, -1))
    blocky, smooth = (
        functional.grid_sample(images, sources, mode, "zeros", False) for mode in ("nearest", "bilinear")
    )
    images = torch.where((turn.abs() > 1.15)[..., None, None], smooth, blocky)
    centre, forearm = (
        mirror(samples[name] - _MIDDLE) * turn + shift + _MIDDLE for name in ("centre", "forearm")
    )
    inside = as_pairs(centre - _MIDDLE).abs().amax(dim=-1) < SENSOR_SIDE / 2 - 4
    return samples | {
        "images": images.round().clamp(max=255).byte().permute(0, 2, 3, 1).contiguous(),
        "centre": centre,
        "forearm": forearm,
        "velocity": mirror(samples["velocity"]) * turn,
        "palm_px": samples["palm_px"] * turn.abs(),
        "left": samples["left"] ^ mirrored,
        "in_view": samples["in_view"] & inside,
        "findable": samples["findable"] & inside,
    }
