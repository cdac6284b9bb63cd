"""An episode's pictures and events agree with its truth."""

from dataclasses import replace
from functools import cache
from typing import get_args

import numpy as np
import pytest

from gestured_train.simulation import Activity
from gestured_train.simulation.episode import Episode
from gestured_train.simulation.footage import direct_footage
from gestured_train.simulation.performer import FRAME_US
from gestured_train.simulation.raster import WHOLE_SENSOR, rasterise
from gestured_train.simulation.settings import Mount, SensorRanges, World

QUIET = SensorRanges(noise_hz_per_pixel=(1e-6, 1e-6), max_hot_pixels=0, flicker_chance=0, lossy_link_chance=0)


def episode_of(seed, seconds=1.6, activity="gesturing", **settings):
    return Episode(World(**settings), [seed], seconds, activity)


@cache
def wearers():
    return [episode_of(seed, 3.2) for seed in range(80)]


def events_of(episode, windows=None):
    return np.concatenate(list(episode.events(windows=windows)))


def test_the_seed_decides_the_events():
    first, again, other = (events_of(episode_of(seed, 0.4)) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("activity", get_args(Activity))
def test_each_activity_gives_finite_truth_and_pictures(activity):
    for seed in range(10):
        episode = episode_of(seed, 0.8, activity, bystander_chance=0.3)
        assert episode.thumb.shape == (101, 6)
        assert episode.closed.shape == (101,)
        for hand in episode.hands:
            assert hand.joints.shape == (101, 5, 4, 2)
            assert np.isfinite(
                np.column_stack([hand.centre, hand.forearm, hand.palm_px, episode.thumb])
            ).all()
        assert 0 <= episode.renderer.draw(100).min() <= episode.renderer.draw(100).max() < 1000


@pytest.mark.parametrize("seed", range(8))
def test_a_window_shows_what_the_whole_frame_shows_there(seed):
    renderer = episode_of(seed, activity="handling").renderer
    whole = renderer.draw(40).copy()
    renderer.draw(150, (3, 5, 131, 77))
    part = renderer.draw(40, (91, 60, 250, 203))
    np.testing.assert_allclose(part[60:203, 91:250], whole[60:203, 91:250], rtol=2e-3, atol=2e-3)


def test_the_rasteriser_covers_a_triangles_area_and_keeps_the_nearer():
    corners = np.array([(21.3, 30.1), (40.7, 300.2), (333.3, 90.9)])
    far, near = (np.column_stack([corners, [depth] * 3, [shade] * 3]) for depth, shade in ((1, 5), (2, 1)))
    points, faces = np.vstack([near, far]).astype(np.float32), np.arange(6, dtype=np.int32).reshape(2, 3)
    image, samples = np.zeros((320, 320), np.float32), np.zeros((2, 640, 640), np.float32)
    rasterise(points, faces, np.arange(2, dtype=np.uint32), WHOLE_SENSOR, *samples, image)
    assert image.sum() == pytest.approx(abs(np.linalg.det(corners[1:] - corners[0])) / 8, rel=0.002)
    assert not samples[0].any()


def test_blending_slow_frames_makes_about_the_events_of_drawing_them_all():
    ratios = []
    for seed in range(6):
        episode = episode_of(seed, 0.8, sensor=QUIET, lux=(1000, 1000), video_chance=0, walking_chance=0)
        blended = len(events_of(episode))
        episode.footage = direct_footage(np.full(100, 99.0))
        assert episode.footage.keys == list(range(101))
        ratios.append(blended / len(events_of(episode)))
    assert 0.9 < min(ratios) < max(ratios) < 1.1


@pytest.mark.parametrize("video_chance", [0, 1])
def test_moving_windows_see_the_frames_of_the_whole_sensor(video_chance):
    episode = episode_of(2, 0.4, video_chance=video_chance)
    windows = [(40 + frame // 10 * 30, 50, 140 + frame // 10 * 30, 250) for frame in range(51)]
    whole = [image.copy() for image in episode.footage.frames(episode.renderer, [WHOLE_SENSOR] * 51)]
    parts = episode.footage.frames(episode.renderer, windows)
    for expected, image, (left, top, right, bottom) in zip(whole, parts, windows, strict=True):
        inside = np.s_[top:bottom, left:right]
        np.testing.assert_allclose(image[inside], expected[inside], rtol=2e-3, atol=2e-3)


def test_nothing_moves_beside_a_shrunk_video():
    episode = episode_of(1, 0.4)
    episode.footage = replace(episode.footage, picture=(100, 80, 220, 240))
    *_, image = episode.footage.frames(episode.renderer, [WHOLE_SENSOR] * 51)
    assert image[80:240, 100:220].all()
    assert np.count_nonzero(image) == 120 * 160


def test_a_right_forearm_comes_from_the_right_and_a_left_one_from_the_left():
    leans = {True: [], False: []}
    for seed in range(40):
        episode = episode_of(seed, 0.4, mount=Mount(max_roll_degrees=0), swiping_chance=1, facing_chance=0)
        hand = episode.hands[0]
        assert hand.left == (episode.conditions.hand == "left")
        leans[hand.left].append(hand.forearm[0, 0] - hand.centre[0, 0])
    assert np.quantile(leans[True], 0.75) < 0 < np.quantile(leans[False], 0.25)


def test_each_stroke_is_in_view_with_thumb_and_index_near_the_centre():
    reaches = []
    for episode in wearers():
        hand = episode.hands[0]
        for _, start_us, end_us in episode.strokes:
            frames = slice(start_us // FRAME_US, end_us // FRAME_US + 1)
            assert hand.in_view[frames].all()
            offsets = hand.joints[frames, :2, 1:] - hand.centre[frames, None, None]
            reaches.append(np.abs(offsets / hand.palm_px[frames, None, None, None]).max())
    assert np.mean(np.less(reaches, 0.85)) > 0.95


def test_the_thumbs_measures_follow_the_strokes():
    for episode in wearers():
        assert (episode.thumb[episode.closed, 0] < 0.08).all()
        for name, start_us, end_us in episode.strokes:
            before, after = episode.thumb[[start_us // FRAME_US, end_us // FRAME_US]]
            if name == "pinch":
                assert before[0] > 0.1 > 0.02 > after[0]
            else:
                assert (after[4] > before[4]) == ((name == "swipe_left") != episode.hands[0].left)


def test_wearers_cover_every_view_style_size_and_rotation():
    conditions = [episode.conditions for episode in wearers()]
    assert {c.view for c in conditions} == {"palm", "back", "thumb side", "little-finger side"}
    assert {c.pinch_style for c in conditions} == {"spread", "L", "C", "fist"}
    assert {c.rotation_degrees // 90 for c in conditions} == {-2, -1, 0, 1}
    assert min(c.palm_px for c in conditions) < 32
    assert max(c.palm_px for c in conditions) > 90
    assert 0.1 < np.mean([c.thumb_side_fist for c in conditions]) < 0.4


def test_the_wearers_other_hand_is_the_other_side_and_bystanders_are_far():
    for seed in range(10):
        first, second, *others = episode_of(seed, 0.4, second_hand_chance=1, bystander_chance=1).hands
        assert (first.wearers, second.wearers, second.left) == (True, True, not first.left)
        assert others
        assert not any(hand.wearers for hand in others)
        assert all(np.median(hand.palm_px) < 30 for hand in others)


def test_with_no_hand_a_decoy_stays_on_the_sensor():
    for seed in range(20):
        episode = episode_of(seed, 0.8, "absent")
        decoy = episode.hands[0]
        assert not decoy.in_view.any()
        assert 0 < decoy.centre.min() <= decoy.centre.max() < 320
        assert episode.gestures == []


def test_a_video_loses_the_detail_of_its_shadows():
    episode = episode_of(3, video_chance=1, sensor=QUIET)
    counts = []
    for black in (0.001, 0.025):
        episode.footage = replace(episode.footage, black=black, gains=episode.footage.gains * 0 + 0.02)
        counts.append(len(events_of(episode)))
    assert counts[1] < counts[0] / 3
