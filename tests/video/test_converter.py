import numpy as np
import pytest

from gestured.sources.video.converter import CONTRAST_THRESHOLD, MAX_MOVE_US
from tests.video.scenes import converted, disc, texture


def flat(level):
    return np.full((320, 320), level, np.uint8)


def front_error_px(events, px_per_s):
    """How far the events along the disc's path lie from where its front edge was at their time."""
    front = events[(events["p"] == 1) & (abs(events["y"].astype(int) - 100) < 4)]
    return np.abs(front["x"] - (80 + front["t"] / 1e6 * px_per_s)).mean()


def test_a_fast_edge_fires_each_pixel_as_it_passes():
    """A fade from frame to frame would be 4 pixels out."""
    events = converted([disc(60 + 12 * frame) for frame in range(8)])
    assert front_error_px(events, 300) < 2
    assert (np.diff(events["t"]) >= 0).all()


def test_frames_keep_their_own_times():
    times_us = [0, 17_000, 60_000, 71_000, 130_000, 150_000, 200_000]
    assert front_error_px(converted([disc(60 + t_us / 5000) for t_us in times_us], times_us), 200) < 1.5


def test_repeated_frames_do_not_make_motion_jerky():
    frames = [disc(60 + 12 * (frame // 2)) for frame in range(13)]
    events = converted(frames)
    assert front_error_px(events[events["t"] > 80_000], 150) < 2


def test_stillness_is_not_smeared_into_the_move_after_it():
    events = converted([disc(60), *[disc(66)] * 8, disc(72)])
    assert (events["t"] > 320_000).sum() > 0.4 * len(events)
    assert ((events["t"] > 80_000) & (events["t"] < 320_000)).sum() == 0


def test_a_gap_of_hours_takes_no_longer_than_a_short_one():
    end_us = 10 * 3600 * 10**6
    events = converted([disc(60), disc(70)], [0, end_us])
    assert end_us - MAX_MOVE_US - 8000 <= events["t"].min() < events["t"].max() <= end_us


@pytest.mark.parametrize("brighter", [0, 1])
def test_a_change_of_light_gives_an_event_for_each_threshold_of_linear_brightness(brighter):
    levels = [60, 95, 130, 165, 200, 200][:: 1 if brighter else -1]
    events = converted([flat(level) for level in [*levels, levels[-1], levels[-1]]])
    crossings = np.log((0.578 + 0.01) / (0.045 + 0.01)) / CONTRAST_THRESHOLD
    assert len(events) / 320**2 == pytest.approx(crossings - 0.5, rel=0.05)
    assert (events["p"] == brighter).all()


def test_noise_in_a_shadow_makes_no_storm():
    rng = np.random.default_rng(0)
    events = converted([rng.integers(2, 7, (320, 320), np.uint8) for _ in range(6)])
    assert len(events) / 320**2 / 0.2 < 0.5


def test_a_cut_makes_no_events_but_a_lamp_and_a_quick_turn_do():
    assert len(converted([texture(0), texture(1), texture(1)])) == 0
    lit = converted([texture(0) // 2, texture(0)])
    assert (len(lit) > 320**2, lit["p"].all()) == (True, True)
    assert len(converted([texture(0), np.roll(texture(0), 20, axis=1)])) > 320**2


@pytest.mark.parametrize("size", [(2, 2), (640, 8), (33, 321), (641, 65), (1921, 1081)])
def test_any_size_is_fitted_whole_into_the_middle(size):
    events = converted([np.full(size[::-1], level, np.uint8) for level in (80, 160)])
    for axis, side in zip("xy", size, strict=True):
        assert events[axis].min() + events[axis].max() == 319
        assert np.ptp(events[axis]) + 1 == pytest.approx(320 * side / max(size), abs=1)
