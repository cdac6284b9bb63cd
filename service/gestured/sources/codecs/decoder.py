"""What the decoders of all formats share: their state, and the check that events lie on the sensor."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, BinaryIO, Protocol

import numpy as np
from numpy.typing import NDArray

from gestured.events import EVENT_DTYPE, Events
from gestured.kernels import State, inlined, new_state
from gestured.lanes import LANES, Flags, Lanes, count, lowest_bit, store_rows
from gestured.sources.codecs.clock import CLOCK_FIELDS, JUMP_US, advance
from gestured.sources.damage import Damage
from gestured.sources.formats import Export, Format

Integers = NDArray[Any]

Kernel = Callable[[Integers, State, Events], int]
"""Decodes words until they end or the events have less than `ROOM` left, and gives how many it used."""

ADDRESS_MASK = 0x7FF
TIME_HIGH = 8
ROOM = 32 * LANES
"""The most events that one turn of a decoder's loop can make."""

_MAX_EVENTS = 1 << 16
_COUNTS = ("unplaced_words", "outside_events", "backward_jumps")
_EVT3_FIELDS = ("low_us", "has_row", "row", "has_base", "base_x", "base_polarity")
_FIELDS = (*_COUNTS, "width", "height", "filled", "start_us", "origin_us", *CLOCK_FIELDS, *_EVT3_FIELDS)
_START, _NOW, _LOW = map(_FIELDS.index, ("start_us", "now_us", "low_us"))
_UNPADDED = np.dtype([("x", "<u2"), ("y", "<u2"), ("p", "<i4"), ("t", "<i8")])
"""Writing `p` this wide clears the padding after it, so equal events have equal bytes."""

# glibc hands freed memory back, to fault it in again for the next chunk, until it has freed one block
# that is larger than a chunk's arrays together. This one is never touched.
np.empty(4 << 20, np.uint8)


class Decoder:
    """Turns a stream's words into events, however the stream is cut between words."""

    def __init__(self, width: int, height: int, origin_us: int = 0) -> None:
        """`origin_us` is added to the times of an export."""
        self.state = new_state(*_FIELDS)
        self.state["width"], self.state["height"], self.state["origin_us"] = width, height, origin_us

        self.damage = Damage()
        self.start_us = self.now_us = 0
        """The first and the last time that the stream has stated."""
        self._counts = (0,) * len(_COUNTS)

    def decode(self, kernel: Kernel, chunks: Iterable[Integers]) -> Iterator[Events]:
        """Each array is new, and may be empty."""
        state = self.state
        for words in chunks:
            capacity = min(len(words), _MAX_EVENTS) + ROOM
            while len(words):
                events, state["filled"] = np.empty(capacity, _UNPADDED), 0
                words = words[kernel(words, state, events) :]
                events.resize(state["filled"], refcheck=False)
                self._take_stock()
                yield events.view(EVENT_DTYPE)

    def _take_stock(self) -> None:
        """Bring the attributes up to date with `state`."""
        values = self.state.item()
        self.start_us, self.now_us = values[_START], values[_NOW] + values[_LOW]
        if (counts := values[: len(_COUNTS)]) != self._counts:
            self._counts = counts
            vars(self.damage).update(zip(_COUNTS, counts, strict=True))


class Reader(Protocol):
    """Knows how one file is laid out."""

    @property
    def format(self) -> Format | Export: ...

    def read(self, file: BinaryIO, decoder: Decoder, chunk_bytes: int) -> Iterator[Events]:
        """The events in a file that stands at the end of its header."""


@inlined
def has_room(state: State, events: Events) -> bool:
    return bool(state.filled + ROOM <= len(events))


@inlined
def put(state: State, events: Events, x: int, y: int, p: int, t_us: int) -> None:
    if 0 <= x < state.width and 0 <= y < state.height:
        event = events[np.uint64(state.filled)]
        event.x, event.y, event.p, event.t = x, y, p, t_us
        state.filled += 1
    else:
        state.outside_events += 1


@inlined
def put_mask(state: State, events: Events, x: int, y: int, p: int, t_us: int, mask: int) -> None:
    """An event at `x + n` for each set bit `n`, of at most 32."""
    while mask:
        put(state, events, x + lowest_bit(mask), y, p, t_us)
        mask &= mask - 1


@inlined
def put_lanes(
    state: State, events: Events, wanted: Flags, x: Lanes, y: Lanes, p: Lanes, from_us: int, after_us: Lanes
) -> bool:
    """As `put`, for each wanted lane. Its time is `from_us + after_us`, less than `JUMP_US` later.

    False, and nothing is done, if one is off the sensor or the upper halves of their times may differ.
    """
    is_outside = wanted & ((x >= state.width) | (y >= state.height))
    if count(is_outside) or from_us >> 32 != from_us + JUMP_US >> 32:
        return False
    filled = state.filled
    store_rows(events, filled, wanted, x | y << 16, p, after_us + from_us, from_us >> 32)
    state.filled = filled + count(wanted)
    return True


@inlined
def put_stated(state: State, events: Events, x: int, y: int, p: int, t_us: int, time_bits: int) -> None:
    """For exports, in which each event states its whole time. That is kept, so that labels stay valid."""
    if not state.started:
        state.now_us = state.start_us = state.origin_us + t_us
    advance(state, t_us, time_bits, 0)
    put(state, events, x, y, 1 if p > 0 else 0, state.now_us)
