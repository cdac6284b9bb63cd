import numpy as np
import pytest

from gestured.events import EVENT_DTYPE
from gestured.sources.camera.pixels import PixelFilter
from gestured.sources.camera_settings import CameraSettings


def at(*pixels):
    return np.array([(x, y, 1, 0) for x, y in pixels], EVENT_DTYPE)


def pixels_of(events):
    return set(events[["x", "y"]].tolist())


def firing(noise, pixels, seconds, rate_hz):
    events = noise(seconds, rate_hz * len(pixels), seed=1)
    events["x"], events["y"] = np.random.default_rng(2).choice(pixels, len(events)).T
    return events


def filtered(pixel_filter, *streams):
    events = np.concatenate(streams).astype(EVENT_DTYPE)
    events = events[np.argsort(events["t"], kind="stable")]
    return np.concatenate([pixel_filter(part) for part in np.array_split(events, 100)])


@pytest.mark.parametrize("flip", [False, True])
@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_the_image_is_rotated_clockwise_and_then_mirrored(rotation, flip):
    image = np.zeros((320, 320), bool)
    image[20, 10] = True
    image = np.rot90(image, -rotation // 90)
    [(y, x)] = np.argwhere(np.fliplr(image) if flip else image)
    assert pixels_of(PixelFilter(CameraSettings(rotation=rotation, flip=flip))(at((10, 20)))) == {(x, y)}


def test_stray_events_go_and_so_do_masked_pixels_before_rotation():
    pixel_filter = PixelFilter(CameraSettings(masked_pixels=[(3, 7)], rotation=180))
    assert pixels_of(pixel_filter(at((3, 7), (7, 3), (320, 0), (0, 2047)))) == {(312, 316)}
    assert len(pixel_filter(at((320, 0)))) == 0


def test_hot_pixels_are_ignored_after_a_second_and_nothing_else_is(noise):
    hot = [(0, 0), (319, 319), (50, 50), (51, 50), *((15 * n + 7, 300 - 9 * n) for n in range(16))]
    background = noise(3, rate_hz=350_000)
    pixel_filter = PixelFilter(CameraSettings())
    kept = filtered(pixel_filter, background, firing(noise, hot, 3, rate_hz=3000))
    assert {(index % 320, index // 320) for index in pixel_filter.hot.found} == set(hot)
    expected = pixels_of(background[background["t"] > 1_200_000]) - set(hot)
    assert pixels_of(kept[kept["t"] > 1_200_000]) == expected


def test_a_busy_patch_is_not_hot(noise):
    patch = firing(noise, [(x, y) for x in range(100, 110) for y in range(100, 110)], 3, rate_hz=300)
    assert len(filtered(PixelFilter(CameraSettings()), patch)) == len(patch)


def test_a_pixel_that_cools_is_heard_again(noise):
    pixel_filter = PixelFilter(CameraSettings())
    filtered(pixel_filter, noise(4), firing(noise, [(9, 9)], 1.5, rate_hz=500))
    assert len(pixel_filter(at((9, 9)))) == 1


def test_hot_pixels_can_be_kept(noise):
    hot = firing(noise, [(9, 9)], 3, rate_hz=500)
    assert len(filtered(PixelFilter(CameraSettings(ignore_hot_pixels=False)), hot)) == len(hot)
    assert len(filtered(PixelFilter(CameraSettings()), hot)) < len(hot) / 2
