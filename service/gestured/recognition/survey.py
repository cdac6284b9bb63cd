"""What a recording shows of its sensor: its noise, its hot pixels, flickering light and gaps in time."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gestured.events import Events, as_events
from gestured.kernels import State, kernel, new_state
from gestured.recognition.hot_pixels import HOT, MAX_COUNT, Counts, find_hot, restart_counts

JUMP_US = 250_000
"""A real sensor's noise leaves no gap this long between two events, so its clock has jumped."""

WINDOW_US, MIN_WINDOW_US = 1_000_000, 100_000
MAX_PIXEL_WINDOWS = 600 * 320 * 320
"""The figures come from a GenX320's first ten minutes, and from less of a larger sensor."""

_BLOCK = 16
_BIN_US = 250
_FLICKER_HZ = range(45, 1000)
_FLICKER_CONTRAST, _NEAR_HZ = 25, 30
_MIN_FLICKER_SHARE = 0.03
"""Flicker stands out from the frequencies near it, and has at least this share of the events in step."""


@dataclass(frozen=True)
class SensorFigures:
    """All are None if there is no tenth of a second of events. `flicker_hz` is also None in steady light."""

    noise_hz_per_pixel: float | None = None
    """From the quieter seconds. It is too high if most of the image moves all the time."""
    hot_pixels: list[tuple[int, int]] | None = None
    hot_share: float | None = None
    """Of all events."""
    flicker_hz: float | None = None


class SensorSurvey:
    """Takes a stream's events in order, and looks at them a second at a time."""

    def __init__(self, width: int, height: int) -> None:
        self.events = 0
        self._state = new_state(
            "begun", "from_us", "last_us", "earliest_us", "latest_us", "jumps", "jumped_us"
        )
        self._counts = np.zeros((height, width), np.uint16)
        self._signs = np.zeros(WINDOW_US // _BIN_US, np.int64)
        self._windows_left = max(MAX_PIXEL_WINDOWS // self._counts.size, 1)
        self._noises_hz: list[float] = []
        self._hot = Counter[tuple[int, int]]()
        self._counted = self._counted_hot = 0
        self._power, self._full_power = np.zeros(len(self._signs) // 2 + 1), 0.0

    @property
    def duration_us(self) -> int:
        """From the earliest event to the latest."""
        return int(self._state["latest_us"] - self._state["earliest_us"])

    @property
    def forward_jumps(self) -> int:
        return int(self._state["jumps"])

    @property
    def jumped_us(self) -> int:
        """The length of all forward jumps together."""
        return int(self._state["jumped_us"])

    def add(self, events: Events) -> None:
        events = as_events(events)
        self.events += len(events)
        while len(events):
            events = events[_count(events, self._state, self._counts, self._signs, self._windows_left > 0) :]
            if len(events):
                self._close_window()

    def figures(self) -> SensorFigures:
        """Call it when the stream is over."""
        self._close_window()
        if not self._noises_hz:
            return SensorFigures()
        return SensorFigures(
            float(np.percentile(self._noises_hz, 10)),
            sorted(pixel for pixel, windows in self._hot.items() if 2 * windows >= len(self._noises_hz)),
            self._counted_hot / max(self._counted, 1),
            self._flicker_hz(),
        )

    def _close_window(self) -> None:
        state, counts = self._state, self._counts
        length_us = int(state["last_us"] - state["from_us"])
        state["from_us"], state["begun"] = state["last_us"], min(state["begun"], 1)
        if self._windows_left <= 0:
            return
        self._windows_left -= 1
        hot = np.empty((0, 2), np.int64)
        if length_us >= MIN_WINDOW_US:
            hot = find_hot(counts, length_us)
            self._hot.update((x, y) for x, y in hot.tolist())
            counts &= MAX_COUNT
            total, of_hot = int(counts.sum(dtype=np.int64)), int(counts[hot[:, 1], hot[:, 0]].sum())
            self._counted, self._counted_hot = self._counted + total, self._counted_hot + of_hot
            self._noises_hz.append(_usual_count(counts) * 1e6 / length_us)
            self._add_spectrum(self._signs[: length_us // _BIN_US], total - of_hot)
        restart_counts(counts, hot)
        self._signs.fill(0)

    def _add_spectrum(self, signs: NDArray[np.int64], events: int) -> None:
        # A hot pixel can fire as evenly as a lamp, and in the first window it was not yet known.
        if len(self._noises_hz) == 2 and len(signs) > len(self._signs) // 2:
            self._power[:], self._full_power = 0, 0.0
        self._power += np.abs(np.fft.rfft(signs - signs.mean(), len(self._signs))) ** 2
        self._full_power += float(events) ** 2

    def _flicker_hz(self) -> float | None:
        """The spectrum, of brighter less darker events, has a value for each hertz."""
        near = np.lib.stride_tricks.sliding_window_view(self._power, 2 * _NEAR_HZ + 1)
        floor = np.median(near[_FLICKER_HZ.start - _NEAR_HZ : _FLICKER_HZ.stop - _NEAR_HZ], axis=1)
        power = self._power[_FLICKER_HZ.start : _FLICKER_HZ.stop]
        stands_out = (power > _FLICKER_CONTRAST * floor) & (power > _MIN_FLICKER_SHARE**2 * self._full_power)
        if not stands_out.any():
            return None
        # A lamp's overtones can be as strong as its own frequency.
        lowest = int(np.argmax(stands_out & (power > power[stands_out].max() / 2)))
        return float(_FLICKER_HZ[lowest + int(power[lowest : lowest + _NEAR_HZ].argmax())])


def _usual_count(counts: Counts) -> float:
    """The mean count of a pixel, in the blocks near the median. A hand or a hot pixel makes one stand out."""
    rows, columns = (min(_BLOCK, side) for side in counts.shape)
    whole = counts[: len(counts) // rows * rows, : counts.shape[1] // columns * columns]
    blocks = (
        whole.reshape(-1, rows, whole.shape[1]).sum(axis=1, dtype=np.int32).reshape(-1, columns).sum(axis=1)
    )
    median = np.percentile(blocks, 50, method="lower")
    return float(blocks[abs(blocks - median) <= 3 * np.sqrt(median + 1)].mean()) / (rows * columns)


@kernel
def _count(events: Events, state: State, counts: Counts, signs: NDArray[np.int64], looks: bool) -> int:
    """Gives the index of the first event of another window. `begun` is 1 between windows and 2 in one."""
    if len(events) and not state.begun:
        state.begun = 1
        state.last_us = state.earliest_us = state.latest_us = events[0].t
    for index in range(len(events)):
        event = events[index]
        t_us, gap_us = event.t, event.t - state.last_us
        if state.begun == 1:
            state.begun, state.from_us = 2, t_us
            state.jumps += gap_us > JUMP_US
            state.jumped_us += gap_us * (gap_us > JUMP_US)
        elif abs(gap_us) > JUMP_US or t_us - state.from_us >= len(signs) * _BIN_US:
            return index
        state.last_us = t_us
        state.earliest_us, state.latest_us = min(state.earliest_us, t_us), max(state.latest_us, t_us)
        if looks and event.y < counts.shape[0] and event.x < counts.shape[1]:
            entry = counts[event.y, event.x]
            counts[event.y, event.x] = entry + (entry & MAX_COUNT < MAX_COUNT)
            if entry < HOT and t_us >= state.from_us:
                signs[np.uint64(t_us - state.from_us) // np.uint64(_BIN_US)] += 1 if event.p > 0 else -1
    return len(events)
