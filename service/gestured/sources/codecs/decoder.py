"""What the decoders of all formats share: the clock, and the check that events lie on the sensor."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from gestured.columns import Columns
from gestured.sources.codecs.clock import Clock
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
    def decode(self, data: bytes) -> Columns:
        """The events in the stream's next whole words."""

    def read(self, file: BinaryIO, chunk_bytes: int) -> Iterator[Columns]:
        """The events in the rest of a file, a chunk at a time."""
        while not self.damage.trailing_bytes and (data := file.read(chunk_bytes)):
            self.damage.trailing_bytes = len(data) % self.word_bytes
            yield self.decode(data[: len(data) - self.damage.trailing_bytes])

    def _on_sensor(self, x: Integers, y: Integers, p: Integers, t: Integers, origin_us: int = 0) -> Columns:
        if len(x) and (x.max() >= self._width or y.max() >= self._height):
            inside = np.flatnonzero((x < self._width) & (y < self._height))
            self.damage.outside_events += len(x) - len(inside)
            x, y, p, t = x[inside], y[inside], p[inside], t[inside]
        x, y, p = (field.astype(np.uint32, copy=False) for field in (x, y, p))
        return Columns(x, y, p, t, origin_us, max(self._width, self._height))


class ExportDecoder(Decoder):
    """For files in which each event states its whole time. That is kept, so that labels stay valid."""

    tick_bits = 0

    def _times(self, stated_us: Integers) -> Integers:
        if len(stated_us) and not self._clock.started:
            self._clock.started = True
            self._clock.now_us = self.start_us = int(stated_us[0])
        return self._clock.advance(stated_us)[1:]


def narrowed(times_us: Integers) -> tuple[Integers, int]:
    """Times as offsets from an origin, in 32 bits unless the clock has jumped too far for that."""
    origin_us = int(times_us.min())
    offsets = times_us - origin_us
    return (offsets.astype(np.int32) if offsets.max() < 1 << 30 else offsets), origin_us
