"""Writes GenX320 events as a `.raw` file in EVT2.1 or EVT2."""

import re
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np

from gestured.events import SENSOR_SIDE, Events
from gestured.sources.codecs import evt2
from gestured.sources.codecs.decoder import TIME_HIGH, Integers
from gestured.sources.codecs.raw_header import MAX_HEADER_BYTES
from gestured.sources.damage import RecordingError
from gestured.sources.formats import Format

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
_QUARTER_PERIOD = (evt2.COUNTER_MASK + 1) // 4
_MASK_BITS = 32


class RawWriter:
    """Creates or replaces a recording. It opens with a time word of 0, so times read back unchanged."""

    def __init__(
        self, path: str | PathLike[str], format: str = "evt21", comments: dict[str, str] | None = None
    ) -> None:
        if format not in _FORMAT_FIELDS:
            raise RecordingError(
                f"cannot write the format {format!r}; choose from {', '.join(_FORMAT_FIELDS)}"
            )
        self.path = Path(path)
        self.format = Format(format)
        header = _header(self.format, comments or {})
        self._file = self.path.open("wb")
        self._file.write(header)
        self._tick = 0
        self._write_words(_time_words(np.zeros(1, np.int64)), np.zeros(1, np.int64))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._file.close()

    def write(self, events: Events) -> None:
        """Append events, in the order given."""
        if not len(events):
            return
        x, y, p, t = (events[field].astype(np.int64) for field in "xypt")
        self._check_ranges(x=(x, SENSOR_SIDE), y=(y, SENSOR_SIDE), p=(p, 2), t=(t, MAX_TIME_US))
        words = p << evt2.TYPE_SHIFT | (t & evt2.TIME_LOW_MASK) << evt2.TIME_LOW_SHIFT | y
        ticks = t >> evt2.TICK_BITS
        if self.format is Format.EVT21:
            bits = x % _MASK_BITS
            words |= (x - bits) << evt2.X_SHIFT
            joins = (words[1:] == words[:-1]) & (t[1:] == t[:-1]) & (bits[1:] > bits[:-1])
            starts = np.flatnonzero(np.concatenate(([True], ~joins)))
            words, ticks, masks = words[starts], ticks[starts], np.bitwise_or.reduceat(1 << bits, starts)
        else:
            words |= x << evt2.X_SHIFT
            masks = np.ones_like(words)
        at, new_ticks = self._tick_changes(ticks)
        self._write_words(np.insert(words, at, _time_words(new_ticks)), np.insert(masks, at, 0))

    def _tick_changes(self, ticks: Integers) -> tuple[Integers, Integers]:
        """Where time words go among the pixel words, and their values."""
        before = np.concatenate(([self._tick], ticks[:-1]))
        self._tick = int(ticks[-1])
        changed = np.flatnonzero(ticks != before)
        # Time words on both sides of every quarter of the clock's period let a reader follow it
        # through a silence of any length, and show each wrap as a sensor does.
        bridges = [
            (index, quarter * _QUARTER_PERIOD + side)
            for index in np.flatnonzero(ticks // _QUARTER_PERIOD > before // _QUARTER_PERIOD)
            for quarter in range(before[index] // _QUARTER_PERIOD + 1, ticks[index] // _QUARTER_PERIOD + 1)
            for side in (-1, 0)
        ]
        bridge_at, bridge_ticks = np.array(bridges, np.int64).reshape(-1, 2).T
        return np.concatenate((bridge_at, changed)), np.concatenate((bridge_ticks, ticks[changed]))

    def _write_words(self, words: Integers, masks: Integers) -> None:
        halves = np.column_stack((masks, words)) if self.format is Format.EVT21 else words
        self._file.write(halves.astype("<u4").tobytes())

    def _check_ranges(self, **fields: tuple[Integers, int]) -> None:
        for name, (values, limit) in fields.items():
            wrong = values[(values < 0) | (values >= limit)]
            if len(wrong):
                raise RecordingError(
                    f"{self.path}: an event has {name} = {wrong[0]}; keep it from 0 to {limit - 1}"
                )


def _time_words(ticks: Integers) -> Integers:
    return TIME_HIGH << evt2.TYPE_SHIFT | ticks & evt2.COUNTER_MASK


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
