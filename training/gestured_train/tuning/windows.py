"""A label says only that a gesture was made within some time. It becomes a window on one hand's steps."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gestured.decisions.trigger import DOUBLE_PINCH, PINCH
from gestured.tools.labels import Label
from gestured_train.simulation.geometry import Array
from gestured_train.simulation.gestures import CLASSES, GESTURES

LATE_US = 240_000
"""An answer may come this long after its label's end."""

MAX_WINDOW_STEPS = 26
"""A longer label is narrowed to the steps around the model's best guess."""

MIN_FOLLOWED = 0.6
"""A hand learns a label only if it was followed through this share of the label's movement."""

CLOSURE_GAPS = range(2, 7)
"""The steps between the answers to a double pinch's two closures."""


class Window(NamedTuple):
    """The gesture fires exactly once in the rows from `first` to before `end`."""

    gesture: str
    first: int
    end: int


def place_labels(
    labels: Sequence[Label], steps: Array, moving_us: Array, classes: Sequence[str]
) -> tuple[list[Window], Array]:
    """One clip's windows, which never overlap, and the other steps that lie in a label.

    `steps` are as in `Traces`, and `moving_us` are the times at which the model ran.
    Of several hands, a label goes to the one whose scores favour it most.
    """
    by_time, moving_us = steps["t_us"].argsort(), np.sort(moving_us)
    times_us, unsure, windows = steps["t_us"][by_time], np.zeros(len(steps), bool), []
    ordered = sorted(labels, key=lambda label: (label.end_us, label.start_us))
    taken_us = -1
    for number, label in enumerate(ordered, 1):
        start_us, end_us = max(label.start_us, taken_us), label.end_us + LATE_US
        unsure[by_time[slice(*times_us.searchsorted([label.start_us, end_us], "right"))]] = True
        if number < len(ordered):
            # The next gesture cannot fire in the first half of its stroke.
            after = ordered[number]
            halfway_us = after.start_us + min((after.end_us - after.start_us) // 2, LATE_US // 2)
            end_us = min(end_us, max(halfway_us, label.end_us))
        taken_us = end_us
        rows = np.sort(by_time[slice(*times_us.searchsorted([start_us, end_us], "right"))])
        moving = np.diff(moving_us.searchsorted([start_us, end_us], "right")).item()
        needed = max(MIN_FOLLOWED * moving, CLOSURE_GAPS[0] + 1 if label.gesture == DOUBLE_PINCH else 1)
        names = (PINCH, DOUBLE_PINCH) if label.gesture in (PINCH, DOUBLE_PINCH) else (label.gesture,)
        columns = [classes.index(name) for name in names]
        hands = [rows[steps["track"][rows] == track] for track in np.unique(steps["track"][rows])]
        if scored := [
            (own, steps["scores"][own][:, columns].sum(axis=1)) for own in hands if len(own) >= needed
        ]:
            own, scores = max(scored, key=lambda pair: pair[1].max())
            skip = np.clip(scores.argmax() - MAX_WINDOW_STEPS // 2, 0, max(len(own) - MAX_WINDOW_STEPS, 0))
            own = own[skip : skip + MAX_WINDOW_STEPS]
            windows.append(Window(label.gesture, int(own[0]), int(own[-1]) + 1))
    for window in windows:
        unsure[window.first : window.end] = False
    return windows, unsure


def window_loss(logits: Tensor, presence: Tensor, windows: Tensor, sure: Tensor) -> Tensor:
    """Minus the log chance, for each sure step, that each window's gesture fires once and nothing else does.

    Rows are steps. `presence` is the log odds of a hand, by which a score is scaled.
    Each of `windows` is a class, a first row and an end.
    """
    silent = logits[:, len(GESTURES) :].logsumexp(dim=-1)
    log_odds = logits - silent[:, None] + functional.logsigmoid(presence)[:, None]
    closure = log_odds[:, [CLASSES.index(PINCH), CLASSES.index(DOUBLE_PINCH)]]
    loss = torch.where(sure, logits.logsumexp(dim=-1) - silent, 0).sum()
    for gesture, first, end in windows.tolist():
        if CLASSES[gesture] == DOUBLE_PINCH:
            firsts, seconds = closure[first:end, 0], closure[first:end].logsumexp(dim=-1)
            ways = torch.cat([firsts[:-gap] + seconds[gap:] for gap in CLOSURE_GAPS])
        else:
            ways = log_odds[first:end, gesture]
        loss = loss - ways.logsumexp(dim=0)
    return loss / sure.sum().clamp(min=1)
