"""EVT3: 16-bit words, most of which set state for the pixel words that follow.

`_one_word` defines the format. `_plain_words` gives the same events, sixteen words at a time, where
they hold no vector and no new time high.
"""

from gestured.events import Events
from gestured.kernels import State, inlined, int64, kernel
from gestured.lanes import LANES, Lanes, count, latest, load
from gestured.sources.codecs.clock import advance
from gestured.sources.codecs.decoder import ADDRESS_MASK, TIME_HIGH, Integers, has_room, put_lanes, put_mask

ROW, SINGLE, VECTOR_BASE, VECTOR_12, VECTOR_8, TIME_LOW = 0, 2, 3, 4, 5, 6
PAYLOAD_BITS = 12
PAYLOAD_MASK = (1 << PAYLOAD_BITS) - 1

_POLARITY_SHIFT = 11


@kernel
def decode_evt3(words: Integers, state: State, events: Events) -> int:
    at = 0
    while at < len(words) and has_room(state, events):
        stop = min(at + LANES, len(words))
        if stop - at < LANES or not _plain_words(state, events, load(words, at)):
            for index in range(at, stop):
                _one_word(state, events, int64(words[index]))
        at = stop
    return at


@inlined
def _one_word(state: State, events: Events, word: int) -> None:
    kind, value = word >> PAYLOAD_BITS, word & PAYLOAD_MASK
    if kind == TIME_HIGH:
        # A new time high clears the time low. Sensors also repeat the current one, which changes nothing.
        if value != state.counter:
            state.low_us = 0
        advance(state, value, PAYLOAD_BITS, PAYLOAD_BITS)
    elif not state.started:
        state.unplaced_words += kind == SINGLE or VECTOR_12 <= kind <= VECTOR_8
    elif kind == ROW:
        state.has_row, state.row = 1, value & ADDRESS_MASK
    elif kind == SINGLE:
        _pixels(state, events, state.has_row, value & ADDRESS_MASK, value >> _POLARITY_SHIFT, 1)
    elif kind == TIME_LOW:
        state.low_us = value
    elif kind == VECTOR_BASE:
        state.has_base, state.base_x, state.base_polarity = 1, value & ADDRESS_MASK, value >> _POLARITY_SHIFT
    elif VECTOR_12 <= kind <= VECTOR_8:
        width = 12 if kind == VECTOR_12 else 8
        mask = value & ((1 << width) - 1)
        _pixels(state, events, state.has_row & state.has_base, state.base_x, state.base_polarity, mask)
        state.base_x += width


@inlined
def _pixels(state: State, events: Events, placed: int, x: int, p: int, mask: int) -> None:
    if placed:
        put_mask(state, events, x, state.row, p, state.now_us + state.low_us, mask)
    elif mask:
        state.unplaced_words += 1


@inlined
def _plain_words(state: State, events: Events, words: Lanes) -> bool:
    """False, and nothing is done, unless the words are plain and the stream has a time and a row."""
    kinds, values = words >> PAYLOAD_BITS, words & PAYLOAD_MASK
    is_vector = (kinds >= VECTOR_BASE) & (kinds < TIME_LOW)
    if not state.has_row or count(is_vector | (kinds == TIME_HIGH) & (values != state.counter)):
        return False
    addresses = values & ADDRESS_MASK
    y, row = latest(kinds == ROW, addresses, state.row)
    lows_us, low_us = latest(kinds == TIME_LOW, values, state.low_us)
    if not put_lanes(
        state, events, kinds == SINGLE, addresses, y, values >> _POLARITY_SHIFT, state.now_us, lows_us
    ):
        return False
    state.row, state.low_us = row, low_us
    return True
