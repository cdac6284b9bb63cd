"""A hand with habits, and the timeline of poses and labels that its movements add to."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gestured.sources.video.event_model import FRAME_US as FRAME_US
from gestured_train.simulation.geometry import Array, Rng, log_uniform, pick, sigmoid_ramp, wander
from gestured_train.simulation.hand import INDEX, THUMB, Hand
from gestured_train.simulation.pinches import Pinch, solve_pinch
from gestured_train.simulation.poses import relaxed, with_thumb
from gestured_train.simulation.settings import PinchStyle, World
from gestured_train.simulation.things import Grip
from gestured_train.simulation.track import solve_track

FRAME_S = FRAME_US / 1e6
BALLISTIC_S = 0.35
_THUMB_DODGE = np.array([0.15, -0.4, 0, 0, -0.15, -0.15])

REST, UNKNOWN, UNTRACKED = "rest", "unknown", "untracked"

YAW, PITCH, PRONATION, WRIST_BEND, DEVIATION = range(5)
ANGLES, SHIFT = slice(0, 5), slice(5, 8)
"""An *arm* is eight numbers: five angles in radians, and a shift in metres in the body's frame.

Yaw is inward, pitch is upward, and pronation is 0 with the thumb up and 90° with the palm down.
"""


class Span(NamedTuple):
    """A stretch of time in which the hand does one thing."""

    name: str
    start_us: int
    end_us: int


@dataclass
class Script:
    """What one move adds. `spans` name each movement by its class, and `strokes` are those meant."""

    poses: list[Array] = field(default_factory=list)
    on_track: list[Array] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    strokes: list[Span] = field(default_factory=list)
    arm_steps: list[tuple[int, Array]] = field(default_factory=list)
    """A first frame, and the arm's change at each frame from there. They may overlap, and they add."""
    grips: list[tuple[Grip, Span]] = field(default_factory=list)
    moves: list[Span] = field(default_factory=list)
    """Each whole move with the rest after it, named after its function."""


def arm_offset(angles: ArrayLike = 0.0, shift: ArrayLike = 0.0) -> Array:
    offset = np.zeros(8)
    offset[ANGLES], offset[SHIFT] = angles, shift
    return offset


def frames_in(seconds: float) -> int:
    return max(round(seconds / FRAME_S), 1)


