"""The pictures between two frames, by optical flow."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Picture = NDArray[Any]


class Interpolator:
    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOpticalFlow_PRESET_FAST)
        self._flow.setFinestScale(1)

    def between(self, before: Picture, after: Picture) -> "Motion":
        return Motion(
            before, after, self._flow.calc(before, after, None), self._flow.calc(after, before, None)
        )


class Motion:
    def __init__(self, before, after, forward, backward) -> None:
        self._a, self._b, self._f, self._g = (
            before.astype(np.float32),
            after.astype(np.float32),
            forward,
            backward,
        )
        self._grid = np.dstack(np.indices(before.shape, np.float32)[::-1])
        self.is_cut = False

    def at(self, t: float) -> Picture:
        to_a = -(1 - t) * t * self._f + t * t * self._g
        to_b = (1 - t) ** 2 * self._f - t * (1 - t) * self._g
        a = cv2.remap(self._a, self._grid + to_a, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        b = cv2.remap(self._b, self._grid + to_b, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return (1 - t) * a + t * b
