"""Runs of consecutive steps, cut from the hands that were followed in a user's recordings."""

from bisect import bisect_left

import numpy as np

from gestured_train.designs.tracked.head import MOTION_INPUTS
from gestured_train.learning.network import Batch
from gestured_train.learning.tensors import on_device
from gestured_train.simulation.geometry import Array, Rng
from gestured_train.simulation.gestures import CLASSES, GESTURES, MIRRORS
from gestured_train.tuning.traces import Traces

RUN_STEPS = 32

LEAD_STEPS = 3
"""A run that joins a track part of the way needs so many steps to know what the hand is doing."""


class RunCutter:
    """Half of the runs hold a label. The others are drawn to where the model was tempted and had none."""

    def __init__(self, traces: Traces) -> None:
        self._traces, self._windows = traces, sorted(traces.windows, key=lambda window: window.first)
        self._tracks = np.ascontiguousarray(traces.steps["track"])
        self._labelled = traces.unsure.copy()
        for window in traces.windows:
            self._labelled[window.first : window.end] = True
        temptation = traces.steps["scores"][:, : len(GESTURES)].sum(axis=1, dtype=float)
        self._draws = np.cumsum(np.where(self._labelled, 1e-6, temptation + 0.01))

    def __call__(self, rng: Rng, count: int) -> Batch:
        """Tensors are `(step, run, ...)`, and `filled` is false after a short track's end.

        `windows` are as `window_loss` takes them, counting steps through one run after another.
        """
        traces = self._traces
        images = np.zeros((count, RUN_STEPS, *traces.crops.shape[1:]), np.uint8)
        motion = np.zeros((count, RUN_STEPS, MOTION_INPUTS), np.float32)
        filled, sure = np.zeros((2, count, RUN_STEPS), bool)
        windows = []
        for run in range(count):
            first, known, end = self._span(rng, labelled=run % 2 == 0)
            steps, length, mirrored = traces.steps[first:end], end - first, rng.random() < 0.5
            images[run, :length] = traces.crops[steps["crop"]][:, :, :: -1 if mirrored else 1]
            motion[run, :length] = steps["motion"] * (-1 if mirrored else 1, 1, 1, 1)
            filled[run, :length], sure[run, :length] = True, ~self._labelled[first:end]
            low, high = (bisect_left(self._windows, row, key=lambda each: each.first) for row in (known, end))
            for gesture, start, stop in self._windows[low:high]:
                if stop <= end:
                    sure[run, start - first : stop - first] = True
                    name, shift = (
                        MIRRORS.get(gesture, gesture) if mirrored else gesture,
                        run * RUN_STEPS - first,
                    )
                    windows.append((CLASSES.index(name), start + shift, stop + shift))
        motion[:, 0, -1] = 1  # As if the locator had just found the hand.
        by_run: dict[str, Array] = {"images": images, "motion": motion, "filled": filled, "sure": sure}
        by_step = {name: values.swapaxes(0, 1) for name, values in by_run.items()}
        return on_device(by_step | {"windows": np.array(windows, int).reshape(-1, 3)}, "cpu")

    def _span(self, rng: Rng, labelled: bool) -> tuple[int, int, int]:
        """A run's first row, the first at which a window may begin, and the row after its last."""
        if labelled:
            _, first, end = self._windows[rng.integers(len(self._windows))]
        else:
            first = int(self._draws.searchsorted(rng.random() * self._draws[-1]))
            end = first + 1
        born, gone = self._tracks.searchsorted([self._tracks[first], self._tracks[first] + 1]).tolist()
        start = max(min(int(rng.integers(end - RUN_STEPS, first - LEAD_STEPS + 1)), gone - RUN_STEPS), born)
        return start, start if start == born else start + LEAD_STEPS, min(start + RUN_STEPS, gone)
