"""Shards for the locator: each step's downsampled plane of the whole sensor, with where the hands are."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from gestured.recognition.surface import Surface, SurfaceSpec, downsample
from gestured_train.data.patches import pack
from gestured_train.data.truth import as_complex, is_moving
from gestured_train.simulation.episode import Episode
from gestured_train.simulation.geometry import Array
from gestured_train.simulation.performer import FRAME_US

MAX_HANDS = 4

_HAND_FIELDS = {
    "centre": np.complex64,
    "forearm": np.complex64,
    "velocity": np.complex64,
    "palm_px": np.float32,
    "left": bool,
    "exists": bool,
    "in_view": bool,
    "findable": bool,
}
"""A hand is findable if it is the wearer's, in view, and making events."""


def write_frames(folder: Path, episodes: Iterable[Episode], spec: SurfaceSpec) -> None:
    parts = [_hands(episode, spec.step_us) | {"coarse": _coarse(episode, spec)} for episode in episodes]
    stacked: dict[str, Any] = {name: np.stack([each[name] for each in parts]) for name in parts[0]}
    np.savez(folder / "frames.npz", **stacked)


def read_frames(folder: Path) -> dict[str, Array]:
    """`coarse` is `(episode, step, row, column, polarity)`, and the others `(episode, step, hand)`."""
    with np.load(folder / "frames.npz") as arrays:
        return dict(arrays)


def _coarse(episode: Episode, spec: SurfaceSpec) -> Array:
    surface, planes = Surface(spec), []
    for step, events in enumerate(episode.events(spec.step_us)):
        surface.paint_packed(pack(events, step * spec.step_us))
        planes.append(downsample(surface.planes[0]))
        surface.roll()
    return np.stack(planes)


def _hands(episode: Episode, step_us: int) -> dict[str, Array]:
    frames = step_us // FRAME_US
    starts = np.arange(episode.duration_us // step_us) * frames
    middles, ends = starts + frames // 2, starts + frames
    columns: dict[str, Array] = {
        name: np.zeros((len(starts), MAX_HANDS), kind) for name, kind in _HAND_FIELDS.items()
    }
    # With no hand to follow, the first stands for something that looks like one.
    hands = episode.hands[episode.conditions.activity == "absent" :]
    for number, hand in enumerate(hands[:MAX_HANDS]):
        centre, in_view = as_complex(hand.centre), hand.in_view[middles] & hand.wearers
        values = {
            "centre": centre[middles],
            "forearm": as_complex(hand.forearm)[middles],
            "velocity": centre[ends] - centre[starts],
            "palm_px": hand.palm_px[middles],
            "left": hand.left,
            "exists": True,
            "in_view": in_view,
            "findable": in_view & is_moving(hand.joints)[ends],
        }
        for name, value in values.items():
            columns[name][:, number] = value
    return columns
