"""How a sensor's pixels turn frames of light into events, after ESIM. The simulator and video share it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gestured.events import EVENT_DTYPE, SENSOR_SIDE, Events
from gestured.kernels import kernel

f32 = np.float32
Floats = NDArray[np.float32]
Window = tuple[int, int, int, int]
"""A part of the sensor: left, top, right and bottom."""

FRAME_US = 8000
"""The time between two frames. Within it, each pixel's log brightness is taken to change evenly."""

_MAX_BURST = 12
_MAX_WAITING_EVENTS = SENSOR_SIDE**2 * 3 * _MAX_BURST
_EPOCH_FRAMES = 4096
"""Refractory times are float32 counts of frames, which start again this often to keep their precision."""


class PixelTraits(NamedTuple):
    """Radiances are linear, with white at about 1."""

    lens_blur: float
    """The share of a pixel's light that goes to each neighbour."""
    dark_radiance: float
    """Added before the logarithm, as dark current is."""
    slow_radiance: float
    """The radiance at which a pixel takes one frame to respond."""
    photoreceptor_noise: float
    refractory_frames: float


class PixelArray:
    """Call `expose` for each frame in turn, and `take_events` every few frames.

    `thresholds` holds the step in log brightness that fires each pixel, first darker and then brighter.
    """

    def __init__(self, thresholds: Floats, traits: PixelTraits) -> None:
        self._thresholds, self._traits = thresholds, np.array(traits, f32)
        self._state = np.zeros((3, SENSOR_SIDE, SENSOR_SIDE), f32)
        self._events = np.zeros(_MAX_WAITING_EVENTS, EVENT_DTYPE)
        self._count = self._epoch = 0
        self.window: Window = (0, 0, 0, 0)

    def expose(self, frame: int, image: Floats, window: Window, grain: Floats, gain: float = 1.0) -> None:
        """Add the events between the last frame and this one. Pixels new to the window only settle.

        `image` is the whole sensor's radiance, and `grain` a standard normal number for each pixel.
        """
        if frame - self._epoch >= _EPOCH_FRAMES:
            self._state[2] -= frame - self._epoch
            self._epoch = frame
        self._count = _expose(
            image,
            f32(gain),
            grain,
            self._traits,
            self._thresholds,
            self._state,
            window,
            self.window,
            f32(frame - 1 - self._epoch),
            (frame - 1) * FRAME_US,
            self._events,
            self._count,
        )
        self.window = window

    def forget(self) -> None:
        """Let every pixel settle on the next frame, without events."""
        self.window = (0, 0, 0, 0)

    def take_events(self) -> Events:
        """The events since the last call, in no order within a frame. They hold until the next `expose`."""
        events, self._count = self._events[: self._count], 0
        return events


@kernel
def _expose(
    image: Floats,
    gain: f32,
    grain: Floats,
    traits: Floats,
    thresholds: Floats,
    state: Floats,
    window: Window,
    last_window: Window,
    now: f32,
    start_us: int,
    events: Events,
    count: int,
) -> int:
    left, top, right, bottom = window
    blur, dark, sluggish, noise, refractory = traits[0], traits[1], traits[2], traits[3], traits[4]
    width, one = right - left, f32(1)
    column, light, level = np.empty(width + 2, f32), np.empty(width, f32), np.empty(width, f32)
    mantissa, before = np.empty(width, f32), np.empty(width, f32)
    fires = np.zeros(width + 8 - width % 8, np.uint8)
    bits, mantissa_bits, any_fires = light.view(np.int32), mantissa.view(np.int32), fires.view(np.uint64)
    for y in range(top, bottom):
        above, here = image[max(y - 1, top), left:right], image[y, left:right]
        below = image[min(y + 1, bottom - 1), left:right]
        for i in range(width):
            column[i + 1] = here[i] + blur * (above[i] + below[i] - here[i] - here[i])
        column[0], column[width + 1] = column[1], column[width]
        for i in range(width):
            middle = column[i + 1]
            light[i] = gain * (middle + blur * (column[i] + column[i + 2] - middle - middle)) + dark
        # The logarithm, from the float's exponent and a cubic in its mantissa, so that it vectorises.
        for i in range(width):
            mantissa_bits[i] = (bits[i] & 0x7FFFFF) | 0x3F800000
        for i in range(width):
            m = mantissa[i] - one
            level[i] = f32(0.693147) * f32(np.int32(bits[i] >> 23) - np.int32(127))
            level[i] += m * (f32(0.986455) + m * (f32(-0.408409) + m * f32(0.115101)))

        voltage, reference, ready = state[0, y, left:right], state[1, y, left:right], state[2, y, left:right]
        off, on = thresholds[0, y, left:right], thresholds[1, y, left:right]
        speckle = grain[y * SENSOR_SIDE + left : y * SENSOR_SIDE + right]
        known = last_window[1] <= y < last_window[3]
        if not known or left < last_window[0] or right > last_window[2]:
            for i in range(width):
                if not (known and last_window[0] <= left + i < last_window[2]):
                    voltage[i], ready[i] = level[i], 0
                    reference[i] = level[i] + min(on[i], off[i]) * min(
                        max(speckle[i] * f32(0.35), f32(-0.7)), f32(0.7)
                    )
        for i in range(width):
            before[i] = voltage[i]
            voltage[i] += (level[i] + noise * speckle[i] - voltage[i]) * light[i] / (light[i] + sluggish)
        for i in range(width):
            change = voltage[i] - reference[i]
            fires[i] = (change >= on[i]) | (-change >= off[i])

        for group in range(len(any_fires)):
            if any_fires[group] == 0:
                continue
            for i in range(8 * group, 8 * group + 8):
                if not fires[i]:
                    continue
                brighter = voltage[i] > reference[i]
                step, rise = on[i] if brighter else -off[i], voltage[i] - before[i]
                for _ in range(min(int((voltage[i] - reference[i]) / step), _MAX_BURST)):
                    reference[i] += step
                    share = min(max((reference[i] - before[i]) / (rise + f32(1e-9)), f32(0)), f32(0.9999))
                    if now + share >= ready[i] and count < len(events):
                        ready[i] = now + share + refractory
                        event = events[count]
                        event.x, event.y, event.p, event.t = (
                            left + i,
                            y,
                            brighter,
                            start_us + int(share * FRAME_US),
                        )
                        count += 1
    return count
