"""Shards for stages 4 and 5: the events around the hand in some episodes, with the truth at each frame.

Drawing only a window around the hand is several times as fast as drawing the whole sensor.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from gestured.events import SENSOR_SIDE, Events
from gestured.recognition.packing import POLARITY_SHIFT, TIME_MASK, TIME_SHIFT, Y_SHIFT, Packed
from gestured_train.data.truth import frame_truth, span_classes
from gestured_train.simulation.episode import Episode
from gestured_train.simulation.geometry import Array, Rng, wander
from gestured_train.simulation.performer import FRAME_S, FRAME_US
from gestured_train.simulation.render import Window

REACH_PALMS = (1.15, 1.5)
"""From a window's middle to its edge. It varies and wanders, so that its edge does not betray the hand."""

MAX_EVENTS_PER_S = 150_000
"""A busier episode is thinned to this, and its events weigh more."""

_WINDOW_FRAMES = 10


def pack(events: Events, start_us: int = 0) -> Packed:
    """Times are counted from `start_us`, and wrap."""
    x, y, polarity = (events[name].astype(np.uint32) for name in "xyp")
    ms = ((events["t"] - start_us) // 1000 & TIME_MASK).astype(np.uint32)
    packed: Packed = x | y << Y_SHIFT | polarity << POLARITY_SHIFT | ms << TIME_SHIFT
    return packed


def write_patches(folder: Path, episodes: Iterable[Episode], rng: Rng) -> None:
    """`first_event` says, for each episode and frame, where in `events` those from that frame on begin."""
    truths, packed, stored = [], [], 0
    for episode in episodes:
        truth = frame_truth(episode)
        events = np.concatenate(list(episode.events(_WINDOW_FRAMES * FRAME_US, _windows(episode, rng))))
        weight = max(len(events) / (MAX_EVENTS_PER_S * episode.duration_us / 1e6), 1.0)
        if weight > 1:
            events = events[(np.arange(int(len(events) / weight)) * weight).astype(int)]
        frames = len(truth["centre"])
        truth["first_event"] = stored + events["t"].searchsorted(np.arange(frames) * FRAME_US)
        truth["event_weight"] = np.full(frames, weight, np.float32)
        truth["span"] = span_classes(episode)
        truths.append(truth)
        packed.append(pack(events))
        stored += len(events)
    np.save(folder / "events.npy", np.concatenate(packed))
    stacked: dict[str, Any] = {name: np.stack([each[name] for each in truths]) for name in truths[0]}
    np.savez(folder / "truth.npz", **stacked)


def read_patches(folder: Path) -> tuple[Packed, dict[str, Array]]:
    """The events, mapped from their file, and the truth by name as `(episode, frame, ...)`."""
    with np.load(folder / "truth.npz") as truth:
        return np.asarray(np.load(folder / "events.npy", mmap_mode="c")), dict(truth)


def _windows(episode: Episode, rng: Rng) -> list[Window]:
    hand = episode.hands[0]
    palms = hand.palm_px[:, None]
    drift = wander(rng, np.arange(len(palms)) * FRAME_S, 0.05, 0.3, 2) * 0.1 + rng.normal(0, 0.08, 2)
    middles, reach = hand.centre + drift * palms, rng.uniform(*REACH_PALMS, 2) * palms
    windows = []
    for first in range(0, len(palms) - 1, _WINDOW_FRAMES):
        # A pixel must be drawn a little before the hand arrives, to have something to change from.
        frames = slice(first, first + _WINDOW_FRAMES + 3)
        left, top = np.clip((middles - reach)[frames].min(axis=0), 0, SENSOR_SIDE - 2).astype(int).tolist()
        right, bottom = np.clip((middles + reach)[frames].max(axis=0), 2, SENSOR_SIDE).astype(int).tolist()
        windows.append((left, top, max(right, left + 2), max(bottom, top + 2)))
    return windows
