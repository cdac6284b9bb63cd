"""The vocabulary: how each gesture is made. A new gesture is one function and one row of `GESTURES`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from gestured_train.simulation.geometry import log_uniform
from gestured_train.simulation.hand import INDEX
from gestured_train.simulation.performer import REST, UNKNOWN, UNTRACKED, Performer, Span
from gestured_train.simulation.poses import fingertip, pinch_gap, solve_pinch

_ROOM = 0.016
"""A swipe starts with at least this many metres of the thumb's track ahead of it."""


def swipe(performer: Performer, leftward: bool) -> None:
    """A left swipe runs toward the fingertip on a right hand, and away from it on a left hand."""
    rng, name = performer.rng, "swipe_left" if leftward else "swipe_right"
    direction = 1 if leftward != performer.left else -1
    length = rng.triangular(0.014, 0.024, 0.036)
    if performer.along is None:
        performer.settle(UNKNOWN, rng.uniform(0.25, 0.6))
        performer.hold(rng.uniform(0.1, 0.5))
    reach = (direction * performer.track.places).max()
    if reach - direction * (performer.along or 0.0) < _ROOM or rng.random() < performer.winds_up:
        # Make room for the stroke first: through the air, or slowly.
        start = -direction * max(length * rng.uniform(0.25, 0.5), _ROOM - reach)
        lifted = rng.random() < 0.6
        seconds = rng.uniform(0.2, 0.45) if lifted else rng.uniform(0.45, 0.8)
        performer.slide(UNKNOWN, seconds, start, arc=lifted * rng.uniform(0.006, 0.015))
        performer.hold(rng.uniform(0.02, 0.35))
    start = performer.along or 0.0
    for repeat in reversed(range(rng.choice([1, 2, 3], p=(0.84, 0.09, 0.07)))):
        end = np.clip(start + direction * length * rng.uniform(0.95, 1.05), *performer.track.places[[0, -1]])
        flick = rng.uniform(0.002, 0.01) if rng.random() < 0.2 else 0.0
        stroke = performer.slide(name, performer.duration(0.11, 0.35), end, lift=flick)
        performer.script.gestures.append(stroke)
        arc = rng.uniform(0.006, 0.02) if rng.random() < performer.lifts_back else 0.0
        if repeat:
            performer.hold(rng.uniform(0.01, 0.1))
            performer.slide(f"{name}_return", performer.duration(0.14, 0.3), start, arc)
            performer.hold(rng.uniform(0.01, 0.15))
        else:
            performer.hold(log_uniform(rng, 0.03, 0.65))
            seconds = rng.uniform(0.6, 1.2) if rng.random() < 0.1 else performer.duration(0.15, 0.55)
            performer.settle(f"{name}_return", seconds, arc)


def pinch(performer: Performer, twice: bool) -> None:
    rng, hand = performer.rng, performer.hand
    if rng.random() < 0.3:
        performer.opened, performer.closed = solve_pinch(rng, hand, performer.track.at(0.0))
    before, closed = performer.pose, performer.closed
    opened = closed + (performer.opened - closed) * rng.uniform(0.85, 1.15)
    index_travel = np.linalg.norm(fingertip(hand, before, INDEX) - fingertip(hand, closed, INDEX))
    if pinch_gap(hand, before) > 0.012 and index_travel > 0.01 and rng.random() < 0.4:
        opened = before if rng.random() < 0.6 else opened
    else:
        performer.move_to(UNKNOWN, performer.duration(0.12, 0.45), opened)
        performer.hold(log_uniform(rng, 0.01, 0.7))
    first = performer.move_to("pinch", performer.duration(0.07, 0.2 if twice else 0.28), closed)
    if twice:
        between = performer.duration(0.17, 0.44) * rng.dirichlet((3, 9, 2, 9))
        performer.hold(between[0])
        reopened = closed + (opened - closed) * rng.uniform(0.55, 1.05)
        performer.move_to("pinch_return", max(between[1], 0.055), reopened)
        performer.hold(between[2])
        second = performer.move_to("double_pinch", max(between[3], 0.055), closed)
        performer.script.gestures.append(Span("double_pinch", first.start_us, second.end_us))
    else:
        performer.script.gestures.append(first)
    performer.hold(rng.uniform(0.3, 1.2) if rng.random() < 0.15 else rng.uniform(0.02, 0.25))
    if rng.random() < 0.4:
        performer.settle("pinch_return", performer.duration(0.12, 0.45))
    else:
        performer.move_to("pinch_return", performer.duration(0.09, 0.3), opened)
        if rng.random() < 0.7:
            performer.hold(log_uniform(rng, 0.01, 0.5))
            performer.settle(UNKNOWN, performer.duration(0.18, 0.55))
    # Any sooner, and the next pinch would rightly be paired with this one.
    performer.hold(max(0.55 - (performer.now_us - performer.script.gestures[-1].end_us) / 1e6, 0))


@dataclass(frozen=True)
class GestureKind:
    """`helpers` are the classes of its other movements: trained, but never published."""

    perform: Callable[[Performer], None]
    helpers: tuple[str, ...] = ()
    mirror: str | None = None
    """What it becomes in a mirror, if not itself."""


GESTURES = {
    "swipe_left": GestureKind(partial(swipe, leftward=True), ("swipe_left_return",), "swipe_right"),
    "swipe_right": GestureKind(partial(swipe, leftward=False), ("swipe_right_return",), "swipe_left"),
    "pinch": GestureKind(partial(pinch, twice=False), ("pinch_return",)),
    "double_pinch": GestureKind(partial(pinch, twice=True)),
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
