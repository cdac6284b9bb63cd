"""The room with its textures, a table top, and the light."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage
from skimage import color, data, transform

from gestured_train.simulation.geometry import Array, Rng, log_uniform, unit

TEXTURE_SIDE = 256
PHOTOGRAPHS = ("brick", "grass", "gravel", "coffee", "chelsea", "rocket", "text", "coins", "camera")
"""Public-domain and CC0 pictures that come with scikit-image."""

FLOOR, TABLE = 2, 3
_PATTERNS = 160


class Surroundings(NamedTuple):
    """A room in the world frame. Its surfaces are the walls across x and y, the floor and a table top."""

    textures: Array
    """`(surface, side + 1, side + 1)` radiance, wrapping round. The ceiling is like the floor."""
    texels_per_metre: Array
    means: Array
    """Of each texture, and last the radiance of the seams between surfaces."""
    room: Array
    """`(2, 3)`: its least and greatest corners."""
    table: Array
    """`x` from, `x` to, `y` from, `y` to, and height. Empty where there is no table."""

    def hit(self, origin: Array, ray: Array) -> float:
        """How many times `ray` lies between `origin` and the surface behind it."""
        steps = float(((self.room - origin) / (ray + 1e-9)).max(axis=0).min())
        to_table = float((self.table[4] - origin[2]) / (ray[2] + 1e-9))
        x, y, _ = origin + ray * to_table
        on_table = self.table[0] < x < self.table[1] and self.table[2] < y < self.table[3]
        return to_table if on_table and 0 < to_table < steps else steps


class Light(NamedTuple):
    """A key light with shadows and highlights, over ambient light from a sky."""

    direction: Array
    key: float
    ambient: float
    sky: float
    """How much darker the ambient light is from below: 0 to 1."""
    gloss: float
    softness: float
    occlusion: float
    reach_m: float = 100.0
    """Beyond this depth the light falls off quickly."""


def random_light(rng: Rng, toward_camera: Array) -> Light:
    """Mostly from above; sometimes from a window, or from behind the camera."""
    key, main = rng.uniform(0.03, 0.92), toward_camera if rng.random() < 0.35 else (0, 0, 1)
    direction = unit(rng.normal(main, (0.7, 0.7, 0.3)))
    gloss = rng.uniform(0, 0.12) * (rng.random() < 0.7)
    shadows = rng.uniform(0.3, 1)
    return Light(direction, key, 1 - key, rng.uniform(0.1, 0.9), gloss, log_uniform(rng, 0.05, 0.8), shadows)


def random_surroundings(
    rng: Rng, paths: Array, eye_height: float, table_top: Array | None, focal_px: float, plain: bool
) -> Surroundings:
    """A room round the points of `paths`, and any table with the point `table_top` on it."""
    margins = np.exp(rng.uniform(np.log(0.5), np.log(3.5), (2, 3)))
    room = np.stack([paths.min(axis=0) - margins[0], paths.max(axis=0) + margins[1]])
    room[:, 2] = -eye_height, max(rng.uniform(2.4, 3) - eye_height, paths[:, 2].max() + 0.4)
    table = np.array([0, 0, 0, 0, -0.8])
    if table_top is not None:
        below, above = rng.uniform(0.05, 0.9, (2, 2))
        table[:] = *np.stack([table_top[:2] - below, table_top[:2] + above], axis=1).ravel(), table_top[2]
    distances = np.array([*margins.mean(axis=0)[:2] + 0.3, eye_height, max(-table[4], 0.4)])
    texel = distances / focal_px * np.exp(rng.uniform(np.log(0.9), np.log((4, 4, 2.9, 2.9))))
    textures = np.stack([_texture(rng, plain or rng.random() < chance) for chance in (0.3, 0.3, 0.05, 0.1)])
    # Some backgrounds are far darker than any hand, and some far brighter.
    textures *= log_uniform(rng, 0.08, 4) if rng.random() < 0.3 else 1
    means = textures.mean(axis=(1, 2))
    means = np.append(means, np.exp(np.log(means).mean()))
    return Surroundings(
        *(np.ascontiguousarray(part, np.float32) for part in (textures, 1 / texel, means, room, table))
    )


def _texture(rng: Rng, plain: bool) -> Array:
    main, detail = (
        np.roll(
            np.rot90(_pattern(int(number)), int(rng.integers(4))), rng.integers(TEXTURE_SIDE, size=2), (0, 1)
        )
        for number in rng.integers(_PATTERNS, size=2)
    )
    contrast = log_uniform(rng, 0.01, 0.1) if plain else log_uniform(rng, 0.06, 0.9)
    pattern = np.clip(main + detail * rng.uniform(0, 0.6), -3, 3) * (
        contrast if rng.random() < 0.5 else -contrast
    )
    return np.pad(log_uniform(rng, 0.04, 0.7) * np.exp(pattern), (0, 1), mode="wrap")


@cache
def _pattern(number: int) -> Array:
    """One of a fixed stock, from which each texture mixes two, because they are slow to make."""
    rng = np.random.default_rng([0x7E87, number])
    pattern = (_photograph, _cloud, _tiles, _clutter)[number % 4](rng)
    pattern = (pattern - pattern.mean()) / (pattern.std() + 1e-6)
    blurred: Array = ndimage.gaussian_filter(pattern.astype(np.float32), rng.uniform(0.3, 0.9), mode="wrap")
    return blurred


@cache
def _load_photograph(name: str) -> Array:
    picture = getattr(data, name)()
    grey = color.rgb2gray(picture) if picture.ndim == 3 else picture / 255
    resized: Array = transform.resize(grey, (TEXTURE_SIDE * 3 // 2,) * 2)  # type: ignore[no-untyped-call]
    return resized


def _photograph(rng: Rng) -> Array:
    top, left = rng.integers(0, TEXTURE_SIDE // 2, 2)
    part = _load_photograph(str(rng.choice(PHOTOGRAPHS)))[
        top : top + TEXTURE_SIDE, left : left + TEXTURE_SIDE
    ]
    pattern: Array = np.log(part + 0.1) * rng.choice([-1, 1])
    return pattern


def _cloud(rng: Rng) -> Array:
    """Carpet, stone, wood grain or curtains: noise with a falling spectrum, sometimes cut into patches."""
    across, down = fft.rfftfreq(TEXTURE_SIDE) * log_uniform(rng, 0.04, 1), fft.fftfreq(TEXTURE_SIDE)[:, None]
    spectrum = (np.hypot(across, down) + 0.01) ** -rng.uniform(0.5, 2.2)
    noise: Array = fft.irfft2(spectrum * np.exp(2j * np.pi * rng.random(spectrum.shape)))
    pattern: Array = np.tanh((noise - noise.mean()) / noise.std() * log_uniform(rng, 0.3, 8))
    return pattern


def _tiles(rng: Rng) -> Array:
    """Tiles, planks, stripes or keys, with joints between them."""
    rows, columns = rng.integers(1, 28, 2)
    v, u = np.mgrid[:TEXTURE_SIDE, :TEXTURE_SIDE] / TEXTURE_SIDE
    v = v * rows
    u = (u * columns + np.floor(v) * rng.choice([0, 0.5, 0.37])) % columns
    shades = rng.normal(0, rng.random(), (rows, columns)) + np.indices((rows, columns)).sum(
        0
    ) % 2 * rng.choice([0, 2])
    joint = rng.uniform(0, 3) / TEXTURE_SIDE
    pattern: Array = shades[v.astype(int), u.astype(int)]
    pattern[(v % 1 < joint * rows) | (u % 1 < joint * columns)] = rng.normal(0, 2)
    return pattern


def _clutter(rng: Rng) -> Array:
    """Overlapping things of many sizes, from round to square."""
    pattern = np.zeros((TEXTURE_SIDE, TEXTURE_SIDE))
    for _ in range(int(log_uniform(rng, 10, 200))):
        radius = int(log_uniform(rng, 3, 40))
        v, u = np.ogrid[-radius : radius + 1, -radius : radius + 1]
        angle, power = rng.uniform(0, np.pi), rng.choice([2, 2, 8])
        a, b = (
            u * np.cos(angle) + v * np.sin(angle),
            (v * np.cos(angle) - u * np.sin(angle)) * log_uniform(rng, 1, 6),
        )
        rows, columns = np.nonzero(np.abs(a) ** power + np.abs(b) ** power < float(radius) ** power)
        top, left = rng.integers(0, TEXTURE_SIDE, 2)
        pattern[(rows + top) % TEXTURE_SIDE, (columns + left) % TEXTURE_SIDE] = rng.normal()
    return pattern
