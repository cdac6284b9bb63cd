"""Crops of time surfaces, in boxes as rough as a locator's, with half of them in a mirror."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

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
from gestured_train.simulation.gestures import CLASSES, GESTURES
from gestured_train.simulation.performer import FRAME_US, UNKNOWN

GESTURE_WEIGHT = 5.0
"""How much more often a gesture's step is drawn than another."""

_SHARDS_IN_BATCH = 4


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
        self._columns = np.array([*map(recipe.classes.index, kept), UNLABELLED])

    def __call__(self, rng: Rng, count: int, progress: float) -> Iterator[Batch]:
        shards, images, labels = self._shards.draw(rng, _SHARDS_IN_BATCH, progress), [], []
        for shard, share in zip(shards, np.array_split(np.arange(count), len(shards)), strict=True):
            weights = np.where(shard.labels < len(GESTURES), GESTURE_WEIGHT, 1) * (shard.labels != UNLABELLED)
            for index in rng.choice(weights.size, len(share), p=weights.ravel() / weights.sum()).tolist():
                (episode, step), mirrored = divmod(index, weights.shape[1]), rng.random() < 0.5
                images.append(self._crop(rng, shard, episode, step, mirrored))
                label = shard.labels[episode, step]
                labels.append(self._columns[MIRRORED[label] if mirrored else label])
        yield on_device({"images": np.stack(images), "labels": np.array(labels)}, self._device)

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

    def _crop(self, rng: Rng, shard: _Shard, episode: int, step: int, mirrored: bool) -> Bytes:
        recipe, surface, frames = self._recipe, self._surface, self._step_frames
        surface.clear()
        for each in range(max(step + 1 - recipe.surface.span_steps, 0), step + 1):
            surface.roll()
            first, end = shard.truth["first_event"][episode, [each * frames, (each + 1) * frames]]
            start = np.uint32((each * recipe.surface.step_us // 1000 << TIME_SHIFT) & 0xFFFFFFFF)
            surface.paint_packed(shard.events[first:end] - start)
        centre, palm_px = (
            shard.truth[name][episode, step * frames + frames // 2] for name in ("centre", "palm_px")
        )
        turn = np.radians(rng.uniform(25, 40)) * rng.choice([-1, 1]) * self._rotated
        top = complex(recipe.crop_palms * palm_px * np.exp(rng.normal(0, 0.1) + 1j * turn))
        centre = complex(centre + palm_px * complex(*rng.normal(0, 0.1, 2)))
        edges = -top if mirrored else top, top * 1j
        surfaces = surface_crop(surface.planes, centre, edges, recipe.crop_size, recipe.surface)
        return surfaces.transpose(1, 2, 0, 3).reshape(recipe.crop_size, recipe.crop_size, -1)
