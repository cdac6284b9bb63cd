"""Writes GenX320 events as a `.raw` file in EVT2.1 or EVT2."""

import re
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np

from gestured.events import EVENT_DTYPE, SENSOR_SIDE, Events, EventsError, as_events
from gestured.kernels import inlined, int64, kernel
from gestured.sources.codecs.clock import JUMP_US
from gestured.sources.codecs.decoder import TIME_HIGH, Integers
from gestured.sources.codecs.evt2 import (
    COUNTER_MASK,
    TICK_BITS,
    TIME_LOW_MASK,
    TIME_LOW_SHIFT,
    TYPE_SHIFT,
    X_SHIFT,
)
from gestured.sources.codecs.raw_header import MAX_HEADER_BYTES
from gestured.sources.damage import RecordingError
from gestured.sources.formats import TEXT_SUFFIXES, Format
from gestured.sources.video import is_video

MAX_TIME_US = 1 << 44
"""About 200 days."""

_SIZE = f"height={SENSOR_SIDE};width={SENSOR_SIDE}"
_FORMAT_FIELDS = {
    Format.EVT2: {"evt": "2.0", "format": f"EVT2;{_SIZE}"},
    Format.EVT21: {"endianness": "little", "format": f"EVT21;endianness=little;{_SIZE}"},
}
_SENSOR_FIELDS = {
    "camera_integrator_name": "Prophesee",
    "geometry": f"{SENSOR_SIDE}x{SENSOR_SIDE}",
    "plugin_integrator_name": "Prophesee",
    "plugin_name": "hal_plugin_prophesee",
    "sensor_generation": "320.1",
}
_RESERVED_KEYS = {"end", "endianness", "evt", "format", "geometry", "height", "width"}
_OTHER_SUFFIXES = {
    *TEXT_SUFFIXES,
    *(".dat", ".npy", ".npz", ".h5", ".hdf5", ".aedat", ".aedat4", ".es", ".bag", ".mat", ".parquet"),
    *(".json", ".toml", ".bias", ".xlsx", ".png", ".gif", ".jpg", ".zip", ".gz", ".xz", ".zst"),
}
_QUARTER_BITS = TYPE_SHIFT - 2
_MASK_BITS = 32


class RawEncoder:
    """Turns events into the bytes of a recording. `name` is for error messages."""

    def __init__(self, format: str = "evt21", comments: dict[str, str] | None = None, name: str = "") -> None:
        if format not in _FORMAT_FIELDS:
            raise RecordingError(
                f"cannot write the format {format!r}; choose from {', '.join(_FORMAT_FIELDS)}"
            )
        self.format = Format(format)
        self._prefix = f"{name}: " if name else ""
        self._word = np.dtype("<u8" if self.format is Format.EVT21 else "<u4")
        self._last_us = 0
        first_time = np.array(TIME_HIGH << 8 * self._word.itemsize - 4, self._word)
        self.header = _header(self.format, comments or {}) + first_time.tobytes()
        """It ends with a time word of 0, so times read back unchanged."""

    def encode(self, events: Events) -> bytes:
        """The next events, in the order given. If one is refused, none is taken."""
        try:
            events = as_events(events)
        except EventsError as error:
            raise RecordingError(f"{self._prefix}{error}") from None
        # An event takes at most a time word and two bridges, beyond the bridges of a rise to the limit.
        words = np.empty(4 * len(events) + 2 * (MAX_TIME_US >> TICK_BITS + _QUARTER_BITS), self._word)
        taken, length = _encode(events, self._last_us >> TICK_BITS, words)
        if taken < len(events):
            before_us = int(events["t"][taken - 1]) if taken else self._last_us
            raise RecordingError(self._prefix + _fault(events.item(taken), before_us))
        if taken:
            self._last_us = int(events["t"][-1])
        return words[:length].tobytes()

    def encode_time(self, t_us: int) -> bytes:
        """Time words that say that the sensor's time has come to `t_us`, if it had not yet."""
        if t_us <= self._last_us:
            return b""
        return self.encode(np.array([(0, 0, 0, t_us)], EVENT_DTYPE))[: -self._word.itemsize]


