"""EVT2, with an event in each 32-bit word, and EVT2.1, which adds a mask of 32 neighbours in a row."""

import numpy as np

from gestured.columns import Columns
from gestured.sources.codecs.decoder import ADDRESS_MASK, TIME_HIGH, Decoder, Integers, narrowed
from gestured.sources.codecs.masks import counting, expand, run_lengths

TYPE_SHIFT = 28
TIME_LOW_SHIFT = 22
X_SHIFT = 11
TICK_BITS = 6
TIME_LOW_MASK = (1 << TICK_BITS) - 1
COUNTER_MASK = (1 << TYPE_SHIFT) - 1

_FIRST_OTHER_WORD = 2 << TYPE_SHIFT


class Evt2Decoder(Decoder):
    word_bytes = 4
    counter_bits = TYPE_SHIFT
    tick_bits = TICK_BITS

    def decode(self, data: bytes) -> Columns:
        words = np.frombuffer(data, "<u4")
        if not self._clock.started:
            words = words[self._skip_to_first_time(words) :]
        is_pixel = words < _FIRST_OTHER_WORD
        other_at = np.flatnonzero(~is_pixel)
        return self._unpack(words[is_pixel], words.take(other_at), other_at - counting(len(other_at)))

    def _skip_to_first_time(self, words: Integers) -> int:
        """How many words come before the first time word. Their events have no time."""
        is_time = words >> TYPE_SHIFT == TIME_HIGH
        first = int(is_time.argmax()) if is_time.any() else len(words)
        self.damage.unplaced_words += int(np.count_nonzero(words[:first] < _FIRST_OTHER_WORD))
        return first

    def _unpack(
        self, pixels: Integers, others: Integers, events_before: Integers, x_offsets: Integers | None = None
    ) -> Columns:
        """`pixels` has a word for each event, and is used up. The time words are among the `others`."""
        is_time = others >> TYPE_SHIFT == TIME_HIGH
        runs = run_lengths(events_before[is_time], len(pixels))
        x = pixels >> X_SHIFT
        x &= ADDRESS_MASK
        if x_offsets is not None:
            x += x_offsets
        highs_us, origin_us = narrowed(self._clock.advance(others[is_time] & COUNTER_MASK))
        y, p, t = pixels & ADDRESS_MASK, pixels >> TYPE_SHIFT, highs_us.repeat(runs)
        pixels >>= TIME_LOW_SHIFT
        pixels &= TIME_LOW_MASK
        t += pixels.view(np.int32)
        return self._on_sensor(x, y, p, t, origin_us)


class Evt21Decoder(Evt2Decoder):
    word_bytes = 8

    def __init__(self, width: int, height: int, legacy_layout: bool | None) -> None:
        """With `legacy_layout` None, the time words in the first data show the layout."""
        super().__init__(width, height)
        self._legacy_layout = legacy_layout

    def decode(self, data: bytes) -> Columns:
        masks, words = _halves(data)
        if self._legacy_layout is None:
            as_little, as_legacy = _count_time_words(words, masks), _count_time_words(masks, words)
            self._legacy_layout = as_legacy > as_little
        if self._legacy_layout:
            masks, words = words, masks
        if not self._clock.started:
            skipped = self._skip_to_first_time(words)
            masks, words = masks[skipped:], words[skipped:]
        below = masks - 1
        # Only where a mask has exactly one bit does flipping it and all below give more than `below`.
        is_plain = (masks ^ below) > below
        is_plain &= words < _FIRST_OTHER_WORD
        odd_at = np.flatnonzero(~is_plain)
        odd, x_offsets = words.take(odd_at), np.bitwise_count(below)
        if not (is_pixel := odd < _FIRST_OTHER_WORD).any():
            return self._unpack(words[is_plain], odd, odd_at - counting(len(odd_at)), x_offsets[is_plain])
        expansion = expand(len(words), odd_at, masks.take(odd_at) * is_pixel)
        x_offsets = x_offsets.take(expansion.owners)
        x_offsets[expansion.slots] = expansion.bits
        return self._unpack(words.take(expansion.owners), odd, expansion.events_before, x_offsets)


def _halves(data: bytes) -> tuple[Integers, Integers]:
    """Each word's lower and upper 32 bits. A narrowing cast is twice as fast as a strided copy."""
    whole = np.frombuffer(data, "<u8")
    upper = np.empty(len(whole), np.uint32)
    upper[:-1], upper[-1:] = whole.view("<u4")[1:-1].view("<u8"), whole[-1:] >> 32
    return whole.astype(np.uint32), upper


def _count_time_words(words: Integers, masks: Integers) -> int:
    return int(np.count_nonzero((words >> TYPE_SHIFT == TIME_HIGH) & (masks == 0)))
