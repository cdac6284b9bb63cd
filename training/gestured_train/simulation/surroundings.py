"""The floor, a table top above it, and the light."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage
from skimage import color, data, transform

from gestured_train.simulation.geometry import Array, Rng, log_uniform, unit

TEXTURE_SIDE = 256
PHOTOGRAPHS = ("brick", "grass", "gravel", "coffee", "chelsea", "rocket", "text", "coins", "camera")
"""Public-domain and CC0 pictures that come with scikit-image."""


class Surroundings(NamedTuple):
    """Two level planes in the world frame: the floor, and a table that covers `table_bounds`."""

    textures: Array
    """`(2, side + 1, side + 1)` radiance, wrapping round."""
    heights: Array
    texels_per_metre: Array
    table_bounds: Array
    """`x` from, `x` to, `y` from, `y` to. Empty where there is no table."""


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


def random_light(rng: Rng) -> Light:
    key = rng.uniform(0.03, 0.92)
    direction = unit(rng.normal((0, 0, 1), (0.7, 0.7, 0.3)))
    gloss = rng.uniform(0, 0.12) * (rng.random() < 0.7)
    shadows = rng.uniform(0.3, 1)
    return Light(direction, key, 1 - key, rng.uniform(0.1, 0.9), gloss, log_uniform(rng, 0.05, 0.8), shadows)


def random_surroundings(rng: Rng, eye_height: float, start: Array, table: bool) -> Surroundings:
    """`start` is the body-to-world transform at which the wearer begins, facing any table."""
    heights = np.array([-eye_height, -rng.uniform(0.68, 0.95)])
    textures = np.stack([np.pad(_texture(rng), (0, 1), mode="wrap") for _ in heights])
    texel = [-height * log_uniform(rng, 0.005, 0.016) for height in heights]
    centre, half = start[:2, 3] + start[:2, 1] * rng.uniform(0.4, 0.8), rng.uniform(0.25, 0.7, 2) * table
    bounds = np.stack([centre - half, centre + half], axis=1).ravel()
    return Surroundings(
        *(np.asarray(part, np.float32) for part in (textures, heights, np.divide(1, texel), bounds))
    )


def _texture(rng: Rng) -> Array:
    kinds = [_photograph, _cloud, _tiles, _clutter]
    layers = [kinds[kind](rng) for kind in rng.choice(len(kinds), 2)]
    main, detail = ((layer - layer.mean()) / (layer.std() + 1e-6) for layer in layers)
    contrast = log_uniform(rng, 0.06, 0.9)
    pattern = ndimage.gaussian_filter(main + detail * rng.uniform(0, 0.5), rng.uniform(0.3, 0.9), mode="wrap")
    radiance: Array = log_uniform(rng, 0.04, 0.7) * np.exp(contrast * np.clip(pattern, -3, 3))
    return radiance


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
    """Carpet, stone or wood grain: noise with a falling spectrum, sometimes cut into patches."""
    across, down = fft.rfftfreq(TEXTURE_SIDE) * log_uniform(rng, 0.15, 1), fft.fftfreq(TEXTURE_SIDE)[:, None]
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
