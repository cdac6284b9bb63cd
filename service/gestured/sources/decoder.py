"""What the decoders of all formats share: the clock, bit masks, and the final event array."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from gestured.events import EVENT_DTYPE, Events
from gestured.sources.clock import Clock
from gestured.sources.damage import Damage

Integers = NDArray[Any]

ADDRESS_MASK = 0x7FF
TIME_HIGH = 8


class Decoder(ABC):
    """Turns a stream's words into events, however the stream is cut between words."""

    word_bytes: int
    counter_bits: int
    tick_bits: int
    start_us = 0
    """The first time that the stream stated."""

    def __init__(self, width: int, height: int) -> None:
        self.damage = Damage()
        self._width = width
        self._height = height
        self._clock = Clock(self.counter_bits, self.tick_bits, self.damage)

    @property
    def now_us(self) -> int:
        """The time of the last time word."""
        return self._clock.now_us

    @abstractmethod
    def decode(self, data: bytes) -> Events:
        """The events in the stream's next whole words."""

    def read(self, file: BinaryIO, chunk_bytes: int) -> Iterator[Events]:
        """The events in the rest of a file, a chunk at a time."""
        while not self.damage.trailing_bytes and (data := file.read(chunk_bytes)):
            self.damage.trailing_bytes = len(data) % self.word_bytes
            yield self.decode(data[: len(data) - self.damage.trailing_bytes])

    def _events(self, x: Integers, y: Integers, p: Integers, t: Integers) -> Events:
        if len(x) and (x.max() >= self._width or y.max() >= self._height):
            inside = np.flatnonzero((x < self._width) & (y < self._height))
            self.damage.outside_events += len(x) - len(inside)
            x, y, p, t = x[inside], y[inside], p[inside], t[inside]
        events = np.empty(len(x), EVENT_DTYPE)
        events["x"], events["y"], events["t"] = x, y, t
        events.view("<u4")[1::4] = p  # clears the padding after `p` too, so equal events have equal bytes
        return events


class ExportDecoder(Decoder):
    """For files in which each event states its whole time. That is kept, so that labels stay valid."""

    tick_bits = 0

    def _times(self, stated_us: Integers) -> Integers:
        if len(stated_us) and not self._clock.started:
            self._clock.started = True
            self._clock.now_us = self.start_us = int(stated_us[0])
        return self._clock.advance(stated_us)[1:]


def expand_masks(masks: Integers) -> tuple[Integers | slice, Integers]:
    """For every set bit, in order: which mask holds it (as an index), and its position there."""
    counts = np.bitwise_count(masks)
    if (counts == 1).all():
        return slice(None), _lowest_bit(masks)
    repeats = counts.astype(np.intp)
    owners = np.arange(len(masks)).repeat(repeats)
    positions = _lowest_bit(masks).take(owners)
    slots = repeats.cumsum() - repeats
    # Each round clears the lowest bit of every mask, and places the next of those that have one.
    while len(left := np.flatnonzero((masks := masks & (masks - 1)) != 0)):
        masks, slots = masks.take(left), slots.take(left) + 1
        positions[slots] = _lowest_bit(masks)
    return owners, positions


def _lowest_bit(masks: Integers) -> Integers:
    positions: Integers = np.bitwise_count((masks - 1) & ~masks)
    return positions
