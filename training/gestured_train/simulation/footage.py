"""The frames that reach the sensor: key frames that are drawn, and blends of them in between.

Where nothing moves by a pixel, a blend is as good as a drawing and far cheaper. Footage that stands for
converted video has its key frames at a video's rate however fast things move, so quick fingers smear.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gestured.events import SENSOR_SIDE
from gestured.kernels import kernel
from gestured.sources.video.event_model import Window, f32
from gestured_train.simulation.geometry import Array, Rng, log_uniform, pick, wander
from gestured_train.simulation.performer import FRAME_S
from gestured_train.simulation.raster import WHOLE_SENSOR
from gestured_train.simulation.render import Renderer

_BLENDED_PX = 0.7
_MOST_BLENDED = 6


@dataclass(frozen=True)
class Footage:
    keys: list[int]
    gains: Array
    """The exposure at each frame."""
    white: float = np.inf
    """The radiance at which the picture burns out."""
    black: float = 0.0
    """A radiance that is added everywhere, so that shadows lose their detail."""
    picture: Window = WHOLE_SENSOR
    """The part of the sensor that the picture fills. The rest never changes."""

    def frames(self, renderer: Renderer, windows: Sequence[Window]) -> Iterator[Array]:
        """An image for each of `windows`, valid inside it and until the next."""
        earlier, later, image = np.zeros((3, SENSOR_SIDE, SENSOR_SIDE), f32)
        levels = f32(self.black), f32(min(self.white, 1e6))
        for before, key, after in zip(
            [0, *self.keys], self.keys, [*self.keys[1:], self.keys[-1]], strict=False
        ):
            if not (served := windows[before : after + 1]):
                return
            lefts, tops, rights, bottoms = zip(*served, strict=True)
            earlier, later = later, earlier
            renderer.draw(key, (min(lefts), min(tops), max(rights), max(bottoms)), later)
            for frame in range(before + (key > 0), min(key + 1, len(windows))):
                share, gain = (frame - before) / (key - before) if key else 1, self.gains[frame]
                weights = f32((1 - share) * gain), f32(share * gain)
                _blend(earlier, later, weights, levels, windows[frame], self.picture, image)
                yield image


def direct_footage(speeds_px: Array) -> Footage:
    """`speeds_px` says how far the quickest thing moves from each frame to the next."""
    keys, moved = [0], 0.0
    for frame, speed in enumerate(speeds_px.tolist()):
        if frame > keys[-1] and (moved + speed > _BLENDED_PX or frame - keys[-1] >= _MOST_BLENDED):
            keys.append(frame)
            moved = 0.0
        moved += speed
    return Footage([*keys, len(speeds_px)], np.ones(len(speeds_px) + 1))


def video_footage(rng: Rng, renderer: Renderer, frames: int, subject: Array, palm_px: float) -> Footage:
    """A video, perhaps too bright, or shrunk to a part of the sensor that holds the pixels `subject`."""
    keys = [*range(0, frames - 1, pick(rng, {2: 1, 3: 1.5, 4: 2})), frames - 1]
    drift, hunting = wander(rng, np.arange(frames) * FRAME_S, 0.1, 1.2, 2).T
    exposure = drift * log_uniform(rng, 0.003, 0.06) + np.tanh(12 * hunting) * log_uniform(rng, 0.002, 0.08)
    white = renderer.draw(0)[::4, ::4].max() * rng.uniform(0.55, 1) if rng.random() < 0.3 else np.inf
    picture = WHOLE_SENSOR
    if rng.random() < 0.45:
        margins = rng.uniform(0.9, 3, (2, 2)) * palm_px
        corners = np.concatenate([subject.min(axis=0) - margins[0], subject.max(axis=0) + margins[1]])
        left, top, right, bottom = np.clip(corners, 0, SENSOR_SIDE).astype(int).tolist()
        picture = left, top, right, bottom
    return Footage(keys, np.exp(exposure), float(white), log_uniform(rng, 0.001, 0.025), picture)


@kernel
def _blend(
    earlier: Array,
    later: Array,
    weights: tuple[f32, f32],
    levels: tuple[f32, f32],
    window: Window,
    picture: Window,
    image: Array,
) -> None:
    left, right = max(window[0], picture[0]), min(window[2], picture[2])
    for row in range(max(window[1], picture[1]), min(window[3], picture[3])):
        out, first, second = image[row, left:right], earlier[row, left:right], later[row, left:right]
        for i in range(len(out)):
            out[i] = min(weights[0] * first[i] + weights[1] * second[i], levels[1]) + levels[0]
