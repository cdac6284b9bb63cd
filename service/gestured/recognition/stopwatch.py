"""The time spent in each of the five stages."""

from enum import IntEnum
from time import perf_counter


class Stage(IntEnum):
    DOWNSAMPLE = 0
    LOCATOR = 1
    CROP = 2
    FEATURES = 3
    CLASSIFY = 4


STAGES = tuple(stage.name.lower() for stage in Stage)


class Stopwatch:
    """Totals since the start, in the order of `STAGES`."""

    def __init__(self) -> None:
        self.seconds = [0.0] * len(STAGES)
        self.runs = [0] * len(STAGES)
        self._mark = perf_counter()

    def start(self) -> None:
        self._mark = perf_counter()

    def lap(self, stage: Stage) -> None:
        """Charge the time since the last mark to `stage`."""
        before, self._mark = self._mark, perf_counter()
        self.seconds[stage] += self._mark - before
        self.runs[stage] += 1
