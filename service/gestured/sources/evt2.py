"""EVT2, with an event in each 32-bit word, and EVT2.1, which adds a mask of 32 neighbours in a row."""

import numpy as np

from gestured.events import Events
from gestured.sources.decoder import ADDRESS_MASK, TIME_HIGH, Decoder, Integers, expand_masks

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

    def decode(self, data: bytes) -> Events:
        words = np.frombuffer(data, "<u4")
        pixel_at, high_us = self._pixel_words(words)
        return self._unpack(words.take(pixel_at), high_us)

    def _pixel_words(self, words: Integers) -> tuple[Integers, Integers]:
        """The index of each pixel word, and the time of the time word before it."""
        is_pixel = words < _FIRST_OTHER_WORD
        pixel_at, other_at = np.flatnonzero(is_pixel), np.flatnonzero(~is_pixel)
        others = words.take(other_at)
        is_time = others >> TYPE_SHIFT == TIME_HIGH
        pixels_before = (other_at - np.arange(len(other_at)))[is_time]
        run_ends = np.concatenate(([0], pixels_before, [len(pixel_at)]))
        runs = run_ends[1:] - run_ends[:-1]
        if not self._clock.started:
            self.damage.unplaced_words += int(runs[0])
            pixel_at, runs[0] = pixel_at[runs[0] :], 0
        return pixel_at, self._clock.advance(others[is_time] & COUNTER_MASK).repeat(runs)

    def _unpack(self, words: Integers, high_us: Integers, x_offsets: Integers | None = None) -> Events:
        x = (words >> X_SHIFT) & ADDRESS_MASK
        if x_offsets is not None:
            x += x_offsets
        high_us += (words >> TIME_LOW_SHIFT) & TIME_LOW_MASK
        return self._events(x, words & ADDRESS_MASK, words >> TYPE_SHIFT, high_us)


class Evt21Decoder(Evt2Decoder):
    word_bytes = 8

    def __init__(self, width: int, height: int, legacy_layout: bool | None) -> None:
        """With `legacy_layout` None, the time words in the first data show the layout."""
        super().__init__(width, height)
        self._legacy_layout = legacy_layout

    def decode(self, data: bytes) -> Events:
        halves = np.frombuffer(data, "<u4")
        masks, words = halves[0::2].copy(), halves[1::2].copy()
        if self._legacy_layout is None:
            as_little, as_legacy = _count_time_words(words, masks), _count_time_words(masks, words)
            self._legacy_layout = as_legacy > as_little
        if self._legacy_layout:
            masks, words = words, masks
        pixel_at, high_us = self._pixel_words(words)
        owners, x_offsets = expand_masks(masks.take(pixel_at))
        return self._unpack(words.take(pixel_at[owners]), high_us[owners], x_offsets)


def _count_time_words(words: Integers, masks: Integers) -> int:
    return int(np.count_nonzero((words >> TYPE_SHIFT == TIME_HIGH) & (masks == 0)))
