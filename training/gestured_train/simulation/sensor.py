"""ESIM's event generation from frames, with the faults of a real sensor and its link."""

import numpy as np

from gestured.events import EVENT_DTYPE, SENSOR_SIDE, Events
from gestured_train.simulation.geometry import Array, Rng, log_uniform
from gestured_train.simulation.performer import FRAME_S, FRAME_US
from gestured_train.simulation.render import Window, f32, kernel
from gestured_train.simulation.settings import SensorRanges

_PIXELS = SENSOR_SIDE * SENSOR_SIDE
_MAX_BURST = 12


class Sensor:
    """Call `expose` for each frame in turn, and `read_out` for the events so far."""

    def __init__(self, rng: Rng, ranges: SensorRanges, lux: float) -> None:
        self._rng = rng
        threshold = log_uniform(rng, *ranges.contrast_threshold)
        mismatch = np.exp(rng.uniform(0.03, 0.2) * rng.standard_normal((2, SENSOR_SIDE, SENSOR_SIDE), f32))
        imbalance = np.exp(rng.normal(0, 0.12) * np.array([-1, 1]))[:, None, None]
        self._thresholds = (threshold * mismatch * imbalance).astype(f32)
        self._state = np.zeros((3, SENSOR_SIDE, SENSOR_SIDE), f32)
        self._grain = rng.standard_normal(2 * _PIXELS, f32)
        dimness = (30 / lux) ** 0.7 * log_uniform(rng, 0.4, 2.5)
        self._traits = np.array(
            [
                rng.uniform(0, 0.22),  # The lens's blur.
                0.001 + 0.002 * dimness,  # Dark current.
                0.035 * dimness,  # The radiance at which a pixel takes one frame to respond.
                threshold * rng.uniform(0, 0.13),  # Photoreceptor noise.
                log_uniform(rng, *ranges.refractory_us) / FRAME_US,
            ],
            f32,
        )
        low, high = ranges.noise_hz_per_pixel
        self._noise_hz = max(log_uniform(rng, low, high), min(dimness * rng.random(), high))
        self._noise_on_share = rng.uniform(0.2, 0.8)
        self._hot_pixels = rng.integers(0, SENSOR_SIDE, (rng.integers(0, ranges.max_hot_pixels + 1), 2))
        self._hot_hz = np.exp(rng.uniform(np.log(10), np.log(1500), len(self._hot_pixels)))
        self._flicker = threshold * log_uniform(rng, 0.05, 0.6) * (rng.random() < ranges.flicker_chance)
        self._lost_share = rng.uniform(0.05, 0.6) * (rng.random() < ranges.lossy_link_chance)
        self._packet_us = int(log_uniform(rng, 1000, 10_000))
        self._events = np.zeros(_PIXELS * 3 * _MAX_BURST, EVENT_DTYPE)
        self._count = 0
        self._window: Window = (0, 0, 0, 0)

    def expose(self, frame: int, image: Array, window: Window) -> None:
        """Add the events between the last frame and this one. Pixels new to the window only settle."""
        # Frames are too far apart for 100 Hz, so flicker swings as fast as they allow.
        gain = f32(np.exp(self._flicker * (-1) ** frame))
        grain = self._grain[self._rng.integers(_PIXELS) :]
        self._count = _expose(
            *(image, gain, grain, self._traits, self._thresholds, self._state, window, self._window),
            *((frame - 1) * FRAME_US, self._events, self._count),
        )
        self._window = window

    def read_out(self, start_us: int, end_us: int) -> Events:
        """The window's events in this span, with noise added and lost packets removed, in time order."""
        rng, (left, top, right, bottom) = self._rng, self._window
        seconds = (end_us - start_us) / FRAME_US * FRAME_S
        x, y = self._hot_pixels.T
        inside = (x >= left) & (x < right) & (y >= top) & (y < bottom)
        hot = np.repeat(self._hot_pixels, rng.poisson(self._hot_hz * seconds) * inside, axis=0)
        count = rng.poisson(self._noise_hz * seconds * (right - left) * (bottom - top))
        noise = np.zeros(count + len(hot), EVENT_DTYPE)
        noise["x"] = np.concatenate([rng.integers(left, right, count), hot[:, 0]])
        noise["y"] = np.concatenate([rng.integers(top, bottom, count), hot[:, 1]])
        noise["p"] = rng.random(len(noise)) < self._noise_on_share
        noise["t"] = rng.integers(start_us, end_us, len(noise))
        delivered = rng.random((end_us - start_us) // self._packet_us + 1) >= self._lost_share
        events: Events = _deliver(
            self._events[: self._count], noise, start_us, end_us, self._packet_us, delivered
        )
        self._count = 0
        return events


@kernel
def _expose(
    image: Array,
    gain: f32,
    grain: Array,
    traits: Array,
    thresholds: Array,
    state: Array,
    window: Window,
    last_window: Window,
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

        now = f32(start_us // FRAME_US)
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


@kernel
def _deliver(
    signal: Events, noise: Events, start_us: int, end_us: int, packet_us: int, delivered: Array
) -> Events:
    """Merge the events of the delivered packets by a counting sort on time."""
    places = np.zeros(end_us - start_us + 1, np.int32)
    for source in (signal, noise):
        for i in range(len(source)):
            offset = np.uint32(source[i].t - start_us)
            places[offset + 1] += delivered[offset // np.uint32(packet_us)]
    for i in range(1, len(places)):
        places[i] += places[i - 1]
    merged = np.zeros(places[-1], signal.dtype)
    for source in (signal, noise):
        for i in range(len(source)):
            offset = np.uint32(source[i].t - start_us)
            if delivered[offset // np.uint32(packet_us)]:
                merged[places[offset]] = source[i]
                places[offset] += 1
    return merged
