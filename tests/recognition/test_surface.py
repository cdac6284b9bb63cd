import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gestured.recognition.surface import Surface, SurfaceSpec, downsample
from gestured.recognition.tracking.surface_crop import surface_crop

SPEC = SurfaceSpec()
WHOLE_SENSOR = 160 + 160j, (320 + 0j, 320j)
STATED_ROUNDING = 0.013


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
        t, x, y, p = rows[rows[:, 0] // 80_000 == end_us // 80_000 - 1].T
        surface.paint(x, y, p, t, end_us)
    image = np.concatenate(surface_crop(surface.planes, *WHOLE_SENSOR, 320, SPEC), axis=2)
    expected = np.concatenate([formula(events, now_us) for now_us in (480_000, 400_000, 320_000)], axis=2)
    assert np.array_equal(image > 0, expected > 0)
    assert np.abs(image / 255 - expected).max() <= STATED_ROUNDING


def test_every_age_in_the_window_is_within_the_stated_rounding():
    surface = Surface(SPEC)
    ages_us = np.add.outer(np.arange(0, 240_000, 1000), [1, 500, 1000]).ravel()
    y, x = np.divmod(np.arange(len(ages_us)), 320)
    surface.paint(x, y, np.ones_like(x), -ages_us, 0)
    values = SPEC.values[surface.planes[0][y, x, 1]] / 255
    assert np.abs(values - np.exp(-5 * ages_us / 240_000)).max() <= STATED_ROUNDING


@pytest.mark.parametrize("spec", [SPEC, SurfaceSpec(depth=1), SurfaceSpec(window_us=400_000)])
def test_an_event_leaves_the_stack_after_its_span(spec):
    surface = Surface(spec)
    surface.paint(*np.array([[3], [4], [1], [79_999]]), 80_000)
    for _ in range(spec.span_steps):
        assert np.any(surface.planes)
        surface.roll()
    assert not np.any(surface.planes)


def test_downsampling_takes_the_mean_of_each_block(rng):
    plane = rng.integers(0, 256, (320, 320, 2), np.uint8)
    plane[:5, :5] = 255
    assert np.array_equal(downsample(plane), plane.reshape(64, 5, 64, 5, 2).sum(axis=(1, 3)) // 25)
