"""The time spent in each of the five stages."""

from time import perf_counter

STAGES = ("downsample", "locator", "crop", "features", "classify")


class Stopwatch:
    """Totals since the start, in the order of `STAGES`."""

    def __init__(self) -> None:
        self.seconds = [0.0] * len(STAGES)
        self.runs = [0] * len(STAGES)
        self._mark = perf_counter()

    def start(self) -> None:
        self._mark = perf_counter()

    def lap(self, stage: int) -> None:
        """Charge the time since the last mark to `stage`, counted from 1."""
        before, self._mark = self._mark, perf_counter()
        self.seconds[stage - 1] += self._mark - before
        self.runs[stage - 1] += 1
