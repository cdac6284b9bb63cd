"""Training shards: the planes of some episodes around the hand, with the truth for each step.

A shard is a folder of arrays that can be memory-mapped. `patches` holds each step's newest plane
inside that step's window, end to end. `coarse` holds the downsampled planes, if the whole sensor
was simulated.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from gestured.events import SENSOR_SIDE
from gestured.recognition.surface import COARSE_SIDE, Bytes, Surface, SurfaceSpec, downsample
from gestured_train.simulation.episode import Episode
from gestured_train.simulation.geometry import Array
from gestured_train.simulation.labelling import step_truth, window_labels

PATCH_REACH, WIDE_REACH = 0.76, 1.35
"""A patch reaches this many box sides from the box's centre, which leaves room to jitter the crop."""

WIDE_EVERY = 10
"""One episode in so many has wide patches, from which stage 4 learns to find a hand that it has lost."""

_CLEARED = 40
"""A turned crop's corners may overhang its patch, so this many pixels around it are blanked."""


def write_shard(folder: Path, episodes: Iterable[Episode], spec: SurfaceSpec, whole_sensor: bool) -> None:
    truths, shares, reaches, windows, patches = [], [], [], [], []
    coarse = [np.zeros((0, COARSE_SIDE, COARSE_SIDE, 2), np.uint8)]
    for number, episode in enumerate(episodes, 1):
        truth = step_truth(episode, spec.step_us)
        reach = PATCH_REACH if number % WIDE_EVERY else WIDE_REACH
        kept, needed = (_windows(truth["box"], reach, spec.depth + extra) for extra in (0, 1))
        drawn = None if whole_sensor else [tuple(row) for row in needed.tolist()]
        surface = Surface(spec)
        for step, events in enumerate(episode.events(spec.step_us, drawn)):
            surface.paint(events["x"], events["y"], events["p"], events["t"], (step + 1) * spec.step_us)
            left, top, right, bottom = kept[step]
            patches.append(surface.planes[0][top:bottom, left:right].flatten())
            if whole_sensor:
                coarse.append(downsample(surface.planes[0])[None])
            surface.roll()
        truths.append(truth)
        shares.append(window_labels(episode, spec.step_us, spec.window_us))
        reaches.append(np.full(len(truth), reach))
        windows.append(kept)
    arrays = {"truth": truths, "reaches": reaches, "windows": windows, "patches": patches, "coarse": coarse}
    for name, parts in (arrays | {"window_labels": shares}).items():
        np.save(folder / f"{name}.npy", np.concatenate(parts))


class Shard:
    """With `by_window_share`, its truth is labelled by the papers' rule."""

    def __init__(self, folder: Path, by_window_share: bool = False) -> None:
        self.truth: Array = np.load(folder / "truth.npy")
        if by_window_share:
            self.truth["label"], self.truth["tolerated"] = np.load(folder / "window_labels.npy"), -1
        self.reaches: Array = np.load(folder / "reaches.npy")
        self.coarse: Bytes = np.asarray(np.load(folder / "coarse.npy", mmap_mode="r"))
        self._patches: Bytes = np.asarray(np.load(folder / "patches.npy", mmap_mode="r"))
        self._windows: Array = np.load(folder / "windows.npy")
        sizes = 2 * np.prod(self._windows[:, 2:] - self._windows[:, :2], axis=1)
        self._offsets = np.concatenate([[0], np.cumsum(sizes)])

    def restore(self, row: int, planes: list[Bytes]) -> None:
        """Put the stack of `row` into `planes`. They are right only within reach of that row's box."""
        for age, plane in enumerate(planes):
            if age > self.truth["step"][row]:
                plane.fill(0)
                continue
            left, top, right, bottom = self._windows[row - age].tolist()
            patch = self._patches[self._offsets[row - age] : self._offsets[row - age + 1]]
            plane[max(top - _CLEARED, 0) : bottom + _CLEARED, max(left - _CLEARED, 0) : right + _CLEARED] = 0
            plane[top:bottom, left:right] = patch.reshape(bottom - top, right - left, 2)


def _windows(boxes: Array, reach: float, steps: int) -> Array:
    """For each step, the window that covers its patch and those of the `steps - 1` after it."""
    ahead = boxes[np.minimum(np.arange(len(boxes))[:, None] + np.arange(steps), len(boxes) - 1)]
    centres, pixels = ahead[..., :2], reach * ahead[..., 2:] + 1
    corners = np.concatenate([(centres - pixels).min(axis=1), (centres + pixels).max(axis=1) + 1], axis=1)
    windows: Array = np.clip(corners, 0, SENSOR_SIDE).astype(np.int32)
    return windows
