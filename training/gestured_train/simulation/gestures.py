"""The vocabulary: how each gesture is made. A new gesture is one function and one row of `GESTURES`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from gestured_train.simulation.contact import UNPAIRED_US
from gestured_train.simulation.geometry import Array, log_uniform, pick, unit
from gestured_train.simulation.hand import INDEX
from gestured_train.simulation.performer import REST, UNKNOWN, UNTRACKED, Performer, arm_offset
from gestured_train.simulation.track import Track

_ROOM = 0.016
"""A swipe starts with at least this many metres of the thumb's track ahead of it."""


def swipe(performer: Performer, leftward: bool) -> None:
    rng, name = performer.rng, swipe_name(leftward)
    if (track := performer.track) is None:
        return
    travel = get_on_track(performer, track, leftward)
    start = performer.along or 0.0
    for repeat in reversed(range(pick(rng, {1: 0.84, 2: 0.09, 3: 0.07}))):
        end = np.clip(start + travel * rng.uniform(0.95, 1.05), *track.places[[0, -1]])
        flick = rng.uniform(0.002, 0.01) if rng.random() < 0.2 else 0.0
        stroke = performer.slide(name, performer.duration(0.11, 0.35), end, lift=flick)
        performer.script.strokes.append(stroke)
        arc = rng.uniform(0.006, 0.02) if rng.random() < performer.lifts_back else 0.0
        if repeat:
            performer.hold(rng.uniform(0.01, 0.1))
            performer.slide(f"{name}_return", performer.duration(0.14, 0.3), start, arc)
            performer.hold(rng.uniform(0.01, 0.15))
        else:
            performer.hold(log_uniform(rng, 0.03, 0.65))
            seconds = rng.uniform(0.6, 1.2) if rng.random() < 0.1 else performer.duration(0.15, 0.55)
            performer.settle(f"{name}_return", seconds, arc)


def swipe_name(leftward: bool) -> str:
    return "swipe_left" if leftward else "swipe_right"


def get_on_track(performer: Performer, track: Track, leftward: bool) -> float:
    """Put the thumb where a swipe can start, and give the stroke's metres toward the fingertip.

    A left swipe runs toward the fingertip on a right hand, and away from it on a left hand.
    """
    rng, direction = performer.rng, 1 if leftward != performer.left else -1
    length = rng.triangular(0.014, 0.024, 0.036)
    if performer.along is None:
        performer.settle(UNKNOWN, rng.uniform(0.25, 0.6))
        performer.hold(rng.uniform(0.1, 0.5))
    reach = (direction * track.places).max()
    if reach - direction * (performer.along or 0.0) < _ROOM or rng.random() < performer.winds_up:
        # Make room for the stroke first: through the air, or slowly.
        start = -direction * max(length * rng.uniform(0.25, 0.5), _ROOM - reach)
        lifted = rng.random() < 0.6
        seconds = rng.uniform(0.2, 0.45) if lifted else rng.uniform(0.45, 0.8)
        performer.slide(UNKNOWN, seconds, start, arc=lifted * rng.uniform(0.006, 0.015))
        performer.hold(rng.uniform(0.02, 0.35))
    return float(direction * length)


def pinch(performer: Performer) -> None:
    rng = performer.rng
    opened = get_ready(performer)
    is_wide = performer.hand.gap(performer.pose) > 0.05
    seconds = performer.duration(0.11, 0.45) if is_wide else performer.duration(0.075, 0.3)
    if rng.random() < (0.3 if is_wide else 0.12):
        seconds = rng.uniform(0.28, 0.65)
    if rng.random() < 0.15:
        _travel(performer, seconds + rng.uniform(0.1, 0.5), rng.uniform(0.02, 0.1))
    close(performer, seconds)
    if rng.random() < 0.18:
        _drag(performer, rng.uniform(0.35, 1.3))
    else:
        performer.hold(log_uniform(rng, 0.02, 0.35))
    _let_go(performer, opened)


