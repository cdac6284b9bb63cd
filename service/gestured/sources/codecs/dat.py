"""DAT, with an event in each 64-bit word: its time in the lower half, then its place and polarity."""

from gestured.events import Events
from gestured.kernels import State, int64, kernel
from gestured.sources.codecs.decoder import Integers, has_room, put_stated

_TIME_BITS, _SIDE_BITS = 32, 14
_TIME_MASK, _SIDE_MASK = (1 << _TIME_BITS) - 1, (1 << _SIDE_BITS) - 1


@kernel
def decode_dat(words: Integers, state: State, events: Events) -> int:
    at = 0
    while at < len(words) and has_room(state, events):
        word = int64(words[at])
        place = word >> _TIME_BITS & _TIME_MASK
        x, y, p = place & _SIDE_MASK, place >> _SIDE_BITS & _SIDE_MASK, place >> 2 * _SIDE_BITS
        put_stated(state, events, x, y, p, word & _TIME_MASK, _TIME_BITS)
        at += 1
    return at