class Performer:
    """Always moves a right hand. For a left hand, `left` says that it will be seen in a mirror.

    One who `swipes`, or pinches from a fist, has a `track` and rests the thumb on it.
    """

    def __init__(self, rng: Rng, world: World, hand: Hand, left: bool, swipes: bool) -> None:
        self.rng, self.world, self.hand, self.left = rng, world, hand, left
        from_fist = swipes and "fist" in world.pinch_styles and rng.random() < 0.55
        self.style: PinchStyle = "fist" if from_fist else pick(rng, world.pinch_styles)
        self.track = solve_track(rng, hand) if swipes or self.style == "fist" else None
        self.swipes = swipes and self.track is not None
        self.pinch = self.new_pinch(self.style)
        self.hover = rng.uniform(0.002, 0.014) if rng.random() < 0.3 else 0.0
        self.lifts_back = pick(rng, {0.1: 2, 0.5: 1, 0.9: 1})
        self.winds_up = pick(rng, {0.02: 0.88, 0.4: 0.12})
        self.tempo = rng.random()
        self.waits_open = rng.random() < 0.75
        self.recoil = rng.normal(0, arm_offset((0.03, 0.04, 0.1, 0.12, 0.05), 0.006))
        """How the wrist and arm go along with a pinch."""
        self.recoil *= log_uniform(rng, 0.15, 2.4)
        self.stance, self.exit = np.zeros(5), np.array([0.3, -0.4, -0.2])
        """The arm's angles at rest, and a shift that takes the hand out of view."""
        self.arm = np.zeros(8)
        self.pose: Array = self.track.at(0.0, self.hover) if self.track else self._resting_pose()
        self.along: float | None = 0.0 if self.track else None
        """Where the thumb is on its track, or None in any other pose."""
        self.now_us, self.closed_us = 0, -1_000_000
        self.script = Script()

    def new_pinch(self, style: PinchStyle) -> Pinch:
        fist = self.track.at(0.0) if self.track else None
        return solve_pinch(self.rng, self.hand, style, self.world.opening_m, fist)

    def duration(self, shortest: float, longest: float) -> float:
        """Seconds within a range, leaning toward this wearer's tempo."""
        share = self.tempo + self.rng.normal(0, 0.25)
        return float(shortest * (longest / shortest) ** abs(1 - abs(1 - abs(share))))

    def play(self, name: str, poses: Array) -> Span:
        """Add these poses, one to a frame."""
        span = Span(name, self.now_us, self.now_us + len(poses) * FRAME_US)
        self.script.poses.append(poses)
        self.script.on_track.append(np.full(len(poses), self.along is not None))
        self.script.spans.append(span)
        self.pose, self.now_us = poses[-1], span.end_us
        return span

    def follow(self, name: str, seconds: float, path: Callable[[Array], Array]) -> Span:
        """Move along `path`, a function from progress to poses, blending out any offset from its start."""
        progress = self._progress(seconds)
        offset = self.pose - path(np.zeros(1))[0]
        return self.play(name, path(progress) + offset * np.maximum(1 - 2 * progress, 0)[:, None, None])

    def hold(self, seconds: float, name: str = REST) -> Span:
        return self.play(name, np.broadcast_to(self.pose, (frames_in(seconds), 5, 6)))

    def move_to(
        self, name: str, seconds: float, pose: Array, thumb_lag: float = 1.0, abrupt: bool = False
    ) -> Span:
        """Blend to `pose`, with some joints leading. An `abrupt` movement is stopped by what it meets."""
        self.along, rng = None, self.rng
        lags = np.exp(rng.uniform(0.05, 0.35) * (rng.normal(0, 1, (5, 1)) + rng.normal(0, 0.7, (5, 6))))
        lags[THUMB] *= thumb_lag
        progress = self._progress(seconds, rng.uniform(0.62, 1) if abrupt else 1)[:, None, None]
        blend = progress / (progress + lags * (1 - progress))
        poses = self.pose + (pose - self.pose) * blend
        if thumb_lag != 1:
            # A thumb that waits for the fingers, or makes way for them, also swings clear of them.
            travel = min(np.abs(pose - self.pose)[: INDEX + 1].sum() / 1.5, 1)
            poses[:, THUMB] += np.sin(np.pi * progress[:, 0]) * _THUMB_DODGE * travel * rng.random()
        return self.play(name, poses)

    def wiggle(self, seconds: float, reach: Array, hertz: float) -> None:
        """Move each joint about the present pose by up to its `reach`, in radians."""
        self.play(UNKNOWN, self.pose + self._ripple(seconds, hertz, 5)[:, :, None] * reach / 2)

    def slide(self, name: str, seconds: float, to: float, arc: float = 0.0, lift: float = 0.0) -> Span:
        """Move the thumb along its track, rising by `arc` on the way and ending at height `lift`."""
        start, track = self.along, self.track
        if track is None:
            return self.hold(seconds, name)
        if start is None:
            span = self.move_to(name, seconds, track.at(to, lift), thumb_lag=self.rng.uniform(1, 3))
            self.script.on_track[-1][-1] = True
        else:

            def path(progress: Array) -> Array:
                height = arc * np.abs(np.sin(np.pi * progress)) ** 0.6 + lift * progress**2
                return track.at(start + (to - start) * progress, height)

            span = self.follow(name, seconds, path)
        self.along = to
        return span

    def settle(self, name: str, seconds: float, arc: float = 0.0) -> Span:
        """Come back to about the resting pose."""
        if self.track is None:
            return self.move_to(name, seconds, self._resting_pose(), thumb_lag=0.6)
        return self.slide(name, seconds, self.rng.normal(0, 0.002), arc, self.hover)

    def move_arm(self, seconds: float, to: Array, delay_s: float = 0.0) -> None:
        """Start the arm toward an offset from its stance. The fingers' time does not pass."""
        self.trace_arm(self._progress(seconds)[:, None] * (to - self.arm), delay_s)

    def shake_arm(self, seconds: float, reach: Array, hertz: float) -> None:
        self.trace_arm(self._ripple(seconds, hertz, 8) * reach)

    def trace_arm(self, offsets: Array, delay_s: float = 0.0) -> None:
        """Start the arm along a path of offsets from where it is, one to a frame."""
        first = max(self.now_us // FRAME_US + round(delay_s / FRAME_S), 0) + 1
        self.script.arm_steps.append((first, np.diff(offsets, axis=0, prepend=0)))
        self.arm = self.arm + offsets[-1]

    def _resting_pose(self) -> Array:
        if self.waits_open:
            return self.pinch.opened + self.rng.normal(0, 0.025, (5, 6))
        return with_thumb(self.rng, self.hand, relaxed(self.rng), "relaxed")

    def _progress(self, seconds: float, stop: float = 1.0) -> Array:
        """From 0 to 1, a value for each frame, along the first `stop` of a movement's usual course."""
        frames = frames_in(seconds)
        time = (np.arange(1, frames + 1) / frames) ** self.rng.uniform(0.75, 1.3)
        # A quick movement is one burst; a slow one is steered, at a more even speed.
        burst = (BALLISTIC_S / max(seconds, BALLISTIC_S)) ** 0.6
        ramp = sigmoid_ramp(time * stop, self.rng.uniform(3, 9) * burst)
        progress: Array = ramp / ramp[-1]
        return progress

    def _ripple(self, seconds: float, hertz: float, channels: int) -> Array:
        times = np.arange(1, frames_in(seconds) + 1) * FRAME_S
        ripple: Array = wander(self.rng, times, hertz / 2, hertz, channels) * swell(times)
        return ripple


def swell(times: Array, ramp_s: float = 0.2) -> Array:
    """Rises from 0 to 1 after time zero, and is back to 0 at the last of `times`: `(time, 1)`."""
    return sigmoid_ramp(np.minimum(times, times[-1] - times) / ramp_s, 5)[:, None]
