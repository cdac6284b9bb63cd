from itertools import product

import numpy as np
import pytest

from gestured.events import EVENT_DTYPE
from gestured.sources.camera.pixels import Orientation, PixelMap

ORIENTATIONS = [Orientation(*each) for each in product((0, 90, 180, 270), (False, True))]


def at(*pixels):
    return np.array([(x, y, 1, 0) for x, y in pixels], EVENT_DTYPE)


@pytest.mark.parametrize("orientation", ORIENTATIONS)
def test_the_image_is_rotated_clockwise_and_then_mirrored(orientation, noise):
    events = noise(0.1)
    events["t"] += 1 << 40
    names = np.arange(320 * 320).reshape(320, 320)
    turned = np.rot90(names, -orientation.rotation // 90)
    turned = np.fliplr(turned) if orientation.flip else turned
    moved = PixelMap(orientation)(events)
    assert np.array_equal(turned[moved["y"], moved["x"]], names[events["y"], events["x"]])
    assert moved[["p", "t"]].tolist() == events[["p", "t"]].tolist()


def test_orientations_compose_and_undo_as_their_images_do():
    events = at((10, 20))
    for first, second in product(ORIENTATIONS, repeat=2):
        assert PixelMap(first.then(second))(events) == PixelMap(second)(PixelMap(first)(events))
        assert first.then(first.undone()) == Orientation()


def test_stray_events_go_and_so_do_masked_pixels_before_rotation():
    pixels = PixelMap(Orientation(180), masked=((3, 7),))
    assert pixels(at((3, 7), (7, 3), (320, 0), (0, 65535))).tolist() == [(312, 316, 1, 0)]
    assert len(pixels(at((320, 0)))) == len(pixels(at())) == 0