def held_pinch(performer: Performer) -> None:
    opened = get_ready(performer)
    close(performer, performer.duration(0.08, 0.45))
    _drag(performer, log_uniform(performer.rng, *performer.world.hold_s))
    _let_go(performer, opened)


def double_pinch(performer: Performer) -> None:
    close_repeatedly(performer, 2, performer.duration(0.17, 0.43))


def tap_briefly(performer: Performer) -> None:
    close_repeatedly(performer, int(performer.rng.integers(3, 6)), 1 / performer.rng.uniform(2.4, 5))


def tap(performer: Performer) -> None:
    close_repeatedly(performer, int(performer.rng.integers(3, 9)), 1 / performer.rng.uniform(3, 5))


def get_ready(performer: Performer) -> Array:
    """Open the hand for a pinch, unless it is open enough already, and give the pose to reopen to."""
    rng, hand = performer.rng, performer.hand
    is_new = rng.random() < 0.25
    if is_new:
        style = pick(rng, performer.world.pinch_styles) if rng.random() < 0.2 else performer.style
        performer.pinch = performer.new_pinch(style)
    before, (opened, closed) = performer.pose, performer.pinch
    opened = closed + (opened - closed) * rng.uniform(0.9, 1.08)
    index_travel = np.linalg.norm(hand.tip(INDEX, before) - hand.tip(INDEX, closed))
    others_stay = np.abs(before - closed)[INDEX + 1 :].max() < 0.7 or np.abs(before - opened).max() < 0.3
    may_start = hand.gap(before) > 0.013 and index_travel > 0.01 and others_stay
    if rng.random() < 0.07:
        _rise_into_view(performer, opened)
    elif may_start and rng.random() < (0.75 if performer.along is None else 0.4):
        opened = before if rng.random() < 0.5 else opened
    else:
        performer.move_to(UNKNOWN, performer.duration(0.12, 0.45), opened, thumb_lag=0.6)
        performer.hold(log_uniform(rng, 0.01, 0.6))
    # Any sooner, and this closure would be too near the last to tell one pinch from two.
    if (wait_us := performer.closed_us + UNPAIRED_US - 40_000 - performer.now_us) > 0:
        performer.hold(wait_us / 1e6)
    return opened


def _rise_into_view(performer: Performer, opened: Array) -> None:
    rng, seconds = performer.rng, performer.rng.uniform(0.35, 0.7)
    performer.move_arm(0.35, arm_offset(rng.normal(0, (0.2, 0.3, 0.6, 0.2, 0.1)), performer.exit))
    performer.hold(0.35, UNKNOWN)
    performer.move_arm(seconds, arm_offset(0, rng.normal(0, 0.01, 3)))
    performer.move_to(UNKNOWN, seconds * rng.uniform(0.85, 1), opened, thumb_lag=0.6)
    performer.hold(log_uniform(rng, 0.02, 0.4))


def close(performer: Performer, seconds: float, recoil: float = 1.0) -> None:
    performer.move_arm(seconds * 1.3, performer.arm + performer.recoil * recoil)
    stroke = performer.move_to("pinch", seconds, performer.pinch.closed, abrupt=True)
    performer.script.strokes.append(stroke)
    performer.closed_us = stroke.end_us


