"""Tells EVT2, EVT2.1 and EVT3 apart by their words, since any bytes decode to something in each."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gestured.sources.codecs import evt2, evt3
from gestured.sources.codecs.decoder import ADDRESS_MASK, TIME_HIGH, Integers
from gestured.sources.formats import Format

_LARGEST_SENSOR = (1280, 720)
_MAX_FAULTY_SHARE = 0.15
_EVT2_FAULTY_KINDS = [2, 3, 4, 5, 6, 7, 11, 12, 13]
_EVT3_FAULTY_KINDS = [1, 11, 12, 13]


@dataclass(frozen=True)
class Sample:
    """Some bytes, read in one format."""

    x: Integers
    y: Integers
    counters: Integers
    """Of the time-high words."""
    faulty_words: int = 0
    """Of a kind that the format lacks."""
    faulty_times: int = 0

    def outside_share(self, width: int, height: int) -> float:
        """Roughly, of its events."""
        shares = (
            np.mean(values >= side) for values, side in ((self.x, width), (self.y, height)) if len(values)
        )
        return float(max(shares, default=0))

    def is_sound(self, size: tuple[int, int]) -> bool:
        width, height = map(max, size, _LARGEST_SENSOR, strict=True)
        words = len(self.x) + len(self.counters) + self.faulty_words
        steps_back = np.count_nonzero(np.diff(self.counters.astype(np.int64)) < -1)
        return bool(
            len(self.counters)
            and self.faulty_words <= _MAX_FAULTY_SHARE * words
            and self.faulty_times <= _MAX_FAULTY_SHARE * len(self.counters)
            and steps_back <= 2 + _MAX_FAULTY_SHARE * len(self.counters)
            and self.outside_share(width, height) <= _MAX_FAULTY_SHARE
        )


def guess_format(data: bytes, size: tuple[int, int], expected: Format | None = None) -> Format | None:
    """The format of these words, if any. Where they fit several, `expected` is preferred."""
    if expected is Format.EVT3 and sample(data, expected).is_sound(size):
        return expected
    # EVT2.1 comes first, because its masks can pass for the pixel words of EVT2.
    words = sample(data, Format.EVT21)
    if words.is_sound(size) and (expected is Format.EVT21 or len(words.x) + len(words.counters) > 1):
        return Format.EVT21
    return next(
        (format for format in (Format.EVT2, Format.EVT3) if sample(data, format).is_sound(size)), None
    )


def is_legacy(data: bytes) -> bool:
    """Whether EVT2.1 words have their halves swapped. A time word's mask is empty."""
    lower, upper = _words(data, "<u4", 2).reshape(-1, 2).T
    as_little, as_legacy = (
        np.count_nonzero((words >> evt2.TYPE_SHIFT == TIME_HIGH) & (masks == 0))
        for words, masks in ((upper, lower), (lower, upper))
    )
    return bool(as_legacy > as_little)


def sample(data: bytes, format: Format) -> Sample:
    """Words of 0 are left out, since they may be padding."""
    if format is Format.EVT3:
        words = _words(data, "<u2")
        kinds, values = np.divmod(words[words != 0], evt3.PAYLOAD_MASK + 1)
        x, y = (
            values[_among(kinds, each)] & ADDRESS_MASK
            for each in ([evt3.SINGLE, evt3.VECTOR_BASE], [evt3.ROW])
        )
        return Sample(x, y, values[kinds == TIME_HIGH], int(_among(kinds, _EVT3_FAULTY_KINDS).sum()))
    masks: Any = None
    if format is Format.EVT21:
        masks, words = _words(data, "<u4", 2).reshape(-1, 2).T[:: -1 if is_legacy(data) else 1]
    else:
        words = _words(data, "<u4")
    kinds = words >> evt2.TYPE_SHIFT
    is_time, pixels = kinds == TIME_HIGH, words[(kinds < 2) & (words != 0)]
    return Sample(
        pixels >> evt2.X_SHIFT & ADDRESS_MASK,
        pixels & ADDRESS_MASK,
        words[is_time] & evt2.COUNTER_MASK,
        int(_among(kinds, _EVT2_FAULTY_KINDS).sum()),
        0 if masks is None else int(np.count_nonzero(masks[is_time])),
    )


def _words(data: bytes, kind: str, together: int = 1) -> Integers:
    return np.frombuffer(data, kind, len(data) // (np.dtype(kind).itemsize * together) * together)


def _among(kinds: Integers, wanted: list[int]) -> Integers:
    return np.isin(np.arange(16), wanted).take(kinds)
