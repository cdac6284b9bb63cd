"""EVT3: 16-bit words, most of which set state for the pixel words that follow."""

import numpy as np
from numpy.typing import NDArray

from gestured.events import Events
from gestured.sources.decoder import ADDRESS_MASK, TIME_HIGH, Decoder, Integers, expand_masks

_ROW, _SINGLE, _VECTOR_BASE, _VECTOR_12, _VECTOR_8, _TIME_LOW = 0, 2, 3, 4, 5, 6
_PAYLOAD_BITS = 12
_PAYLOAD_MASK = (1 << _PAYLOAD_BITS) - 1
_POLARITY_SHIFT = 11
_UNSET = -1


class Evt3Decoder(Decoder):
    word_bytes = 2
    counter_bits = _PAYLOAD_BITS
    tick_bits = _PAYLOAD_BITS

    def __init__(self, width: int, height: int) -> None:
        super().__init__(width, height)
        self._low_us = 0
        self._row = _UNSET
        self._vector_x = 0
        self._vector_polarity = _UNSET

    @property
    def now_us(self) -> int:
        return self._clock.now_us + self._low_us

    def decode(self, data: bytes) -> Events:
        words = np.frombuffer(data, "<u2")
        if not self._clock.started:
            words = self._from_first_time_word(words)
        kinds, payloads = words >> _PAYLOAD_BITS, words & _PAYLOAD_MASK
        column_at = np.flatnonzero((kinds >= _SINGLE) & (kinds <= _VECTOR_8))
        t = self._times(kinds, payloads, column_at)
        y = self._rows(kinds, payloads, column_at)
        x, p, masks = self._columns(kinds.take(column_at), payloads.take(column_at))
        unplaced = (y == _UNSET) | (p == _UNSET)
        if unplaced.any():
            self.damage.unplaced_words += int(np.count_nonzero(masks[unplaced]))
            masks[unplaced] = 0
        owners, x_offsets = expand_masks(masks)
        return self._events(x[owners] + x_offsets, y[owners], p[owners], t[owners])

    def _from_first_time_word(self, words: Integers) -> Integers:
        kinds = words >> _PAYLOAD_BITS
        time_at = np.flatnonzero(kinds == TIME_HIGH)
        first = time_at[0] if len(time_at) else len(words)
        self.damage.unplaced_words += int(np.isin(kinds[:first], (_SINGLE, _VECTOR_12, _VECTOR_8)).sum())
        return words[first:]

    def _times(self, kinds: Integers, payloads: Integers, at: Integers) -> Integers:
        is_time = (kinds == _TIME_LOW) | (kinds == TIME_HIGH)
        time_at = np.flatnonzero(is_time)
        values, is_high = payloads.take(time_at), kinds.take(time_at) == TIME_HIGH
        high_at = np.flatnonzero(is_high)
        highs_us = self._clock.advance(values.take(high_at))
        # A new time high clears the time low. Sensors also repeat the current one, which changes nothing.
        sets_low = ~is_high
        sets_low[high_at] = highs_us[1:] != highs_us[:-1]
        values[high_at] = 0
        lows_us = _history(self._low_us, values[sets_low])
        times_us = _history(
            int(highs_us[0]) + self._low_us, highs_us[_count(is_high)] + lows_us[_count(sets_low)]
        )
        self._low_us = int(lows_us[-1])
        return times_us.take(_count(is_time).take(at))

    def _rows(self, kinds: Integers, payloads: Integers, at: Integers) -> Integers:
        is_row = kinds == _ROW
        rows = _history(self._row, payloads.compress(is_row) & ADDRESS_MASK)
        self._row = int(rows[-1])
        return rows.take(_count(is_row).take(at))

    def _columns(self, kinds: Integers, payloads: Integers) -> tuple[Integers, Integers, Integers]:
        """Each word as a mask of events with its first x and its polarity. A vector base has no events."""
        x = (payloads & ADDRESS_MASK).astype(np.int64)
        p = (payloads >> _POLARITY_SHIFT).astype(np.int8)
        masks = np.ones_like(payloads)
        at = np.flatnonzero(kinds != _SINGLE)
        if len(at):
            kinds = kinds.take(at)
            is_base = kinds == _VECTOR_BASE
            base_at, base = at.compress(is_base), _count(is_base)
            widths = 12 * (kinds == _VECTOR_12) + 8 * (kinds == _VECTOR_8)
            advanced = widths.cumsum()
            next_x = _history(self._vector_x, x[base_at] - advanced.compress(is_base)).take(base) + advanced
            polarities = _history(self._vector_polarity, p[base_at])
            x[at], p[at] = next_x - widths, polarities.take(base)
            masks[at] = payloads.take(at) & ((1 << widths) - 1)
            self._vector_x, self._vector_polarity = int(next_x[-1]), int(polarities[-1])
        return x, p, masks


def _history(first: int, later: Integers) -> Integers:
    """Every value that a piece of state takes, to be indexed by `_count` of the words that set it."""
    return np.concatenate(([first], later), dtype=np.int64)


def _count(flags: NDArray[np.bool_]) -> Integers:
    return flags.cumsum(dtype=np.intp)
