"""DAT, with an event in each pair of 32-bit words: its time, then its place and polarity."""

import numpy as np

from gestured.columns import Columns
from gestured.sources.codecs.decoder import ExportDecoder

_SIDE_BITS = 14
_SIDE_MASK = (1 << _SIDE_BITS) - 1


class DatDecoder(ExportDecoder):
    word_bytes = 8
    counter_bits = 32

    def decode(self, data: bytes) -> Columns:
        t, words = np.frombuffer(data, "<u4").reshape(-1, 2).T
        x, y, p = words & _SIDE_MASK, (words >> _SIDE_BITS) & _SIDE_MASK, words >> 2 * _SIDE_BITS
        return self._on_sensor(x, y, p > 0, self._times(t))
