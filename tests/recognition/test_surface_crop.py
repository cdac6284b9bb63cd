import numpy as np
import pytest

from gestured.recognition.models.format1.crop import FLOW_ZERO, with_flow
from gestured.recognition.surface import SurfaceSpec
from gestured.recognition.tracking.surface_crop import surface_crop

SPEC = SurfaceSpec()
EDGES = 64 + 0j, 64j


@pytest.fixture
def planes(rng):
    return list(rng.integers(0, 241, (3, 320, 320, 2), np.uint8))


def square(plane, x, y):
    padded = np.pad(SPEC.values[plane], ((200, 200), (200, 200), (0, 0)))
    return padded[200 + y - 32 : 200 + y + 32, 200 + x - 32 : 200 + x + 32]


@pytest.mark.parametrize(("x", "y"), [(100, 60), (5, 310), (-100, 60), (100, 400), (50, 200), (280, 40)])
@pytest.mark.parametrize(("vx", "vy"), [(0, 0), (12, -7)])
def test_each_surface_is_cut_where_the_hand_was_with_zeros_beyond_the_sensor(planes, x, y, vx, vy):
    expected = [square(plane, x - age * vx, y - age * vy) for age, plane in enumerate(planes)]
    assert np.array_equal(surface_crop(planes, complex(x, y), EDGES, 64, SPEC, complex(vx, vy)), expected)


def test_a_smaller_crop_takes_the_nearest_pixels(planes):
    assert np.array_equal(
        surface_crop(planes, 100 + 60j, EDGES, 32, SPEC)[0], square(planes[0], 100, 60)[1::2, 1::2]
    )


@pytest.mark.parametrize("quarters", range(4))
@pytest.mark.parametrize("left", [False, True])
def test_the_hand_is_turned_upright_and_a_left_one_mirrored(planes, quarters, left):
    upright = np.rot90(square(planes[0], 20, 150), quarters)
    top = 64 * 1j**quarters
    cropped = surface_crop(planes, 20 + 150j, (-top if left else top, top * 1j), 64, SPEC)[0]
    assert np.array_equal(cropped, upright[:, ::-1] if left else upright)


@pytest.mark.parametrize(("quarters", "right", "down"), [(0, 1, 0), (1, 0, -1), (2, -1, 0), (3, 0, 1)])
def test_flow_points_the_way_that_an_edge_moved(quarters, right, down):
    crops = np.zeros((2, 3, 8, 8, 2), np.uint8)
    crops[0, 1, ..., 1] = np.rot90(np.tile(np.linspace(100, 240, 8), (8, 1)), quarters)
    images = with_flow(crops).astype(int) - FLOW_ZERO
    expected = np.zeros((2, 8, 8, 12), int)
    expected[0, ..., 4] = crops[0, 1, ..., 1] // 2
    expected[0, :, :-1, 7], expected[0, :-1, :, 10] = 48 * right, 48 * down
    assert np.array_equal(images, expected)


def test_a_lone_event_has_no_flow():
    crops = np.zeros((1, 3, 8, 8, 2), np.uint8)
    crops[0, 0, 4, 4] = 255
    assert (with_flow(crops)[..., 6:] == FLOW_ZERO).all()
