"""Batches from shards, cut by the runtime's own crop and stack, and augmented."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from gestured.recognition.surface import COARSE_SIDE, POOL, Bytes, Surface, SurfaceSpec, stack
from gestured.recognition.tracking.crop import Aim, crop, with_flow
from gestured_train.learning.aims import jittered_aims, mirror_truth, nudged, truth_in_crops
from gestured_train.simulation.geometry import Array, Rng
from gestured_train.simulation.gestures import CLASSES, GESTURES
from gestured_train.simulation.performer import REST, UNKNOWN, UNTRACKED
from gestured_train.simulation.shards import Shard

GESTURE_WEIGHT = 4.0
"""How often a gesture's step is drawn, and one that was mistaken for a gesture."""

OWN_AIM_SHARE = 0.65
"""Of the crops of a second round, those that are cut where the first round's tracker cut them."""


def is_stroke(truth: Array) -> Array:
    """Whether a gesture is due, or nearly so. The published classes come first in `CLASSES`."""
    strokes: Array = (truth["label"] < len(GESTURES)) | (truth["tolerated"] >= 0)
    return strokes


class Sampler:
    """Draws rows in proportion to their weights."""

    def __init__(self, weights: Array) -> None:
        self._cumulative = np.cumsum(weights, dtype=float)

    def __call__(self, rng: Rng, count: int) -> Array:
        rows: Array = self._cumulative.searchsorted(rng.random(count) * self._cumulative[-1], side="right")
        return rows


class Steps:
    """The steps of some shards, as one table."""

    def __init__(self, shards: Sequence[Shard], spec: SurfaceSpec) -> None:
        self.truth = np.concatenate([shard.truth for shard in shards])
        self.reaches = np.concatenate([shard.reaches for shard in shards])
        self._shards, self._spec = shards, spec
        self._starts = np.cumsum([0, *(len(shard.truth) for shard in shards)])
        self._planes = Surface(spec).planes

    @classmethod
    def read(cls, folders: Sequence[Path], spec: SurfaceSpec, by_window_share: bool = False) -> Self:
        return cls([Shard(folder, by_window_share) for folder in folders], spec)

    def crop(self, row: int, aim: Aim, size: int) -> Bytes:
        shard, local = self._find(row)
        shard.restore(local, self._planes)
        return crop(self._planes, aim, size, self._spec)

    def crops(self, rows: Array, aims: Array, size: int) -> Bytes:
        return np.stack(
            [self.crop(row, Aim(*aim), size) for row, aim in zip(rows, aims.tolist(), strict=True)]
        )

    def coarse(self, rows: Array) -> Bytes:
        images = []
        for row in rows:
            shard, local = self._find(row)
            step = int(shard.truth["step"][local])
            ages = range(self._spec.depth)
            images.append(
                stack([shard.coarse[local - min(age, step)] * (age <= step) for age in ages], self._spec)
            )
        return np.stack(images)[..., : 2 * self._spec.depth]

    def _find(self, row: int) -> tuple[Shard, int]:
        number = int(self._starts.searchsorted(row, side="right")) - 1
        return self._shards[number], int(row - self._starts[number])


def _crop_weights(truth: Array) -> Array:
    """Gestures are drawn more often than the rests between them. An episode's last step is never drawn."""
    shares = dict.fromkeys(GESTURES, GESTURE_WEIGHT) | {REST: 0.5, UNKNOWN: 0.8, UNTRACKED: 0.5}
    weights = np.array([shares.get(name, 1.5) for name in CLASSES])[truth["label"]]
    drawn: Array = np.maximum(weights, 2 * is_stroke(truth)) * np.append(truth["step"][1:] > 0, False)
    return drawn


class Mined(NamedTuple):
    """For each step: where a first round's tracker aimed, and whether it led up to a false gesture."""

    aims: Array
    misread: Array


