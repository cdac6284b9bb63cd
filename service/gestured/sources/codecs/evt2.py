"""EVT2, with an event in each 32-bit word, and EVT2.1, which adds a mask of 32 neighbours in a row.

`_one_word` defines the formats. `_plain_words` gives the same events, sixteen words at a time, where
nothing in them is unusual.
"""

from gestured.events import Events
from gestured.kernels import State, inlined, int64, kernel
from gestured.lanes import LANES, Flags, Lanes, count, latest, load, lowest_bit
from gestured.sources.codecs.clock import JUMP_US, advance
from gestured.sources.codecs.decoder import ADDRESS_MASK, TIME_HIGH, Integers, has_room, put_lanes, put_mask

TYPE_SHIFT = 28
TIME_LOW_SHIFT = 22
X_SHIFT = 11
TICK_BITS = 6
TIME_LOW_MASK = (1 << TICK_BITS) - 1
COUNTER_MASK = (1 << TYPE_SHIFT) - 1

_REACH = (JUMP_US >> TICK_BITS) // 2 - 1
"""Time words within this many ticks of the clock cannot be a jump apart from each other."""


@kernel
def decode_evt2(words: Integers, state: State, events: Events) -> int:
    at = 0
    while at < len(words) and has_room(state, events):
        stop, group = min(at + LANES, len(words)), load(words, at)
        if stop - at < LANES or not _plain_words(state, events, group, group >> TYPE_SHIFT < 2, 0):
            for index in range(at, stop):
                _one_word(state, events, int64(words[index]), 1)
        at = stop
    return at


@kernel
def decode_evt21(words: Integers, state: State, events: Events) -> int:
    at = 0
    while at < len(words) and has_room(state, events):
        stop, (masks, group) = min(at + LANES, len(words)), load(words, at)
        is_event = (group >> TYPE_SHIFT < 2) & (masks != 0)
        is_plain = stop - at == LANES and not count(is_event & (masks & (masks - 1) != 0))
        if not (is_plain and _plain_words(state, events, group, is_event, lowest_bit(masks))):
            for index in range(at, stop):
                word = int64(words[index])
                _one_word(state, events, word >> 32 & 0xFFFF_FFFF, word & 0xFFFF_FFFF)
        at = stop
    return at


def from_legacy(words: Integers) -> Integers:
    """EVT2.1 words in the layout that has their halves swapped."""
    return words << 32 | words >> 32


@inlined
def _one_word(state: State, events: Events, word: int, mask: int) -> None:
    kind = word >> TYPE_SHIFT
    if kind < 2 and state.started:
        t_us = state.now_us + (word >> TIME_LOW_SHIFT & TIME_LOW_MASK)
        put_mask(state, events, word >> X_SHIFT & ADDRESS_MASK, word & ADDRESS_MASK, kind, t_us, mask)
    elif kind < 2:
        state.unplaced_words += 1
    elif kind == TIME_HIGH:
        advance(state, word & COUNTER_MASK, TYPE_SHIFT, TICK_BITS)


@inlined
def _plain_words(state: State, events: Events, words: Lanes, is_event: Flags, x_offsets: Lanes) -> bool:
    """False, and nothing is done, if the clock has not started or may jump, or `put_lanes` declines."""
    kinds, earliest = words >> TYPE_SHIFT, state.counter - _REACH
    x, y = (words >> X_SHIFT & ADDRESS_MASK) + x_offsets, words & ADDRESS_MASK
    lows_us = words >> TIME_LOW_SHIFT & TIME_LOW_MASK
    if not state.started:
        return False
    if count(is_event) == LANES:
        # Flags that the compiler can see are all set spare it the closing of gaps.
        return put_lanes(state, events, x >= 0, x, y, kinds, state.now_us, lows_us)
    counters, counter = latest(kinds == TIME_HIGH, words & COUNTER_MASK, state.counter)
    from_us, ticks = state.now_us - (_REACH << TICK_BITS), (counters - earliest) & COUNTER_MASK
    after_us = ticks << TICK_BITS | lows_us
    if count(ticks > 2 * _REACH) or not put_lanes(state, events, is_event, x, y, kinds, from_us, after_us):
        return False
    state.counter, state.now_us = counter, from_us + ((counter - earliest & COUNTER_MASK) << TICK_BITS)
    return True
