"""Turns a video's frames into the events that a typical simulated sensor would make of them."""

from collections.abc import Iterator

import cv2
import numpy as np

from gestured.events import SENSOR_SIDE, Events
from gestured.sources.video.event_model import FRAME_US, PixelArray, PixelTraits
from gestured.sources.video.framing import Framing
from gestured.sources.video.interpolation import Interpolator, Picture

# The middle of the simulator's ranges. There is no noise, since a video brings its own.
CONTRAST_THRESHOLD = 0.215
THRESHOLD_MISMATCH = 0.115
TRAITS = PixelTraits(
    lens_blur=0.11,
    # Six times the simulator's. With it an event takes 6 of 255 grey levels even in a shadow,
    # which is more than compression changes them by.
    dark_radiance=0.01,
    slow_radiance=0.011,
    photoreceptor_noise=0.0,
    refractory_frames=450 / FRAME_US,
)

MAX_MOVE_US = 248_000
"""Over a longer gap between frames, the picture stands still and then moves for this long."""

MAX_REPEAT_US = 75_000
REPEAT_SHARE = 0.15
"""A frame that changes by less than this share of the change before it, so soon after it, is a repeat."""

_BLIND = 1e6
_SHADES = 16
_SRGB = np.arange(256 * _SHADES) / (255 * _SHADES)
_RADIANCE = np.where(_SRGB <= 0.04045, _SRGB / 12.92, ((_SRGB + 0.055) / 1.055) ** 2.4).astype(np.float32)


class Converter:
    """The same frames always give the same events. No event that is still to come lies before `now_us`."""

    def __init__(self, framing: Framing) -> None:
        rng = np.random.default_rng(0)
        mismatch = np.exp(THRESHOLD_MISMATCH * rng.standard_normal((2, SENSOR_SIDE, SENSOR_SIDE)))
        thresholds = np.where(framing.shown, CONTRAST_THRESHOLD * mismatch, _BLIND).astype(np.float32)
        self._pixels = PixelArray(thresholds, TRAITS)
        self._grain = rng.standard_normal(SENSOR_SIDE**2, np.float32)
        self._radiance = np.zeros((SENSOR_SIDE, SENSOR_SIDE), np.float32)
        left, top, right, bottom = framing.window
        self._framing, self._interpolator = framing, Interpolator(bottom - top, right - left)
        self._last: Picture | None = None
        self._last_us, self._last_change = 0, 0.0

    @property
    def now_us(self) -> int:
        return self._last_us - self._last_us % FRAME_US

    def events(self, frame: Picture, t_us: int) -> Iterator[Events]:
        """The events up to a BGR frame, in time order. Its time must be later than the last one's."""
        picture = self._framing.picture(frame)
        if self._last is None:
            self._settle(picture, t_us)
        else:
            change = _largest_change(self._last, picture)
            if change < REPEAT_SHARE * self._last_change and t_us - self._last_us <= MAX_REPEAT_US:
                return
            self._last_change = change
            yield from self._move(self._last, picture, max(self._last_us, t_us - MAX_MOVE_US), t_us)
        self._last, self._last_us = picture, t_us

    def _move(self, before: Picture, after: Picture, start_us: int, end_us: int) -> Iterator[Events]:
        motion = self._interpolator.between(before, after)
        if motion.is_cut:
            self._last_change = 0.0
            self._settle(after, end_us)
            return
        made = []
        for frame in range(start_us // FRAME_US + 1, end_us // FRAME_US + 1):
            self._expose(frame, motion.at((frame * FRAME_US - start_us) / (end_us - start_us)))
            if len(events := self._pixels.take_events()):
                order = (events["t"] % FRAME_US).astype(np.uint16).argsort(kind="stable")
                made.append(events.view("V16").take(order))
        if made:
            yield np.concatenate(made).view(events.dtype)

    def _settle(self, picture: Picture, t_us: int) -> None:
        self._pixels.forget()
        self._expose(t_us // FRAME_US, picture.astype(np.float32))
        self._pixels.take_events()

    def _expose(self, frame: int, grey: Picture) -> None:
        left, top, right, bottom = window = self._framing.window
        self._radiance[top:bottom, left:right] = _RADIANCE.take((grey * _SHADES).astype(np.intp), mode="clip")
        self._pixels.expose(frame, self._radiance, window, self._grain)


def _largest_change(before: Picture, after: Picture) -> float:
    """In grey levels, over any patch the size of a fingertip."""
    return float(cv2.blur(cv2.absdiff(before, after), (8, 8)).max())
