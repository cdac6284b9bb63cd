"""How the locator's grid is read, and which hands are then followed."""

import math

import numpy as np
import pytest

from gestured.recognition.tracking.grid import Cell, Detection, detections
from gestured.recognition.tracking.pose import CropPose
from gestured.recognition.tracking.tracks import Tracks

WEST, MIDDLE, EAST = 60 + 170j, 160 + 60j, 250 + 170j


def found(centre, chance=0.99):
    return Detection(chance, CropPose(centre, 50 + 0j, 0j), left=False)


def step(tracks, *seen):
    tracks.take_up(seen)
    tracks.prune()
    return [track.pose.centre for track in tracks.active]


@pytest.fixture
def tracks():
    return Tracks(most=2, memory_steps=30)


def test_the_grid_gives_its_likely_hands_in_order():
    grid = np.zeros((8, 8, len(Cell._fields)), np.float32)
    grid[..., 0] = -9
    grid[1, 6], grid[4, 2, 0] = Cell(2, 0.25, -0.5, math.log(2), 0, 3, 1, -2, 1), 0
    first, second = detections(grid, 0.3)
    assert (first.chance, *first.pose, first.left) == pytest.approx(
        (0.8808, 270 + 40j, 110j, 10 - 20j, 1), 1e-4
    )
    assert (second.chance, second.pose.centre) == (0.5, 100 + 180j)


def test_a_broken_grid_gives_no_hand():
    assert list(detections(np.full((8, 8, len(Cell._fields)), np.nan, np.float32), 0)) == []


def test_one_new_hand_is_taken_up_at_each_step(tracks):
    assert step(tracks, found(WEST), found(WEST + 20), found(EAST)) == [WEST]
    assert step(tracks, found(WEST), found(WEST + 20), found(EAST)) == [WEST, EAST]
    assert [track.number for track in tracks.active] == [0, 1]


@pytest.mark.parametrize(("chance", "followed"), [(0.6, [WEST]), (0.8, [WEST, EAST])])
def test_a_hand_beside_a_sure_one_must_be_likely(tracks, chance, followed):
    step(tracks, found(WEST))
    assert step(tracks, found(EAST, chance)) == followed


def test_a_track_leans_toward_its_detection_and_keeps_its_own_velocity(tracks):
    step(tracks, found(WEST))
    tracks.take_up([Detection(1, CropPose(WEST + 10, 80j, 9 + 0j), left=False)])
    centre, palm, velocity = tracks.active[0].pose
    assert (centre, abs(palm), palm.imag / palm.real, velocity) == pytest.approx(
        (WEST + 3, 59, 3 / 7, 0), 1e-4
    )


@pytest.mark.parametrize(("chance", "present"), [(0.8, False), (0.95, True)])
def test_only_a_likely_detection_makes_a_hand_present(tracks, chance, present):
    for _ in range(20):
        step(tracks, found(WEST, chance))
    assert (tracks.active[0].presence > 0.5) == present


def test_a_crop_that_moves_but_is_never_confirmed_is_dropped(tracks):
    step(tracks, found(WEST))
    assert [step(tracks) for _ in range(28)][-2:] == [[], []]


def test_a_still_hand_is_kept_for_the_stated_time(tracks):
    step(tracks, found(WEST))
    tracks.active[0].activity = 0
    assert [step(tracks) for _ in range(30)] == [[WEST]] * 29 + [[]]


def test_only_a_hand_that_has_long_been_still_gives_way_to_a_third(tracks):
    step(tracks, found(WEST))
    step(tracks, found(WEST), found(EAST))
    tracks.active[0].activity = 0
    followed = [step(tracks, found(EAST), found(MIDDLE)) for _ in range(20)]
    assert (followed[5], followed[-1]) == ([WEST, EAST], [EAST, MIDDLE])


@pytest.mark.parametrize(("presence", "number"), [(0.9, 0), (0.4, 1)])
def test_of_two_tracks_that_meet_the_older_stays_unless_in_doubt(tracks, presence, number):
    step(tracks, found(WEST))
    step(tracks, found(EAST))
    tracks.active[0].belief, tracks.active[1].pose = presence, found(WEST + 10).pose
    step(tracks)
    assert [track.number for track in tracks.active] == [number]


@pytest.mark.parametrize(
    "change", [{"centre": -40 + 100j}, {"palm": 5j}, {"palm": 400}, {"velocity": 1e4}, {"centre": math.nan}]
)
def test_a_track_that_cannot_be_a_hand_ends(tracks, change):
    step(tracks, found(WEST))
    tracks.active[0].pose = tracks.active[0].pose._replace(**change)
    assert step(tracks) == []


@pytest.mark.parametrize(("belief", "located"), [(1, [0, 1, 2, 5, 8]), (0.5, list(range(10)))])
def test_the_locator_rests_only_while_a_hand_is_sure(tracks, belief, located):
    steps = []
    for number in range(10):
        if tracks.due:
            tracks.take_up([found(WEST)])
            steps.append(number)
        tracks.active[0].belief = belief
        tracks.active[0].age_steps += 1
        tracks.prune()
    assert steps == located
