"""Finds the steps at which a trained model gives false gestures, so that the next may learn from them."""

import numpy as np
import torch

from gestured_train.learning.data import Mined
from gestured_train.learning.head import RecurrentHead
from gestured_train.learning.traces import Traces
from gestured_train.simulation.geometry import Array
from gestured_train.simulation.gestures import GESTURES
from gestured_train.simulation.labelling import excused

ALARM = 0.3
"""Published scores that add up to this are near enough to a false gesture to learn from."""

_LEAD_STEPS = 2
_RUN_STEPS = 20_000


@torch.no_grad()
def mine(head: RecurrentHead, traces: Traces, step_us: int) -> Mined:
    head.eval()
    runs = torch.split(torch.from_numpy(traces.features[traces.seen]), _RUN_STEPS)
    chances = torch.cat([head(run[None])[0].softmax(dim=1) for run in runs])
    published = np.zeros(len(traces.seen))
    published[traces.seen] = chances[:, : len(GESTURES)].sum(dim=1).numpy()
    return Mined(traces.truth["aim"].copy(), misread_steps(published, traces.truth, step_us))


def misread_steps(published: Array, truth: Array, step_us: int) -> Array:
    """Each step with an alarm and no stroke beside it, and the steps that lead up to it."""
    strokes = excused(truth, step_us) >= 0
    alarms = (published >= ALARM) & ~(strokes | np.roll(strokes, -1))
    leading = [np.roll(alarms & (truth["step"] >= lead), -lead) for lead in range(_LEAD_STEPS + 1)]
    misread: Array = np.any(leading, axis=0) & ~strokes
    return misread