class RawWriter:
    """Creates or replaces a recording."""

    def __init__(
        self, path: str | PathLike[str], format: str = "evt21", comments: dict[str, str] | None = None
    ) -> None:
        self.path = Path(path)
        check_raw_name(self.path)
        self._encoder = RawEncoder(format, comments, str(self.path))
        self.format = self._encoder.format
        self._file = self.path.open("wb")
        self._file.write(self._encoder.header)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._file.close()

    def write(self, events: Events) -> None:
        """Append events, in the order given."""
        self._file.write(self._encoder.encode(events))

    def advance(self, t_us: int) -> None:
        """Let time pass without events, so that a still ending is part of the recording."""
        self._file.write(self._encoder.encode_time(t_us))


def check_raw_name(path: Path) -> None:
    """Refuse a name under which a `.raw` recording would be taken for something else."""
    if path.suffix.lower() in _OTHER_SUFFIXES or is_video(path):
        raise RecordingError(
            f"{path}: only the .raw format can be written, not {path.suffix}; "
            f"name it {path.with_suffix('.raw').name}"
        )


@kernel
def _encode(events: Events, tick: int, words: Integers) -> tuple[int, int]:
    """How many events were taken before one that does not fit, and how many words they made."""
    has_masks, length, last_word, last_bit = words.itemsize == 8, 0, -1, 0
    shift = _MASK_BITS * has_masks
    for index in range(len(events)):
        event = events[index]
        x, y, p, t_us = int64(event.x), int64(event.y), int64(event.p), event.t
        fits = x < SENSOR_SIDE and y < SENSOR_SIDE and 0 <= p <= 1 and 0 <= t_us < MAX_TIME_US
        if not fits or (tick - (t_us >> TICK_BITS)) << TICK_BITS > JUMP_US:
            return index, length
        if t_us >> TICK_BITS != tick:
            length = _time_words(words, length, tick, t_us >> TICK_BITS, shift)
            tick, last_word = t_us >> TICK_BITS, -1
        bit = x % _MASK_BITS * has_masks
        word = p << TYPE_SHIFT | (t_us & TIME_LOW_MASK) << TIME_LOW_SHIFT | (x - bit) << X_SHIFT | y
        if word == last_word and bit > last_bit:
            words[length - 1] |= np.uint32(1 << bit)
        else:
            length = _append(words, length, word << shift | has_masks << bit)
        last_word, last_bit = word, bit
    return len(events), length


@inlined
def _time_words(words: Integers, length: int, before: int, tick: int, shift: int) -> int:
    # Time words on both sides of every quarter of the clock's period, the bridges, let a reader follow
    # it through a silence of any length, and show each wrap as a sensor does.
    for quarter in range((before >> _QUARTER_BITS) + 1, (tick >> _QUARTER_BITS) + 1):
        for bridge in range((quarter << _QUARTER_BITS) - 1, (quarter << _QUARTER_BITS) + 1):
            length = _append(words, length, (TIME_HIGH << TYPE_SHIFT | bridge & COUNTER_MASK) << shift)
    return _append(words, length, (TIME_HIGH << TYPE_SHIFT | tick & COUNTER_MASK) << shift)


@inlined
def _append(words: Integers, length: int, word: int) -> int:
    if length >= len(words):
        raise IndexError("no room for another word")
    words[np.uint64(length)] = word
    return length + 1


def _fault(event: tuple[int, ...], before_us: int) -> str:
    for name, value, limit in zip("xypt", event, (SENSOR_SIDE, SENSOR_SIDE, 2, MAX_TIME_US), strict=True):
        if not 0 <= value < limit:
            return f"an event has {name} = {value}; keep it from 0 to {limit - 1}"
    return (
        f"time steps back from {before_us} to {event[3]} us, and a recording can hold a step back of "
        f"less than {JUMP_US // 1000} ms; sort the events by time, or begin another file"
    )


def _header(format: Format, comments: dict[str, str]) -> bytes:
    for key, value in comments.items():
        if key.lower() in _RESERVED_KEYS or not re.fullmatch(r"\w+", key) or not value.isprintable():
            raise RecordingError(
                f"cannot write the header line {key!r}: use one line of text, under a one-word key "
                f"other than {', '.join(sorted(_RESERVED_KEYS))}"
            )
    fields = _SENSOR_FIELDS | _FORMAT_FIELDS[format] | comments
    header = "".join(f"% {key} {value}\n" for key, value in sorted(fields.items())).encode() + b"% end\n"
    if len(header) > MAX_HEADER_BYTES:
        raise RecordingError(f"the header is over the limit of {MAX_HEADER_BYTES // 1024} KiB; shorten it")
    return header
