"""EVT3: 16-bit words, most of which set state for the pixel words that follow."""

import numpy as np
from numpy.typing import NDArray

from gestured.columns import Columns
from gestured.sources.codecs.decoder import ADDRESS_MASK, TIME_HIGH, Decoder, Integers, narrowed
from gestured.sources.codecs.masks import counting, expand, run_lengths

_ROW, _SINGLE, _VECTOR_BASE, _VECTOR_12, _VECTOR_8, _TIME_LOW = 0, 2, 3, 4, 5, 6
_PAYLOAD_BITS = 12
_PAYLOAD_MASK = (1 << _PAYLOAD_BITS) - 1
_POLARITY_SHIFT = 11
_UNSET = -1
_BEYOND_ANY_SENSOR = 4096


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

    def decode(self, data: bytes) -> Columns:
        words = np.frombuffer(data, "<u2")
        if not self._clock.started:
            words = self._from_first_time_word(words)
        is_row = words < ((_ROW + 1) << _PAYLOAD_BITS)
        is_column = words - (_SINGLE << _PAYLOAD_BITS) < ((_TIME_LOW - _SINGLE) << _PAYLOAD_BITS)
        column_at = np.flatnonzero(is_column)
        first_row = 0 if self._row != _UNSET else int(np.append(is_row, True).argmax())
        x, p, owners = self._columns(words.take(column_at), rowless=int(column_at.searchsorted(first_row)))
        event_at = column_at.take(owners)
        # Every word is a row, a column or one that may set the time, so two counts give the third.
        rows_before = _count(is_row).take(event_at)
        times_before = event_at
        times_before -= rows_before
        times_before -= owners
        times_us, origin_us = narrowed(self._times(words.compress(~(is_row | is_column))))
        rows = _history(self._row, words.compress(is_row) & ADDRESS_MASK)
        self._row = int(rows[-1])
        y, t = rows.view(np.uint32).take(rows_before), times_us.take(times_before)
        return self._on_sensor(x, y, p, t, origin_us)

    def _from_first_time_word(self, words: Integers) -> Integers:
        kinds = words >> _PAYLOAD_BITS
        time_at = np.flatnonzero(kinds == TIME_HIGH)
        first = time_at[0] if len(time_at) else len(words)
        self.damage.unplaced_words += int(np.isin(kinds[:first], (_SINGLE, _VECTOR_12, _VECTOR_8)).sum())
        return words[first:]

    def _times(self, words: Integers) -> Integers:
        """The time before these words, then the time after each."""
        kinds, values = words >> _PAYLOAD_BITS, words & _PAYLOAD_MASK
        high_at = np.flatnonzero(kinds == TIME_HIGH)
        highs_us = self._clock.advance(values.take(high_at))
        # A new time high clears the time low. Sensors also repeat the current one, which changes nothing.
        sets_low = kinds == _TIME_LOW
        sets_low[high_at] = highs_us[1:] != highs_us[:-1]
        values[high_at] = 0
        lows_us = _history(self._low_us, values[sets_low])
        times_us = highs_us.repeat(run_lengths(high_at + 1, len(words) + 1))
        times_us += lows_us if sets_low.all() else lows_us.take(np.append(0, _count(sets_low)))
        self._low_us = int(lows_us[-1])
        return times_us

    def _columns(self, words: Integers, rowless: int) -> tuple[Integers, Integers, Integers]:
        """Each event's x, polarity and word. The first `rowless` words came before any row."""
        is_odd = words >= _VECTOR_BASE << _PAYLOAD_BITS
        is_odd[:rowless] = True
        at = np.flatnonzero(is_odd)
        if not len(at):
            return *_single_events(words), counting(len(words))
        first_x, polarities, masks = self._vectors(words.take(at))
        unplaced = (at < rowless) | (polarities == _UNSET)
        self.damage.unplaced_words += int(np.count_nonzero(masks[unplaced]))
        masks[unplaced] = 0
        owners, _, slots, bits = expand(len(words), at, masks)
        x, p = _single_events(words.take(owners))
        counts = np.bitwise_count(masks)
        x[slots], p[slots] = first_x.repeat(counts) + bits, polarities.repeat(counts)
        return x, p, owners

    def _vectors(self, words: Integers) -> tuple[Integers, Integers, Integers]:
        """Each word's first x, polarity and mask of events. A vector base has no events."""
        kinds, (x, p) = words >> _PAYLOAD_BITS, _single_events(words)
        is_base, is_single = kinds == _VECTOR_BASE, kinds == _SINGLE
        bases_before = _count(is_base)
        widths = 12 * (kinds == _VECTOR_12) + 8 * (kinds == _VECTOR_8)
        advanced = widths.cumsum()
        next_x = _history(self._vector_x, (x - advanced)[is_base]).take(bases_before) + advanced
        polarities = _history(self._vector_polarity, p[is_base])
        np.minimum(next_x, _BEYOND_ANY_SENSOR, out=next_x)
        self._vector_x, self._vector_polarity = int(next_x[-1]), int(polarities[-1])
        masks = ((words & ((1 << widths) - 1)) | is_single).astype(np.uint16)
        return next_x - widths, np.where(is_single, p, polarities.take(bases_before)), masks


def _single_events(words: Integers) -> tuple[Integers, Integers]:
    """The x and polarity that these words state."""
    return words & ADDRESS_MASK, (words >> _POLARITY_SHIFT) & 1


def _history(first: int, later: Integers) -> Integers:
    """Every value that a piece of state takes, to be indexed by `_count` of the words that set it."""
    return np.concatenate(([first], later), dtype=np.int32)


def _count(flags: NDArray[np.bool_]) -> Integers:
    return flags.cumsum(dtype=np.intp)
