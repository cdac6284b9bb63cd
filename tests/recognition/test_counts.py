import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gestured.recognition.tracking.counts import count_crop
from gestured.recognition.tracking.pose import CropPose, next_pose

PIXEL_FOR_CELL = CropPose(100 + 200j, 16 + 0j, 0j)


def packed(*events):
    return np.array([x | y << 9 | polarity << 18 | ms << 19 for x, y, polarity, ms in events], np.uint32)


def crop_of(events, pose=PIXEL_FOR_CELL, weight=1):
    return count_crop(events, weight, pose, 32, 2, 80)


def cells(crop):
    return {tuple(at): int(crop[tuple(at)]) for at in np.argwhere(crop).tolist()}


@pytest.mark.parametrize(("ms", "time_slice"), [(0, 0), (19, 0), (20, 1), (59, 2), (60, 3), (79, 3)])
@pytest.mark.parametrize("polarity", [0, 1])
def test_an_event_lands_in_its_cell_slice_and_polarity(ms, time_slice, polarity):
    assert cells(crop_of(packed((103, 195, polarity, ms)))) == {(11, 19, 2 * time_slice + polarity): 128}


def test_an_event_between_cells_is_shared():
    pose = PIXEL_FOR_CELL._replace(centre=100.25 + 200j)
    assert cells(crop_of(packed((100, 200, 0, 0)), pose)) == {(16, 15, 0): 51, (16, 16, 0): 109}


def test_a_weight_counts_as_so_many_events():
    event = (90, 210, 1, 5)
    assert (
        cells(crop_of(packed(event), weight=3)) == cells(crop_of(packed(*[event] * 3))) == {(26, 6, 1): 191}
    )


def test_a_point_that_moves_with_the_hand_stays_in_one_cell():
    pose = CropPose(140 - 0.5 + 200j, 16 + 0j, 80 + 0j)
    crop = crop_of(packed(*((100 + ms, 200, 0, ms) for ms in range(80))), pose)
    assert set(cells(crop)) == {(16, 16, channel) for channel in (0, 2, 4, 6)}


@pytest.mark.parametrize("quarters", range(4))
def test_the_hand_is_turned_upright(rng, quarters):
    events = packed(
        *zip(*rng.integers((70, 170, 0, 0), (130, 230, 2, 80), (3000, 4)).T.tolist(), strict=True)
    )
    turned = crop_of(events, PIXEL_FOR_CELL._replace(palm=16 * 1j**quarters))
    assert np.array_equal(turned, np.rot90(crop_of(events), quarters))


@pytest.mark.parametrize("palm", [16, 40, 100j])
def test_an_even_field_of_events_looks_the_same_at_any_size(palm):
    events = packed(*((x, y, 0, 0) for x in range(320) for y in range(320)))
    assert np.abs(crop_of(events, CropPose(160 + 160j, complex(palm), 0j))[..., 0] - 128.0).max() <= 4


vectors = st.complex_numbers(allow_nan=True, allow_infinity=True, width=64)


@pytest.mark.filterwarnings("ignore:overflow")
@settings(derandomize=True, deadline=None, max_examples=200)
@given(vectors, st.complex_numbers(min_magnitude=1e-9, max_magnitude=1e9), vectors)
def test_no_pose_or_event_reaches_outside_the_crop(centre, palm, velocity):
    events = np.random.default_rng(0).integers(1 << 32, size=3000, dtype=np.uint32)
    assert crop_of(events, CropPose(centre, palm, velocity)).shape == (32, 32, 8)


def test_a_correction_is_along_the_crops_own_axes():
    moved = next_pose(CropPose(100 + 100j, 50j, 2 + 0j), shift=0.1 + 0.2j, speed_up=0.02j, turn=1.1j)
    assert moved == pytest.approx((92 + 105j, -55, 1))
