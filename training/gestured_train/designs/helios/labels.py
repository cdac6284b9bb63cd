"""Each step's class, for a design with no memory."""

import numpy as np

from gestured_train.data.truth import NO_STROKE
from gestured_train.simulation.geometry import Array

UNLABELLED = -1
WINDOW_SHARE = 0.6
POSITIVE_STEPS = 2


def by_window_share(spans: Array, step_frames: int, window_frames: int) -> Array:
    """Helios 2.0's rule: a step keeps the last one's label unless another fills most of its window."""
    labels: list[int] = []
    for end in range(step_frames, len(spans), step_frames):
        counts = np.bincount(spans[max(end - window_frames, 0) : end])
        changes = not labels or counts.max() >= WINDOW_SHARE * counts.sum()
        labels.append(int(counts.argmax()) if changes else labels[-1])
    return np.array(labels)


def by_stroke_end(movements: Array, strokes: Array, step_frames: int) -> Array:
    """A stroke is its class for two steps from its end. The steps on either side may go either way."""
    labels = movements[step_frames // 2 : -(step_frames + 1) // 2 : step_frames].astype(int)
    ends = np.flatnonzero(strokes != NO_STROKE)
    steps = np.maximum(ends - 1, 0) // step_frames
    for step in steps:
        labels[max(step - 1, 0) : step + POSITIVE_STEPS + 1] = UNLABELLED
    for step, stroke in zip(steps, strokes[ends], strict=True):
        labels[step : step + POSITIVE_STEPS] = stroke
    return labels
