"""The simulated hand does what its labels say."""

import numpy as np
import pytest

from gestured_train.simulation.activity import perform
from gestured_train.simulation.gestures import CLASSES, GESTURES, MIRRORS
from gestured_train.simulation.hand import INDEX, THUMB, random_hand
from gestured_train.simulation.performer import FRAME_US, Performer
from gestured_train.simulation.poses import fingertip, pinch_gap

SEEDS = range(12)


def performer_of(seed, left=False):
    rng = np.random.default_rng(seed)
    return Performer(rng, random_hand(rng, 1 + seed % 10), left)


def poses_of(performer, name):
    GESTURES[name].perform(performer)
    return np.concatenate(performer.script.poses)


def nearest_on_index(hand, pose):
    """How far along the index finger the thumb's tip lies, and the air between them."""
    joints = hand.pose_digit(INDEX, pose[INDEX][None])[1][0]
    joints = np.vstack([joints, joints[3] + 2 * (joints[3] - joints[2])])
    ends = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(joints, axis=0), axis=1))])
    places = np.linspace(0, ends[-1], 200)
    axis = np.stack([np.interp(places, ends, coordinate) for coordinate in joints.T], axis=1)
    distances = np.linalg.norm(axis - fingertip(hand, pose, THUMB), axis=1)
    return places[distances.argmin()], distances.min() - hand.radii[THUMB] - hand.radii[INDEX]


def test_there_are_the_ten_classes_of_the_paper():
    assert set(CLASSES) == {
        *("unknown", "untracked", "rest", "pinch", "double_pinch", "pinch_return"),
        *("swipe_left", "swipe_left_return", "swipe_right", "swipe_right_return"),
    }


def test_a_mirror_swaps_the_swipes_and_nothing_else():
    mirrored = [MIRRORS.get(name, name) for name in CLASSES]
    other = {"left": "right", "right": "left"}
    assert mirrored == ["_".join(other.get(word, word) for word in name.split("_")) for name in CLASSES]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", ["pinch", "double_pinch"])
def test_a_pinch_starts_open_and_ends_closed(seed, name):
    performer = performer_of(seed)
    poses = poses_of(performer, name)
    (label,) = performer.script.gestures
    assert label.name == name
    assert pinch_gap(performer.hand, poses[label.start_us // FRAME_US]) > 0.009
    assert abs(pinch_gap(performer.hand, poses[label.end_us // FRAME_US])) < 0.005


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("name", "left", "toward_tip"),
    [
        ("swipe_left", False, 1),
        ("swipe_right", False, -1),
        ("swipe_left", True, -1),
        ("swipe_right", True, 1),
    ],
)
def test_a_swipe_runs_along_the_finger_the_wearers_way(seed, name, left, toward_tip):
    performer = performer_of(seed, left)
    poses = poses_of(performer, name)
    for label in performer.script.gestures:
        stroke = poses[label.start_us // FRAME_US : label.end_us // FRAME_US + 1]
        along, air = np.array([nearest_on_index(performer.hand, pose) for pose in stroke]).T
        assert 0.010 < (along[-1] - along[0]) * toward_tip < 0.040
        assert air.min() < 0.005


@pytest.mark.parametrize("seed", range(40))
def test_the_thumbs_tip_travels_at_least_12_mm_in_a_swipe(seed):
    performer = performer_of(seed)
    for name in ("swipe_left", "swipe_right") * 3:
        poses = poses_of(performer, name)
    for label in performer.script.gestures:
        start, end = (fingertip(performer.hand, poses[t_us // FRAME_US], THUMB) for t_us in label[1:])
        assert np.linalg.norm(end - start) > 0.012


def test_the_chain_makes_each_gesture_about_as_often():
    names = [label.name for label in perform(performer_of(0), "gesturing", 600_000_000).gestures]
    assert all(0.15 < names.count(name) / len(names) < 0.35 for name in GESTURES)


@pytest.mark.parametrize("activity", ["fidgeting", "typing", "scrolling", "absent"])
def test_idle_activities_have_no_label(activity):
    script = perform(performer_of(1), activity, 20_000_000)
    assert script.spans[-1].end_us >= 20_000_000
    assert script.gestures == []
