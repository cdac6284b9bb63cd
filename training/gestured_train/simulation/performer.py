"""A hand with habits, and the timeline of poses and labels that its movements add to."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gestured_train.simulation.geometry import Array, Rng, sigmoid_ramp
from gestured_train.simulation.hand import Hand
from gestured_train.simulation.poses import solve_pinch, solve_track

FRAME_US = 8000
FRAME_S = FRAME_US / 1e6
BALLISTIC_S = 0.35

REST, UNKNOWN, UNTRACKED = "rest", "unknown", "untracked"


class Span(NamedTuple):
    """A stretch of time in which the hand does one thing."""

    name: str
    start_us: int
    end_us: int


@dataclass
class Script:
    """`spans` name each movement by its class; `gestures` are what an app should be told."""

    poses: list[Array] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    gestures: list[Span] = field(default_factory=list)
    absences: list[Span] = field(default_factory=list)
    flourishes: list[Span] = field(default_factory=list)
    """Times when the wrist and arm may move freely."""


class Performer:
    """Always moves a right hand. For a left hand, `left` says that it will be seen in a mirror."""

    def __init__(self, rng: Rng, hand: Hand, left: bool) -> None:
        self.rng, self.hand, self.left = rng, hand, left
        self.track = solve_track(rng, hand)
        self.hover = rng.uniform(0.002, 0.014) if rng.random() < 0.3 else 0.0
        self.opened, self.closed = solve_pinch(rng, hand, self.track.at(0.0))
        self.lifts_back = rng.choice([0.1, 0.5, 0.9], p=(0.5, 0.25, 0.25))
        self.winds_up = rng.choice([0.02, 0.4], p=(0.88, 0.12))
        self.tempo = rng.random()
        self.pose: Array = self.track.at(0.0, self.hover)
        self.along: float | None = 0.0
        """Where the thumb is on its track, or None in any other pose."""
        self.now_us = 0
        self.script = Script([self.pose[None]])

    def duration(self, shortest: float, longest: float) -> float:
        """Seconds within a range, leaning toward this wearer's tempo."""
        share = self.tempo + self.rng.normal(0, 0.25)
        return float(shortest * (longest / shortest) ** (1 - abs(1 - abs(share))))

    def follow(self, name: str, seconds: float, path: Callable[[Array], Array]) -> Span:
        """Move along `path`, a function from progress to poses, blending out any offset from its start."""
        frames = max(round(seconds / FRAME_S), 1)
        time = (np.arange(1, frames + 1) / frames) ** self.rng.uniform(0.8, 1.25)
        # A quick movement is one burst; a slow one is steered, at a more even speed.
        burst = (BALLISTIC_S / max(seconds, BALLISTIC_S)) ** 0.7
        progress = sigmoid_ramp(time, self.rng.uniform(3, 9) * burst)
        offset = self.pose - path(np.zeros(1))[0]
        poses = path(progress) + offset * np.maximum(1 - 2 * progress, 0)[:, None, None]
        span = Span(name, self.now_us, self.now_us + frames * FRAME_US)
        self.script.poses.append(poses)
        self.script.spans.append(span)
        self.pose, self.now_us = poses[-1], span.end_us
        return span

    def hold(self, seconds: float, name: str = REST) -> Span:
        return self.follow(name, seconds, lambda progress: np.tile(self.pose, (len(progress), 1, 1)))

    def move_to(self, name: str, seconds: float, pose: Array) -> Span:
        start, self.along = self.pose, None
        return self.follow(name, seconds, lambda progress: start + (pose - start) * progress[:, None, None])

    def slide(self, name: str, seconds: float, to: float, arc: float = 0.0, lift: float = 0.0) -> Span:
        """Move the thumb along its track, rising by `arc` on the way and ending at height `lift`."""
        start = self.along
        if start is None:
            span = self.move_to(name, seconds, self.track.at(to, lift))
        else:

            def path(progress: Array) -> Array:
                height = arc * np.sin(np.pi * progress) ** 0.6 + lift * progress**2
                return self.track.at(start + (to - start) * progress, height)

            span = self.follow(name, seconds, path)
        self.along = to
        return span

    def settle(self, name: str, seconds: float, arc: float = 0.0) -> Span:
        """Bring the thumb back to about its resting place."""
        return self.slide(name, seconds, self.rng.normal(0, 0.002), arc, self.hover)
