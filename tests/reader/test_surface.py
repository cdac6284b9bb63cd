import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gestured.events import EVENT_DTYPE
from gestured.recognition.painter import Painter
from gestured.recognition.surface import Surface, SurfaceSpec, downsample, stack

SPEC = SurfaceSpec()
STATED_ROUNDING = 0.013


def paint(surface, rows, end_us):
    """Rows of t, x, y and p."""
    events = np.array([(x, y, p, t) for t, x, y, p in rows], EVENT_DTYPE)
    assert Painter(surface).paint(events, 0, end_us) == len(events)


def formula(events, now_us):
    """The papers' surface: exp(-5 * age / window) of each pixel's newest event, per polarity."""
    surface = np.zeros((320, 320, 2))
    for t, x, y, p in events:
        if 0 < now_us - t <= 240_000:
            surface[y, x, p] = np.exp(-5 * (now_us - t) / 240_000)
    return surface


PLACES = st.sampled_from([0, 1, 200, 319])
TIMES = st.integers(0, 479_999) | st.builds(
    lambda n, d: n * 80_000 + d, st.integers(1, 5), st.integers(-1, 1)
)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.tuples(TIMES, PLACES, PLACES, st.integers(0, 1)), min_size=10, max_size=60).map(sorted))
def test_the_stack_holds_to_the_formula_within_the_stated_rounding(events):
    surface = Surface(SPEC)
    rows = np.array(events)
    for end_us in range(80_000, 480_001, 80_000):
        surface.roll()
        paint(surface, rows[rows[:, 0] // 80_000 == end_us // 80_000 - 1], end_us)
    image = SPEC.values[np.concatenate(surface.planes, axis=2)]
    expected = np.concatenate([formula(events, now_us) for now_us in (480_000, 400_000, 320_000)], axis=2)
    assert np.array_equal(image > 0, expected > 0)
    assert np.abs(image / 255 - expected).max() <= STATED_ROUNDING


def test_every_age_in_the_window_is_within_the_stated_rounding():
    surface = Surface(SPEC)
    ages_us = np.add.outer(np.arange(0, 240_000, 1000), [1, 500, 1000]).ravel()
    y, x = np.divmod(np.arange(len(ages_us)), 320)
    paint(surface, zip(-ages_us, x, y, np.ones_like(x), strict=True), 0)
    values = SPEC.values[surface.planes[0][y, x, 1]] / 255
    assert np.abs(values - np.exp(-5 * ages_us / 240_000)).max() <= STATED_ROUNDING


@pytest.mark.parametrize("spec", [SPEC, SurfaceSpec(depth=1), SurfaceSpec(window_us=400_000)])
def test_an_event_leaves_the_stack_after_its_span(spec):
    surface = Surface(spec)
    paint(surface, [(79_999, 3, 4, 1)], 80_000)
    for _ in range(spec.span_steps):
        assert np.any(surface.planes)
        surface.roll()
    assert not np.any(surface.planes)


def test_downsampling_takes_the_mean_of_each_block():
    plane = np.random.default_rng(0).integers(0, 256, (320, 320, 2), np.uint8)
    plane[:5, :5] = 255
    assert np.array_equal(downsample(plane), plane.reshape(64, 5, 64, 5, 2).sum(axis=(1, 3)) // 25)


@pytest.mark.parametrize(("depth", "channels"), [(1, 4), (2, 4), (3, 8)])
def test_a_stack_has_the_newest_plane_first_and_is_padded(depth, channels):
    planes = list(np.random.default_rng(0).integers(1, 256, (depth, 5, 14, 2), np.uint8)[:, :, ::2])
    expected = np.pad(np.concatenate(planes, axis=2), [(0, 0), (0, 0), (0, channels - 2 * depth)])
    assert np.array_equal(stack(planes, SurfaceSpec(depth=depth)), expected)


@pytest.mark.parametrize("word", [320, 511 << 9, 80 << 19, 0xFFFF_FFFF])
def test_a_packed_event_outside_the_sensor_or_the_step_is_refused(word):
    with pytest.raises(ValueError, match="outside"):
        Surface(SPEC).paint_packed(np.array([0] * 20 + [word], np.uint32))


def test_arrays_of_the_wrong_size_are_refused():
    small = np.zeros((64, 64, 2), np.uint8)
    for misuse in (
        lambda: downsample(small),
        lambda: stack([small, small[:5]], SPEC),
        lambda: stack([small] * 5, SPEC),
    ):
        with pytest.raises(ValueError):
            misuse()