def close_repeatedly(performer: Performer, closures: int, period_s: float) -> None:
    rng = performer.rng
    opened, closed = get_ready(performer), performer.pinch.closed
    # The quicker the tapping, the less far the fingers can part.
    opening = max(float(performer.hand.gap(opened)), 0.01)
    extent = np.clip(period_s * rng.uniform(0.17, 0.6) / opening, min(0.022 / opening, 1), 1)
    rhythm, recoil = rng.dirichlet((3, 5, 1.5, 5)), rng.uniform(0.2, 0.8)
    if rng.random() < 0.2:
        _travel(performer, closures * period_s, rng.uniform(0.02, 0.08))
    close(performer, performer.duration(0.085, 0.28), recoil)
    for _ in range(closures - 1):
        period = min(period_s * rng.uniform(0.94, 1.06), 0.425)
        parts = rng.dirichlet(rhythm * 80 + 0.5) * (period - 0.126) + (0.008, 0.05, 0.008, 0.06)
        performer.hold(parts[0])
        performer.move_arm(parts[1] * 1.3, performer.arm - performer.recoil * recoil)
        reopened = closed + (opened - closed) * extent * rng.uniform(0.82, 1.05)
        performer.move_to("pinch_return", parts[1], reopened)
        performer.hold(parts[2])
        close(performer, parts[3], recoil)
    performer.hold(rng.uniform(0.3, 0.9) if rng.random() < 0.08 else log_uniform(rng, 0.02, 0.2))
    _let_go(performer, opened)


def _travel(performer: Performer, seconds: float, metres: float) -> None:
    rng = performer.rng
    turn = rng.normal(0, (1, 1, 2, 1.5, 0.7)) * metres
    performer.move_arm(seconds, performer.arm / 3 + arm_offset(turn, unit(rng.normal(0, 1, 3)) * metres))


def _drag(performer: Performer, seconds: float) -> None:
    """Keep the pinch closed, and carry it about or hold it still."""
    rng, end_us = performer.rng, performer.now_us + seconds * 1e6
    stays = rng.random() < 0.35
    performer.hold(rng.uniform(0.03, 0.25))
    while (left_s := (end_us - performer.now_us) / 1e6) > 0.05:
        leg = min(rng.uniform(0.3, 1.2), left_s)
        if not stays and rng.random() < 0.8:
            _travel(performer, leg, min(log_uniform(rng, 0.02, 0.14), leg * 0.3))
        performer.hold(leg)


def _let_go(performer: Performer, opened: Array) -> None:
    rng = performer.rng
    performer.move_arm(rng.uniform(0.25, 0.7), performer.arm * rng.uniform(0, 0.3))
    if performer.track and performer.style == "fist" and rng.random() < 0.4:
        performer.settle("pinch_return", performer.duration(0.12, 0.45))
        return
    performer.move_to("pinch_return", performer.duration(0.09, 0.4), opened)
    if rng.random() < (0.6 if performer.track else 0 if performer.waits_open else 0.4):
        performer.hold(log_uniform(rng, 0.01, 0.4))
        performer.settle(UNKNOWN, performer.duration(0.2, 0.6))


@dataclass(frozen=True)
class GestureKind:
    """`helpers` are the classes of its other movements: trained, but never published."""

    perform: Callable[[Performer], None]
    helpers: tuple[str, ...] = ()
    mirror: str | None = None
    """What it becomes in a mirror, if not itself."""
    needs_track: bool = False
    """Whether only wearers who swipe make it."""
    weight: float = 1.0


GESTURES = {
    "swipe_left": GestureKind(partial(swipe, leftward=True), ("swipe_left_return",), "swipe_right", True, 3),
    "swipe_right": GestureKind(
        partial(swipe, leftward=False), ("swipe_right_return",), "swipe_left", True, 3
    ),
    "pinch": GestureKind(pinch, ("pinch_return",), weight=1.3),
    "double_pinch": GestureKind(double_pinch, weight=0.5),
}

HELPERS = tuple(name for kind in GESTURES.values() for name in kind.helpers)
CLASSES = (*GESTURES, *HELPERS, REST, UNKNOWN, UNTRACKED)

MIRRORS = {
    name: mirror
    for gesture, kind in GESTURES.items()
    if kind.mirror
    for name, mirror in zip(
        (gesture, *kind.helpers), (kind.mirror, *GESTURES[kind.mirror].helpers), strict=True
    )
}
"""What a class becomes in a mirror, if not itself."""
