"""Removes stray, masked and hot pixels' events, and turns the image upright."""

import numpy as np
from numpy.typing import NDArray

from gestured.events import SENSOR_SIDE, Events
from gestured.sources.camera_settings import CameraSettings

SURVEY_US = 1_000_000
HOT_RATE_HZ = 60
HOT_CONTRAST = 8
"""A hot pixel fires this many times as often as all but two of its neighbours. Edges and lamps do not."""

MAX_HOT_PIXELS = 512
MIN_STRIDE, MAX_SAMPLES = 5, 2048

_PIXELS = SENSOR_SIDE * SENSOR_SIDE
_NEIGHBOURS = np.array([dy * SENSOR_SIDE + dx for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dx or dy])

Indices = NDArray[np.intp]


class HotPixels:
    """Counts a sample of the events, and once a second names the pixels that fire often and alone."""

    def __init__(self) -> None:
        self.found: Indices = np.empty(0, np.intp)
        self._counts = np.zeros(_PIXELS, np.int32)
        self._since_us: int | None = None
        self._reads = 0

    def survey(self, pixels: Indices, first_us: int, last_us: int) -> bool:
        """Count these events. True if `found` has been decided afresh."""
        if self._since_us is None:
            self._since_us = first_us
        stride = max(MIN_STRIDE, len(pixels) // MAX_SAMPLES)
        self._reads += 1
        np.add.at(self._counts, pixels[self._reads % stride :: stride], np.int32(stride))
        if (elapsed_us := last_us - self._since_us) < SURVEY_US:
            return False
        self._decide(least=HOT_RATE_HZ * elapsed_us // 1_000_000)
        self._counts.fill(0)
        self._since_us = None
        return True

    def _decide(self, least: int) -> None:
        counts = self._counts
        busy = np.flatnonzero(counts >= least)
        around = np.sort(counts.take(busy[:, None] + _NEIGHBOURS, mode="wrap"))[:, -3]
        # One that is known stays hot while it fires, even as a hand lights its neighbours up.
        still = self.found[counts[self.found] >= least // 2]
        hot = np.union1d(busy[counts[busy] >= HOT_CONTRAST * around], still)
        self.found = hot[np.argsort(counts[hot])[-MAX_HOT_PIXELS:]]


class PixelFilter:
    def __init__(self, settings: CameraSettings) -> None:
        self.hot = HotPixels() if settings.ignore_hot_pixels else None
        self._rotation, self._flip = settings.rotation, settings.flip
        # The sensor's own mask is absent or fails on some kits.
        self._masked = np.array([y * SENSOR_SIDE + x for x, y in settings.masked_pixels], np.intp)
        self._wanted: NDArray[np.bool_] | None = None
        self._ignore(self._masked)

    def __call__(self, events: Events) -> Events:
        """Takes events that are not empty, and may change them in place."""
        if max(events["x"].max(), events["y"].max()) >= SENSOR_SIDE:
            events = _select(events, (events["x"] < SENSOR_SIDE) & (events["y"] < SENSOR_SIDE))
        if len(events) and (self.hot or self._wanted is not None):
            pixels = events["y"].astype(np.intp)
            pixels *= SENSOR_SIDE
            pixels += events["x"]
            if self.hot and self.hot.survey(pixels, int(events["t"][0]), int(events["t"][-1])):
                self._ignore(np.concatenate((self._masked, self.hot.found)))
            if self._wanted is not None:
                events = _select(events, self._wanted.take(pixels))
        self._orient(events)
        return events

    def _ignore(self, pixels: Indices) -> None:
        self._wanted = None
        if len(pixels):
            self._wanted = np.ones(_PIXELS, np.bool_)
            self._wanted[pixels] = False

    def _orient(self, events: Events) -> None:
        """Rotate clockwise, then mirror left and right."""
        x, y = events["x"], events["y"]
        if self._rotation in (90, 270):
            x[:], y[:] = y.copy(), x.copy()
        if (self._rotation in (90, 180)) != self._flip:
            np.subtract(SENSOR_SIDE - 1, x, out=x)
        if self._rotation in (180, 270):
            np.subtract(SENSOR_SIDE - 1, y, out=y)


def _select(events: Events, wanted: NDArray[np.bool_]) -> Events:
    """Indexing would copy a structured array field by field."""
    return events.view("V16").compress(wanted).view(events.dtype)
