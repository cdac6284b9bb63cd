"""A sensor drawn at random, with the faults of a real one and its link."""

import numpy as np

from gestured.events import EVENT_DTYPE, SENSOR_SIDE, Events
from gestured.kernels import kernel
from gestured.sources.video.event_model import FRAME_US, PixelArray, PixelTraits, Window, f32
from gestured_train.simulation.geometry import Array, Rng, log_uniform
from gestured_train.simulation.settings import SensorRanges

_PIXELS = SENSOR_SIDE * SENSOR_SIDE


class Sensor:
    """Call `expose` for each frame in turn, and `read_out` for the events so far."""

    def __init__(self, rng: Rng, ranges: SensorRanges, lux: float) -> None:
        self._rng = rng
        threshold = log_uniform(rng, *ranges.contrast_threshold)
        mismatch = np.exp(rng.uniform(0.03, 0.2) * rng.standard_normal((2, SENSOR_SIDE, SENSOR_SIDE), f32))
        imbalance = np.exp(rng.normal(0, 0.12) * np.array([-1, 1]))[:, None, None]
        self._grain = rng.standard_normal(2 * _PIXELS, f32)
        dimness = (30 / lux) ** 0.7 * log_uniform(rng, 0.4, 2.5)
        traits = PixelTraits(
            lens_blur=rng.uniform(0, 0.22),
            dark_radiance=0.001 + 0.002 * dimness,
            slow_radiance=0.035 * dimness,
            photoreceptor_noise=threshold * rng.uniform(0, 0.13),
            refractory_frames=log_uniform(rng, *ranges.refractory_us) / FRAME_US,
        )
        self._pixels = PixelArray((threshold * mismatch * imbalance).astype(f32), traits)
        low, high = ranges.noise_hz_per_pixel
        self._noise_hz = max(log_uniform(rng, low, high), min(dimness * rng.random(), high))
        self._noise_on_share = rng.uniform(0.2, 0.8)
        self._hot_pixels = rng.integers(0, SENSOR_SIDE, (rng.integers(0, ranges.max_hot_pixels + 1), 2))
        self._hot_hz = np.exp(rng.uniform(np.log(10), np.log(1500), len(self._hot_pixels)))
        self._flicker = threshold * log_uniform(rng, 0.05, 0.6) * (rng.random() < ranges.flicker_chance)
        self._lost_share = rng.uniform(0.05, 0.6) * (rng.random() < ranges.lossy_link_chance)
        self._packet_us = int(log_uniform(rng, 1000, 10_000))

    def expose(self, frame: int, image: Array, window: Window) -> None:
        """Add the events between the last frame and this one. Pixels new to the window only settle."""
        # Frames are too far apart for 100 Hz, so flicker swings as fast as they allow.
        gain = np.exp(self._flicker * (-1) ** frame)
        grain = self._grain[self._rng.integers(_PIXELS) :]
        self._pixels.expose(frame, image, window, grain, gain)

    def read_out(self, start_us: int, end_us: int) -> Events:
        """The window's events in this span, with noise added and lost packets removed, in time order."""
        rng, (left, top, right, bottom) = self._rng, self._pixels.window
        seconds = (end_us - start_us) / 1e6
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
        return _deliver(self._pixels.take_events(), noise, start_us, end_us, self._packet_us, delivered)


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
