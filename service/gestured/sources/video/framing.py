"""Brings a video's colour frames onto the sensor's 320x320 pixels, in grey."""

import cv2
import numpy as np

from gestured.events import SENSOR_SIDE
from gestured.sources.placement import Placement
from gestured.sources.video.interpolation import Picture


class Framing:
    """For frames that are shown `width` by `height`, whatever their count of pixels.

    `shown` marks the sensor's pixels that see the picture, and `window` is the box around them.
    """

    def __init__(self, width: float, height: float, placement: Placement) -> None:
        scale = placement.scale(width, height)
        # Even sides put the picture's pixels exactly on the sensor's, so that it is resampled only once.
        self._size = (2 * max(round(width * scale / 2), 1), 2 * max(round(height * scale / 2), 1))
        x, y, shown = placement.origins(*self._size, scale=1)
        self.shown = shown.astype(bool)
        left, top, columns, rows = cv2.boundingRect(shown.astype(np.uint8))
        self.window = (left, top, left + columns, top + rows)
        self._origins = np.dstack((x, y))[top : top + rows, left : left + columns].astype(np.float32)
        self._upright = (
            placement.rotation_degrees == 0 and not placement.flip and max(self._size) <= SENSOR_SIDE
        )

    def picture(self, frame: Picture) -> Picture:
        """What the window shows of a BGR frame."""
        grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
        # Averaging over an area is several times faster by halves than by any other factor.
        while grey.shape[1] >= 3 * self._size[0] and grey.shape[0] >= 3 * self._size[1]:
            grey = cv2.resize(grey, (grey.shape[1] // 2, grey.shape[0] // 2), interpolation=cv2.INTER_AREA)
        shrinks = grey.shape[1] >= self._size[0]
        grey = cv2.resize(grey, self._size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)
        if self._upright:
            return grey
        return cv2.remap(grey, self._origins, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
