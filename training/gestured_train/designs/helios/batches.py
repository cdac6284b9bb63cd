"""Crops of time surfaces, in boxes as rough as a locator's, with half of them in a mirror."""

import cmath
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, cycle
from pathlib import Path

import numpy as np
import torch

from gestured.recognition.packing import TIME_SHIFT, Packed
from gestured.recognition.surface import Bytes, Surface
from gestured.recognition.tracking.surface_crop import surface_crop
from gestured_train.data.patches import read_patches
from gestured_train.data.truth import MIRRORED
from gestured_train.designs.helios.labels import UNLABELLED, by_stroke_end, by_window_share
from gestured_train.learning.network import Batch
from gestured_train.learning.tensors import on_device
from gestured_train.run import Run
from gestured_train.simulation.geometry import Array, Rng
from gestured_train.simulation.gestures import CLASSES
from gestured_train.simulation.performer import FRAME_US, UNKNOWN

BOX_ERRORS = 0.12, 0.1
"""The spreads of a box's place in palms, and of its log size."""

_BATCHES_AT_ONCE, _SHARDS_AT_ONCE = 8, 32
_RUN_STEPS, _CROPS_IN_STEP = 6, 2
"""Surfaces cost more to paint than to crop, so each run of steps is painted once for several crops."""


@dataclass(frozen=True)
class _Shard:
    events: Packed
    truth: dict[str, Array]
    labels: Array
    """`(episode, step)`."""


class BoxBatches:
    def __init__(self, run: Run, device: str, rotated: bool) -> None:
        self._recipe = recipe = run.recipe
        self._shards, self._device, self._rotated = run.shards("patches", self._read), device, rotated
        self._surface, self._step_frames = Surface(recipe.surface), recipe.surface.step_us // FRAME_US
        kept = (name if name in recipe.classes else UNKNOWN for name in CLASSES)
        self._columns = [recipe.classes.index(name) for name in kept]

    def __call__(self, rng: Rng, count: int, progress: float) -> Iterator[Batch]:
        shards, total = self._shards.draw(rng, _SHARDS_AT_ONCE, progress), count * _BATCHES_AT_ONCE
        size, depth = self._recipe.crop_size, self._recipe.surface.depth
        surfaces, labels = np.empty((total, depth, size, size, 2), np.uint8), np.empty(total, np.int64)
        crops = chain.from_iterable(self._run(rng, shard) for shard in cycle(shards))
        for place, crop in zip(rng.permutation(total).tolist(), crops, strict=False):
            surfaces[place], labels[place] = crop
        for first in range(0, total, count):
            rows = slice(first, first + count)
            batch = on_device({"images": surfaces[rows], "labels": labels[rows]}, self._device)
            # A pixel's two polarities move faster as one number.
            pairs = batch["images"].view(torch.int16)[..., 0].movedim(1, -1)
            yield batch | {"images": pairs.flatten().view(torch.uint8).view(count, size, size, -1)}

    def _read(self, folder: Path) -> _Shard:
        (events, truth), frames = read_patches(folder), self._step_frames
        if self._recipe.labels == "window_share":
            labels = [
                by_window_share(each, frames, self._recipe.surface.window_us // FRAME_US)
                for each in truth["span"]
            ]
        else:
            labels = [
                by_stroke_end(*each, frames) for each in zip(truth["movement"], truth["stroke"], strict=True)
            ]
        return _Shard(events, truth, np.stack(labels))

    def _run(self, rng: Rng, shard: _Shard) -> Iterator[tuple[Bytes, int]]:
        """The crops and labels of some consecutive steps."""
        spec, surface, frames = self._recipe.surface, self._surface, self._step_frames
        episodes, steps = shard.labels.shape
        episode, first = int(rng.integers(episodes)), int(rng.integers(max(steps - _RUN_STEPS, 0) + 1))
        truth = {name: shard.truth[name][episode] for name in ("first_event", "centre", "palm_px")}
        surface.clear()
        for step in range(max(first + 1 - spec.span_steps, 0), min(first + _RUN_STEPS, steps)):
            begin, end = truth["first_event"][[step * frames, (step + 1) * frames]]
            start = np.uint32((step * spec.step_us // 1000 << TIME_SHIFT) & 0xFFFFFFFF)
            surface.roll()
            surface.paint_packed(shard.events[begin:end] - start)
            if step >= first and (label := shard.labels[episode, step]) != UNLABELLED:
                middle = step * frames + frames // 2
                for mirrored in (rng.random(_CROPS_IN_STEP) < 0.5).tolist():
                    crop = self._crop(
                        rng, complex(truth["centre"][middle]), float(truth["palm_px"][middle]), mirrored
                    )
                    yield crop, self._columns[MIRRORED[label] if mirrored else label]

    def _crop(self, rng: Rng, centre: complex, palm_px: float, mirrored: bool) -> Bytes:
        recipe, (place, size), (x, y, scale) = self._recipe, BOX_ERRORS, rng.standard_normal(3).tolist()
        turned = self._rotated and rng.random() < 0.5
        degrees = math.copysign(rng.uniform(25, 40), rng.random() - 0.5) if turned else 0
        top = cmath.rect(recipe.crop_palms * palm_px * math.exp(size * scale), math.radians(degrees))
        centre += place * palm_px * complex(x, y)
        edges = -top if mirrored else top, top * 1j
        return surface_crop(self._surface.planes, centre, edges, recipe.crop_size, recipe.surface)
