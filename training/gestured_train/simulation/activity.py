"""What a hand does over an episode: a Markov chain of gestures, rests and hard negatives."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from gestured_train.simulation.geometry import Array, log_uniform, wander
from gestured_train.simulation.gestures import GESTURES
from gestured_train.simulation.hand import BASE_BEND, INDEX, MIDDLE_BEND, SPREAD, THUMB, TIP_BEND
from gestured_train.simulation.performer import UNKNOWN, Performer, Script, Span
from gestured_train.simulation.poses import everyday_pose, fingers

Activity = Literal["gesturing", "fidgeting", "typing", "scrolling", "absent"]


def rest(performer: Performer) -> None:
    rng = performer.rng
    performer.hold(rng.uniform(0.7, 2) if rng.random() < 0.08 else log_uniform(rng, 0.08, 0.7))


def change_pose(performer: Performer) -> None:
    rng, start_us = performer.rng, performer.now_us
    for _ in range(rng.integers(1, 4)):
        performer.move_to(UNKNOWN, rng.uniform(0.18, 0.8), everyday_pose(rng))
        performer.hold(log_uniform(rng, 0.03, 0.6), UNKNOWN)
    performer.settle(UNKNOWN, rng.uniform(0.25, 0.8))
    if rng.random() < 0.6:
        performer.script.flourishes.append(Span(UNKNOWN, start_us, performer.now_us))


def move_arm(performer: Performer) -> None:
    """Turn the wrist and shift the arm with the fingers still, or wave an open hand."""
    rng, waves = performer.rng, performer.rng.random() < 0.25
    if waves:
        performer.move_to(UNKNOWN, rng.uniform(0.2, 0.5), fingers(rng, 5, 5, 7))
    performer.script.flourishes.append(performer.hold(rng.uniform(0.4, 1.5), UNKNOWN))
    if waves:
        performer.settle(UNKNOWN, rng.uniform(0.25, 0.7))


def stir_thumb(performer: Performer) -> None:
    """Movements of the thumb that are too short, too slow or too high to be a swipe."""
    rng = performer.rng
    match rng.choice(["twitch", "creep", "raise"]):
        case "twitch":
            for _ in range(rng.integers(1, 4)):
                performer.slide(UNKNOWN, rng.uniform(0.1, 0.4), rng.uniform(-0.003, 0.003))
        case "creep":
            performer.slide(UNKNOWN, rng.uniform(0.7, 1.3), rng.uniform(-0.014, 0.014))
            performer.settle(UNKNOWN, rng.uniform(0.7, 1.3))
        case _:
            performer.slide(
                UNKNOWN, rng.uniform(0.15, 0.5), rng.normal(0, 0.002), lift=rng.uniform(0.005, 0.03)
            )
            performer.hold(log_uniform(rng, 0.02, 0.6), UNKNOWN)
            performer.along = None
            performer.settle(UNKNOWN, rng.uniform(0.15, 0.5))


def wiggle(performer: Performer, seconds: float, reach: Array, hertz: float) -> None:
    """Move each joint about the present pose by up to its `reach`, in radians."""
    start = performer.pose

    def path(progress: Array) -> Array:
        noise = wander(performer.rng, np.linspace(0, seconds, len(progress)), hertz / 2, hertz, 5)
        swell = np.minimum(np.sin(np.pi * progress) * 4, 1)[:, None]
        poses: Array = start + (noise * swell)[:, :, None] * reach / 2
        return poses

    performer.follow(UNKNOWN, seconds, path)


def stir_fingers(performer: Performer) -> None:
    rng, reach = performer.rng, np.zeros((5, 6))
    if rng.random() < 0.5:
        performer.move_to(UNKNOWN, rng.uniform(0.25, 0.6), everyday_pose(rng))
        reach[THUMB] = rng.uniform(-0.15, 0.15, 6)
        reach[INDEX, [BASE_BEND, MIDDLE_BEND]] = rng.uniform(0, 0.3, 2)
    reach[INDEX + 1 :, [BASE_BEND, MIDDLE_BEND]] = rng.uniform(0.05, 0.45, 2)
    wiggle(performer, rng.uniform(0.6, 1.8), reach, rng.uniform(1, 3.5))
    performer.settle(UNKNOWN, rng.uniform(0.3, 0.7))


def leave(performer: Performer) -> None:
    """Drop out of view, and come back."""
    rng, start_us = performer.rng, performer.now_us
    performer.move_to(
        UNKNOWN, rng.uniform(0.4, 0.8), everyday_pose(rng) if rng.random() < 0.6 else performer.pose
    )
    performer.hold(rng.uniform(0.3, 1.0), UNKNOWN)
    performer.settle(UNKNOWN, rng.uniform(0.4, 0.8))
    performer.script.absences.append(Span(UNKNOWN, start_us, performer.now_us))


def type_keys(performer: Performer) -> None:
    rng, reach = performer.rng, np.zeros((5, 6))
    performer.move_to(UNKNOWN, 0.3, fingers(rng, rng.uniform(10, 30), rng.uniform(25, 50), 5))
    reach[:, BASE_BEND] = rng.uniform(0.1, 0.35, 5)
    wiggle(performer, rng.uniform(1, 3), reach, rng.uniform(3, 6))


def scroll(performer: Performer) -> None:
    """Flick and tap a thumb over a phone that lies across the fingers."""
    rng = performer.rng
    grip = fingers(rng, 20, 25) if performer.along is not None else performer.pose.copy()
    grip[THUMB] = 0
    grip[THUMB, [SPREAD, BASE_BEND, MIDDLE_BEND, TIP_BEND]] = rng.uniform(
        (0, -0.1, 0, 0), (0.4, 0.3, 0.5, 0.9)
    )
    performer.move_to(UNKNOWN, rng.uniform(0.12, 0.5), grip)
    performer.hold(log_uniform(rng, 0.02, 0.8), UNKNOWN)


Move = Callable[[Performer], None]

_FIDGETS: dict[Move, float] = {change_pose: 3, move_arm: 2.5, stir_thumb: 3, stir_fingers: 1.5, leave: 1}
_MOVES: dict[Activity, dict[Move, float]] = {
    "gesturing": {kind.perform: 40 / len(GESTURES) for kind in GESTURES.values()} | _FIDGETS,
    "fidgeting": _FIDGETS,
    "typing": {type_keys: 1},
    "scrolling": {scroll: 1},
    "absent": {rest: 1},
}


def perform(performer: Performer, activity: Activity, duration_us: int) -> Script:
    """Chain moves, with rest as the root state between them, for at least `duration_us`."""
    moves, weights = zip(*_MOVES[activity].items(), strict=True)
    performer.hold(performer.rng.uniform(0.1, 0.6))
    while performer.now_us < duration_us:
        moves[performer.rng.choice(len(moves), p=np.divide(weights, sum(weights)))](performer)
        rest(performer)
    return performer.script