class CropBatches:
    """Crops for stage 4 of the tracked design."""

    def __init__(self, steps: Steps, size: int, mined: Mined | None = None) -> None:
        self._steps, self._size, self._mined = steps, size, mined
        weights = _crop_weights(steps.truth)
        self._sample = Sampler(
            np.where(mined.misread & (weights > 0), GESTURE_WEIGHT, weights) if mined else weights
        )

    def __call__(self, rng: Rng, count: int, progress: float) -> tuple[Bytes, Array]:
        steps, rows = self._steps, self._sample(rng, count)
        truth = steps.truth[rows]
        # Training starts on aims that are nearly right. A tracker's errors add up over steps.
        slack = rng.uniform(0.8, 2, count) if progress > 0.15 or self._mined else 1
        aims = jittered_aims(rng, truth, steps.reaches[rows], found_share=0.2, slack=slack)
        if self._mined:
            own = rng.random((count, 1)) < OWN_AIM_SHARE
            aims = np.where(own, nudged(rng, self._mined.aims[rows]), aims)
        crops = steps.crops(rows, aims, self._size)
        # Training ends on events as the sensor gave them.
        if progress < 0.85:
            # A third have light and dark exchanged, which leaves their motion as it was.
            crops[1::3] = crops[1::3].view(np.uint16).byteswap().view(np.uint8)
            # A quarter lose some of their events, as on a less sensitive sensor.
            thinned = crops[::4]
            kept = rng.uniform(0.6, 1, (len(thinned), 1, 1, 1, 1))
            thinned *= rng.random(thinned.shape, np.float32) < kept
        return with_flow(crops), truth_in_crops(truth, steps.truth[rows + 1], aims)


class BoxBatches:
    """Crops for stage 4 of the `helios` design: boxes as a locator finds them, and half in a mirror."""

    def __init__(self, steps: Steps, size: int, rotated: bool) -> None:
        self._steps, self._size, self._rotated = steps, size, rotated
        self._sample = Sampler(_crop_weights(steps.truth))

    def __call__(self, rng: Rng, count: int, progress: float) -> tuple[Bytes, Array]:
        steps, rows = self._steps, self._sample(rng, count)
        truth = steps.truth[rows]
        boxes = jittered_aims(rng, truth, steps.reaches[rows], found_share=0.5)[:, :3]
        turns = np.radians(rng.uniform(25, 40, count)) * rng.choice([-1, 1], count) * self._rotated
        aims = np.column_stack([boxes, turns, rng.random(count) < 0.5, np.zeros((count, 2))])
        images = steps.crops(rows, aims, self._size).transpose(0, 2, 3, 1, 4)
        return images.reshape(*images.shape[:3], -1), truth_in_crops(truth, truth, aims)


class CoarseBatches:
    """Whole downsampled stacks for stage 2: shifted, and sometimes laid over another scene."""

    def __init__(self, steps: Steps) -> None:
        self._steps, truth = steps, steps.truth
        self._sample = Sampler(np.where(is_stroke(truth), 4, 1))
        self._empty = np.flatnonzero(~truth["in_view"] & ~truth["second_hand"])

    def __call__(self, rng: Rng, count: int, progress: float) -> tuple[Bytes, Array]:
        rows = self._sample(rng, count)
        images, truth = self._steps.coarse(rows), self._steps.truth[rows]
        for image, box in zip(images, truth["box"], strict=True):
            cell = (box[:2] // POOL).astype(int)
            shift = np.clip(rng.integers(-6, 7, 2), -cell, COARSE_SIDE - 1 - cell)
            columns, lines = _reflect(np.arange(COARSE_SIDE) - shift[:, None], COARSE_SIDE)
            image[:] = image[lines][:, columns]
            box[:2] += shift * POOL
        if len(self._empty):
            overlaid = images[::4]
            scenes = self._steps.coarse(rng.choice(self._empty, len(overlaid)))
            np.maximum(
                overlaid,
                (scenes * rng.uniform(0.3, 1, (len(scenes), 1, 1, 1))).astype(np.uint8),
                out=overlaid,
            )
        half = count // 2
        images[:half], truth[:half] = images[:half, :, ::-1], mirror_truth(truth[:half])
        return images, truth


def _reflect(indices: Array, size: int) -> Array:
    """Indices that run past either end, folded back inside."""
    inside: Array = size - 1 - np.abs(size - 1 - np.abs(indices))
    return inside
