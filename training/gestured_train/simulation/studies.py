"""Gestures as the Helios papers time them: each movement starts from rest and takes at most 333 ms."""

from collections.abc import Callable
from functools import partial

import numpy as np

from gestured_train.simulation import gestures
from gestured_train.simulation.geometry import log_uniform
from gestured_train.simulation.performer import Performer

MOVEMENT_S = (0.2, 1 / 3)
"""The papers give the upper bound. At the lower, a movement still fills 0.6 of a window of 240 ms."""

PAUSE_S = 1.5
"""Between the prompts of the papers' user tests."""


def swipe(performer: Performer, leftward: bool) -> None:
    if (track := performer.track) is None:
        return
    name, travel = gestures.swipe_name(leftward), gestures.get_on_track(performer, track, leftward)
    end = np.clip((performer.along or 0.0) + travel, *track.places[[0, -1]])
    performer.script.strokes.append(performer.slide(name, performer.duration(*MOVEMENT_S), end))
    _go_back(performer, name)


def pinch(performer: Performer) -> None:
    gestures.get_ready(performer)
    gestures.close(performer, performer.duration(*MOVEMENT_S))
    performer.move_arm(0.5, performer.arm * 0)
    _go_back(performer, "pinch")


def double_pinch(performer: Performer) -> None:
    gestures.close_repeatedly(performer, 2, performer.duration(0.17, 0.3))


def _go_back(performer: Performer, gesture: str) -> None:
    performer.hold(log_uniform(performer.rng, 0.01, 0.12))
    performer.settle(f"{gesture}_return", performer.duration(*MOVEMENT_S))


def _prompted(move: Callable[[Performer], None], performer: Performer) -> None:
    move(performer)
    performer.hold(PAUSE_S)


CHAINED: dict[Callable[[Performer], None], float] = {
    partial(swipe, leftward=True): 2,
    partial(swipe, leftward=False): 2,
    pinch: 1.3,
    double_pinch: 0.7,
}
"""The chances of leaving rest for each gesture, in the Markov chain that the papers train on."""

PROMPTED: dict[Callable[[Performer], None], float] = {
    partial(_prompted, move): weight for move, weight in CHAINED.items()
}
