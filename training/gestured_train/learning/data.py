"""Batches from shards, cut by the runtime's own crop and stack, and augmented."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from gestured.events import SENSOR_SIDE
from gestured.recognition.surface import COARSE_SIDE, POOL, Box, Bytes, Surface, SurfaceSpec, crop, stack
from gestured_train.simulation.geometry import Array, Rng, about
from gestured_train.simulation.gestures import CLASSES, GESTURES, mirrored_classes
from gestured_train.simulation.labelling import THUMB_MIRROR
from gestured_train.simulation.performer import REST, UNKNOWN, UNTRACKED
from gestured_train.simulation.shards import PATCH_REACH, Shard

LOCATOR_ERROR = 0.115
"""About how far the locator's box is off along each axis, in box sides."""

_MIRRORED = np.array([*mirrored_classes(), -1])


def mirror_truth(truth: Array, width: float = SENSOR_SIDE) -> Array:
    mirrored = truth.copy()
    mirrored["label"], mirrored["tolerated"] = _MIRRORED[truth["label"]], _MIRRORED[truth["tolerated"]]
    mirrored["left"] = ~truth["left"]
    mirrored["thumb"] *= THUMB_MIRROR
    mirrored["box"][:, 0] = width - truth["box"][:, 0]
    mirrored["landmarks"][..., 0] = width - truth["landmarks"][..., 0]
    return mirrored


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
        self._shards, self._spec = shards, spec
        self._starts = np.cumsum([0, *(len(shard.truth) for shard in shards)])
        self._planes = Surface(spec).planes

    def crops(self, rng: Rng, rows: Array, size: int, jitter: float = LOCATOR_ERROR) -> tuple[Bytes, Array]:
        """Crops at boxes that are off by `jitter` sides, and their truth, with landmarks from 0 to 1."""
        truth = self.truth[rows]
        x, y, side = truth["box"].T
        scale = np.exp(np.clip(rng.normal(0, 0.11, len(rows)), -0.3, 0.22))
        room = PATCH_REACH - scale / 2
        dx, dy = np.clip(rng.normal(0, jitter, (2, len(rows))), -room, room) * side
        boxes = np.stack([x + dx, y + dy, side * scale], axis=1)
        truth["landmarks"] = (truth["landmarks"] - boxes[:, None, None, :2]) / boxes[:, None, None, 2:] + 0.5
        images = []
        for row, box in zip(rows, boxes.tolist(), strict=True):
            shard, local = self._find(row)
            shard.restore(local, self._planes)
            images.append(crop(self._planes, Box(*box), size, self._spec))
        return np.stack(images), truth

    def coarse(self, rows: Array) -> Bytes:
        images = []
        for row in rows:
            shard, local = self._find(row)
            step = int(shard.truth["step"][local])
            ages = range(self._spec.depth)
            images.append(
                stack([shard.coarse[local - min(age, step)] * (age <= step) for age in ages], self._spec)
            )
        return np.stack(images)

    def _find(self, row: int) -> tuple[Shard, int]:
        number = int(self._starts.searchsorted(row, side="right")) - 1
        return self._shards[number], int(row - self._starts[number])


class CropBatches:
    """Crops for stage 4, with gestures drawn more often than the rests between them."""

    def __init__(self, steps: Steps, size: int) -> None:
        self._steps, self._size = steps, size
        shares = dict.fromkeys(GESTURES, 4.0) | {REST: 0.5, UNKNOWN: 0.8, UNTRACKED: 0.5}
        weights = np.array([shares.get(name, 1.5) for name in CLASSES])[steps.truth["label"]]
        self._sample = Sampler(np.maximum(weights, 2 * is_stroke(steps.truth)))

    def __call__(self, rng: Rng, count: int, progress: float) -> tuple[Bytes, Array]:
        # Training starts on boxes that are nearly right, and ends on events as the sensor gave them.
        jitter = 0.075 if progress < 0.4 else LOCATOR_ERROR
        images, truth = self._steps.crops(rng, self._sample(rng, count), self._size, jitter)
        turned = np.arange(count) % 3 > 0
        images[turned], truth["landmarks"][turned] = _turn(rng, images[turned], truth["landmarks"][turned])
        if progress < 0.7:
            # A quarter have light and dark exchanged, which leaves their motion as it was.
            images[1::4] = images[1::4].view(np.uint16).byteswap().view(np.uint8)
            # A quarter lose some of their events, as on a less sensitive sensor.
            thinned = images[::4]
            kept = rng.uniform(0.55, 1, (len(thinned), 1, 1, 1))
            thinned *= rng.random(thinned.shape, np.float32) < kept
        return _mirror_half(images, truth, 1)


class CoarseBatches:
    """Whole downsampled stacks for stage 2: shifted, and sometimes laid over another scene."""

    def __init__(self, steps: Steps) -> None:
        self._steps, truth = steps, steps.truth
        # With two hands in view, only a gesture says which one to find.
        self._sample = Sampler(np.where(is_stroke(truth), 4, ~truth["second_hand"]))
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
        return _mirror_half(images, truth, SENSOR_SIDE)


def _turn(rng: Rng, images: Bytes, landmarks: Array) -> tuple[Bytes, Array]:
    """Rotate crops a little about their centres."""
    degrees = rng.integers(-20, 21, len(images))
    size = images.shape[1]
    pixels = images.reshape(len(images), size * size, -1)
    turned = [
        image.take(_turned_pixels(size, angle), axis=0)
        for image, angle in zip(pixels, degrees.tolist(), strict=True)
    ]
    rotations = about("z", np.radians(degrees))[:, None, :2, :2]
    return np.stack(turned).reshape(images.shape), (landmarks - 0.5) @ rotations + 0.5


@cache
def _turned_pixels(size: int, degrees: int) -> Array:
    """For each pixel of a turned image, the pixel that it shows."""
    middle = (size - 1) / 2
    rows, columns = np.indices((size, size)).reshape(2, -1) - middle
    sources = about("z", np.radians(degrees))[:2, :2] @ np.stack([columns, rows]) + middle
    x, y = _reflect(np.rint(sources).astype(int), size)
    index: Array = y * size + x
    return index


def _reflect(indices: Array, size: int) -> Array:
    """Indices that run past either end, folded back inside."""
    inside: Array = size - 1 - np.abs(size - 1 - np.abs(indices))
    return inside


def _mirror_half(images: Bytes, truth: Array, width: float) -> tuple[Bytes, Array]:
    half = len(images) // 2
    images[:half], truth[:half] = images[:half, :, ::-1], mirror_truth(truth[:half], width)
    return images, truth
