"""Takes the events of one step: paints them on the surface, and keeps them packed for the model."""

import numpy as np

from gestured.events import SENSOR_SIDE, Events
from gestured.kernels import inlined, kernel
from gestured.lanes import LANES, first, load, store, where
from gestured.recognition.packing import POLARITY_SHIFT, TIME_SHIFT, Y_SHIFT, Packed
from gestured.recognition.surface import BLOCK, CELLS, Bytes, Surface, paint_strokes, stroke

MAX_KEPT = 100_000
"""Of a step with more events, every second is kept, or every fourth, and so on. All are painted."""


class Painter:
    def __init__(self, surface: Surface) -> None:
        self._surface, spec = surface, surface.spec
        self._times = spec.window_us, (spec.window_us - spec.step_us) // 1000, spec.tick_rate
        self._strokes = np.empty(BLOCK, np.uint32)
        self._kept = np.empty(MAX_KEPT + 2 * BLOCK, np.uint32)
        self.painted = 0
        """How many events the step has so far."""

    def paint(self, events: Events, start: int, end_us: int) -> int:
        """Paint from `start` on, until an event is off the sensor or outside the window. Gives its index."""
        plane = self._surface.planes[0]
        stop = _paint(events, start, plane, self._strokes, self._kept, self.painted, end_us, *self._times)
        self.painted += stop - start
        return stop

    def finish(self) -> tuple[Packed, int]:
        """The step's kept events, which last until the next is painted, and how many each stands for."""
        painted, self.painted = self.painted, 0
        weight = 1 << (max(painted - 1, 0) // MAX_KEPT).bit_length()
        return self._kept[: -(-painted // weight)], weight


@kernel
def _paint(
    events: Events,
    start: int,
    plane: Bytes,
    strokes: Packed,
    kept: Packed,
    painted: int,
    end_us: int,
    window_us: int,
    lead_ms: int,
    tick_rate: int,
) -> int:
    """`lead_ms` is the time from the window's start to the step's."""
    if start < 0 or painted < 0 or len(strokes) < BLOCK or len(kept) < MAX_KEPT + 2 * BLOCK:
        raise ValueError("the buffers do not fit")
    cells, pairs = plane.reshape(CELLS), kept.view(np.uint64)
    from_us, shift = end_us - window_us, 0
    while painted > MAX_KEPT << shift:
        shift += 1
    while start < len(events):
        length, held = min(BLOCK, len(events) - start), _rounded_up(painted, shift)
        good = length
        for at in range(0, length, LANES):
            place, p, lower, upper = load(events, start + at)
            x, y, p, after_us = place & 0xFFFF, place >> 16, p & 0xFFFF, lower - from_us
            upper = where(lower < from_us, upper - 1, upper)
            ms = after_us // 1000
            step_ms = where(ms < lead_ms, 0, ms - lead_ms)
            store(strokes, at, stroke(x, y, p, ms, tick_rate))
            store(kept, held + at, x | y << Y_SHIFT | p << POLARITY_SHIFT | step_ms << TIME_SHIFT)
            off_sensor = (x >= SENSOR_SIDE) | (y >= SENSOR_SIDE) | (p > 1)
            stop = first(off_sensor | (after_us >= window_us) | (upper != from_us >> 32))
            if stop < LANES:
                good = min(at + stop, length)
                break
        paint_strokes(cells, strokes, good, True)
        if shift:
            _thin(kept, held, (held << shift) - painted, good, shift)
        start, painted = start + good, painted + good
        if painted > MAX_KEPT << shift:
            for at in range(0, _rounded_up(painted, shift + 1), LANES):
                store(kept, at, load(pairs, at)[0])
            shift += 1
        if good < length:
            break
    return start


@inlined
def _rounded_up(number: int, shift: int) -> int:
    return -(-number >> shift)


@inlined
def _thin(kept: Packed, start: int, skip: int, length: int, shift: int) -> None:
    """Of the `length` events at `start`, keep one in `2 ** shift`, beginning after `skip` of them."""
    for index in range(_rounded_up(length - skip, shift)):
        kept[np.uint64(start + index)] = kept[np.uint64(start + skip + (index << shift))]
