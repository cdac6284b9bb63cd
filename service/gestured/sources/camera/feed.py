"""Makes one stream of a camera's reads, and keeps it near the present."""

from collections.abc import Iterator

from gestured.events import Events
from gestured.sources.camera.device import Batch
from gestured.sources.camera.timeline import Timeline
from gestured.sources.source import Interrupted, Item, Reached, Tally

MAX_LAG_US = 500_000
"""Events that have waited longer are dropped, up to the last `RESUME_LAG_US`."""

RESUME_LAG_US = 100_000


class Feed:
    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._dropped_until_us: int | None = None
        self._wanted = True
        self._lag_us = 0

    def take(self, batch: Batch | None, host_s: float, *, wanted: bool) -> Iterator[Item]:
        """Events that are not `wanted` are only counted."""
        timeline = self._timeline
        if wanted != self._wanted:
            self._wanted, self._dropped_until_us = wanted, None
            yield Interrupted(timeline.now_us)
        passed = lag_us = 0
        if batch is None:
            timeline.coast(host_s)
        for item in timeline.place(batch, host_s) if batch else ():
            if isinstance(item, Interrupted):
                self._dropped_until_us = None
                yield item
            elif wanted:
                waited_us = timeline.present_us - int(item["t"][0])
                lag_us = max(lag_us, waited_us)
                if waited_us > MAX_LAG_US or self._dropped_until_us is not None:
                    item, interruption = self._drop_stale(item)
                    yield interruption
                if len(item):
                    passed += len(item)
                    yield item
        yield Reached(timeline.now_us)
        if batch or self._lag_us:
            self._lag_us = lag_us
            yield Tally(batch.dropped + len(batch.events) - passed if batch else 0, lag_us / 1e6)

    def _drop_stale(self, events: Events) -> tuple[Events, Interrupted]:
        times = events["t"]
        from_us = int(times[0]) if self._dropped_until_us is None else self._dropped_until_us
        until_us = max(from_us, min(self._timeline.present_us - RESUME_LAG_US, int(times[-1]) + 1))
        fresh = events[times.searchsorted(until_us) :]
        self._dropped_until_us = None if len(fresh) else until_us
        return fresh, Interrupted(until_us, dropped_us=until_us - from_us)
