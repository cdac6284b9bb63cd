"""How high a gesture's score and the hand's presence rose while its label was open."""

from array import array
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gestured.recognition.step import Step
from gestured.tools.labels import Label
from gestured.tools.scoring import GRACE_US, merge_pinches


class Peaks:
    """Keeps a few numbers for each hand and step of a recording. Ask `during` after the last `update`."""

    def __init__(self, classes: Sequence[str], labels: Iterable[Label]) -> None:
        kinds = [merge_pinches(name) for name in classes]
        self._kinds = sorted({merge_pinches(label.gesture) for label in labels})
        self._members = np.equal.outer(np.array(kinds, str), np.array(self._kinds, str))
        self._times_us, self._values = array("q"), array("f")

    def update(self, step: Step) -> None:
        for hand in step.hands:
            self._times_us.append(step.t_us)
            self._values.extend([*(hand.scores @ self._members).tolist(), hand.presence])

    def during(self, label: Label) -> tuple[float, float]:
        """The peak score and presence. Both pinch classes count as one, as they do in the trigger."""
        times_us, values = self._by_time
        start, stop = times_us.searchsorted((label.start_us, label.end_us + GRACE_US + 1))
        highest = values[start:stop].max(axis=0, initial=0).tolist()
        return round(highest[self._kinds.index(merge_pinches(label.gesture))], 3), round(highest[-1], 3)

    @cached_property
    def _by_time(self) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        times_us = np.array(self._times_us, np.int64)
        order = times_us.argsort()
        return times_us[order], np.array(self._values, np.float32).reshape(-1, len(self._kinds) + 1)[order]
