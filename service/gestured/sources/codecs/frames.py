"""Dumps of a V4L2 camera's whole buffers. Each frame's events stop at a marker, and the rest is stale."""

from dataclasses import dataclass
from math import isqrt
from typing import BinaryIO

import numpy as np

from gestured.sources.codecs import evt2, evt3
from gestured.sources.codecs.decoder import TIME_HIGH, Integers
from gestured.sources.damage import RecordingError
from gestured.sources.formats import Format

MAX_FRAME_BYTES = 16 << 20

_CHECKED_FRAMES = 16
_LOOK_AHEAD_WORDS = 4096
_PADDING_WORDS = 4


@dataclass(frozen=True)
class Framing:
    """Where a format's words have their kind, and which word ends a frame."""

    dtype: str
    marker: int
    shift: int
    """Down to the kind. Below it lies a time word's counter."""
    slack: int
    """How far a link may take that counter back: about a millisecond, or one tick."""

    def ends(self, words: Integers) -> Integers:
        return np.flatnonzero(words == self.marker)

    def payload(self, frame: Integers) -> Integers:
        return frame[: ends[0]] if len(ends := self.ends(frame)) else frame

    def times(self, words: Integers) -> Integers:
        return words.compress(words >> self.shift == TIME_HIGH)

    def steps_back(self, before: Integers, after: Integers) -> bool:
        """Whether the first time in `after` is earlier than the last in `before`."""
        times = [*self.times(before[-_LOOK_AHEAD_WORDS:])[-1:], *self.times(after[:_LOOK_AHEAD_WORDS])[:1]]
        period = 1 << self.shift
        return len(times) == 2 and self.slack < (int(times[0]) - int(times[1])) % period < period // 2


FRAMINGS = {
    Format.EVT2: Framing("<u4", 0xE000_0019, evt2.TYPE_SHIFT, 16),
    Format.EVT21: Framing("<u8", 0xE000_0019 << 32, evt2.TYPE_SHIFT + 32, 16 << 32),
    Format.EVT3: Framing("<u2", 0xE019, evt3.PAYLOAD_BITS, 1),
}


def find_frame_bytes(file: BinaryIO, start: bytes, total_bytes: int, framing: Framing) -> int | None:
    """The size of a frame, or None if the words run on without stale ones. `file` is at their `start`."""
    word_bytes = np.dtype(framing.dtype).itemsize
    words = np.frombuffer(start, framing.dtype, len(start) // word_bytes)
    ends = framing.ends(words)[:_CHECKED_FRAMES].tolist()
    if not ends or 2 * sum(_has_tail(words, end, framing) for end in ends) < len(ends):
        return None
    data = file.read(2 * MAX_FRAME_BYTES)
    words, total = np.frombuffer(data, framing.dtype, len(data) // word_bytes), total_bytes // word_bytes
    # A dump is whole frames, unless it was cut. A buffer's first use leaves it empty after the marker.
    limit = min(isqrt(total), MAX_FRAME_BYTES)
    divisors = np.flatnonzero(total % np.arange(1, limit + 1) == 0) + 1
    after_padding = ends[0] + 1 + int((words[ends[0] + 1 :] != 0).argmax())
    for size in sorted({after_padding, *divisors.tolist(), *(total // divisors).tolist()}):
        if ends[0] + 1 < size <= MAX_FRAME_BYTES // word_bytes and _joins_up(words, size, framing):
            return int(size * word_bytes)
    raise RecordingError(
        "it is a dump of V4L2 frames with stale words after each end marker, and the frames' size is not "
        "clear; record with PSEE_VAR_V4L2_BSIZE=1 and `gestured record`"
    )


def _has_tail(words: Integers, end: int, framing: Framing) -> bool:
    after = words[end + 1 :]
    is_padded = len(after) >= _PADDING_WORDS and not after[:_PADDING_WORDS].any()
    return is_padded or framing.steps_back(words[:end], after)


def _joins_up(words: Integers, size: int, framing: Framing) -> bool:
    """Whether each of the first frames of this size has a marker, and carries on from the one before."""
    before = words[:0]
    for start in range(0, min(len(words) - size + 1, _CHECKED_FRAMES * size), size):
        payload = framing.payload(words[start : start + size])
        is_padding = len(payload) >= _PADDING_WORDS and not payload[:_PADDING_WORDS].any()
        if len(payload) == size or is_padding or framing.steps_back(before, payload):
            return False
        before = payload
    # One frame that swallows the others would pass, and lose their events.
    return len(words) >= 2 * size or not words[len(before) + 1 : size].any()
