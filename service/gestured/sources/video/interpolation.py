"""The pictures between two frames, by optical flow."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from gestured.kernels import kernel
from gestured.sources.video.event_model import Floats, f32

Picture = NDArray[Any]

MIN_SIDE = 32
"""OpenCV finds no flow in a narrower picture, so that one only fades into the next."""

CUT_LEVELS, CUT_SHARE, CUT_CORRELATION = 8, 0.4, 0.6
"""At a cut, more than this share of the picture changes by this many grey levels, and even when
aligned the two frames correlate less than this. A change of light leaves them correlated."""


class Interpolator:
    """For grey pictures of one shape."""

    def __init__(self, height: int, width: int) -> None:
        self._grid = np.dstack(np.meshgrid(np.arange(width, dtype=f32), np.arange(height, dtype=f32)))
        # Patches as small as a fingertip, and little smoothing, so that a finger can leave its hand behind.
        self._flow = flow = cv2.DISOpticalFlow.create(cv2.DISOpticalFlow_PRESET_FAST)
        flow.setFinestScale(1)
        flow.setPatchSize(4)
        flow.setPatchStride(2)
        flow.setGradientDescentIterations(12)
        flow.setUseMeanNormalization(False)
        flow.setVariationalRefinementIterations(2)
        flow.setVariationalRefinementAlpha(10)

    def between(self, before: Picture, after: Picture) -> Motion:
        if min(before.shape) < MIN_SIDE:
            return Motion(before, after, np.zeros_like(self._grid), self._grid)
        # A change of light or of exposure would otherwise be explained as movement.
        gain = float(np.median((before[::8, ::8] + 1.0) / (after[::8, ::8] + 1.0)))
        flow = self._flow.calc(before, cv2.convertScaleAbs(after, alpha=gain), None)  # type: ignore[call-overload]
        return Motion(before, after, flow, self._grid)


class Motion:
    """How one frame becomes the next. `flow` gives each pixel of the first its way to the second."""

    def __init__(self, before: Picture, after: Picture, flow: Picture, grid: Picture) -> None:
        self._before, self._after = before.astype(f32), after.astype(f32)
        self._flow, self._grid = flow, grid
        arrived = self._warp(self._after, flow, 1)
        self._mismatch: Picture = cv2.blur(cv2.absdiff(self._before, arrived), (5, 5))
        changed = np.count_nonzero(cv2.absdiff(before, after) > CUT_LEVELS) / before.size
        # Fine flow can bend any picture into any other, so only its broad drift is followed here.
        self.is_cut = bool(changed > CUT_SHARE) and _unrelated(
            self._before, self._warp(self._after, cv2.blur(flow, (61, 61)), 1)
        )

    def at(self, share: float) -> Picture:
        """The grey levels after this share of the way, as floats."""
        flow: Picture = cv2.blur(_carry(self._flow, self._mismatch, f32(share)), (3, 3))
        early, late = self._warp(self._before, flow, -share), self._warp(self._after, flow, 1 - share)
        return cv2.addWeighted(early, 1 - share, late, share, 0)

    def _warp(self, picture: Picture, flow: Picture, times: float) -> Picture:
        places = cv2.scaleAdd(flow, times, self._grid)
        # Linear sampling would blur the pictures between frames, and lose a part of their events.
        return cv2.remap(picture, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def _unrelated(one: Picture, other: Picture) -> bool:
    """A blank picture is related to any: the light may have been switched on."""
    if min(one.std(), other.std()) < 1:
        return False
    return bool(np.corrcoef(one.ravel(), other.ravel())[0, 1] < CUT_CORRELATION)


@kernel
def _carry(flow: Floats, mismatch: Floats, share: np.float32) -> Floats:
    """Move each pixel's flow along itself. Where several arrive, the one that matches best is in front."""
    height, width = mismatch.shape
    carried, best = flow.copy(), np.full((height, width), f32(1e9))
    for y in range(height):
        for x in range(width):
            dx, dy = flow[y, x, 0], flow[y, x, 1]
            column, row = int(f32(x) + f32(0.5) + share * dx), int(f32(y) + f32(0.5) + share * dy)
            if 0 <= column < width and 0 <= row < height and mismatch[y, x] < best[row, column]:
                best[row, column] = mismatch[y, x]
                carried[row, column, 0], carried[row, column, 1] = dx, dy
    return carried
