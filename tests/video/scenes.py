"""Grey frames whose events are known."""

import cv2
import numpy as np

from gestured.events import EVENT_DTYPE
from gestured.sources.placement import Placement
from gestured.sources.video.converter import Converter
from gestured.sources.video.framing import Framing


def disc(x, y=100, size=(320, 320), radius=20):
    rows, columns = np.indices(size[::-1])
    inside = np.clip(radius - np.hypot(columns - x, rows - y), 0, 1)
    return (60 + 140 * inside).astype(np.uint8)


def texture(seed):
    coarse = np.random.default_rng(seed).integers(20, 235, (20, 20), np.uint8)
    return cv2.resize(coarse, (320, 320), interpolation=cv2.INTER_CUBIC)


def joined(chunks):
    return np.concatenate([np.empty(0, EVENT_DTYPE), *chunks])


def converted(frames, times_us=None):
    converter = Converter(Framing(*frames[0].shape[::-1], Placement()))
    timed = zip(frames, times_us or range(0, 40_000 * len(frames), 40_000), strict=True)
    return joined(each for frame, t_us in timed for each in converter.events(np.dstack([frame] * 3), t_us))
