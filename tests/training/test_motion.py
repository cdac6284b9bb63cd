"""The simulated hand does what its labels say, and nothing that they do not."""

from functools import cache
from itertools import pairwise

import numpy as np
import pytest

from gestured_train.simulation.activity import perform
from gestured_train.simulation.contact import measured_strokes, pair_closures, touching
from gestured_train.simulation.gestures import CLASSES, GESTURES, MIRRORS
from gestured_train.simulation.hand import INDEX, THUMB, random_hand
from gestured_train.simulation.performer import FRAME_US, Performer, Span
from gestured_train.simulation.settings import World
from gestured_train.simulation.things import THINGS

DURATION_US = 8_000_000
MEANT = ["gesturing", "tapping", "holding"]
IDLE = ["fidgeting", "handling", "typing", "scrolling", "absent"]


def performer_of(seed, left=False, swipes=False, **settings):
    rng = np.random.default_rng(seed)
    return Performer(rng, World(**settings), random_hand(rng, 1 + seed % 10), left, swipes)


@cache
def performances(activity):
    performers = [performer_of(seed, swipes=activity == "gesturing" and seed % 2) for seed in range(60)]
    return [(performer.hand, perform(performer, activity, DURATION_US)) for performer in performers]


def closures(performance):
    return [stroke for stroke in performance.strokes if stroke.name == "pinch"]


def intervals_ms(activity):
    pairs = [pair for _, performance in performances(activity) for pair in pairwise(closures(performance))]
    return np.array([(second.end_us - first.end_us) / 1000 for first, second in pairs])


def nearest_on_index(hand, pose):
    """How far along the index finger the thumb's tip lies, and the air between them."""
    joints = hand.joints_of(pose)[INDEX]
    joints = np.vstack([joints, joints[3] + 2 * (joints[3] - joints[2])])
    ends = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(joints, axis=0), axis=1))])
    places = np.linspace(0, ends[-1], 200)
    axis = np.stack([np.interp(places, ends, coordinate) for coordinate in joints.T], axis=1)
    distances = np.linalg.norm(axis - hand.tip(THUMB, pose), axis=1)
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


@pytest.mark.parametrize("activity", MEANT)
def test_a_labelled_pinch_starts_open_and_ends_at_first_contact(activity):
    found = 0
    for hand, performance in performances(activity):
        gaps = hand.gap(performance.poses)
        for _, start_us, end_us in closures(performance):
            start, end = start_us // FRAME_US, end_us // FRAME_US
            assert gaps[start] > 0.012
            assert gaps[end] < 0.0015 <= gaps[start:end].min()
            assert performance.closed[end]
            assert not performance.closed[start:end].any()
            found += 1
    assert found > 100


@pytest.mark.parametrize("activity", MEANT + IDLE)
def test_tips_come_within_8_mm_only_in_a_labelled_pinch_or_along_the_track(activity):
    for hand, performance in performances(activity):
        near = np.diff(hand.gap(performance.poses) < 0.008, prepend=False, append=False)
        contacts = np.array([stroke.end_us // FRAME_US for stroke in closures(performance)])
        for first, after in np.flatnonzero(near).reshape(-1, 2):
            cut_off = first == 0 or after == len(performance.poses)
            labelled = ((contacts >= first) & (contacts < after)).any()
            assert cut_off or labelled or performance.on_track[first:after].any()
        closings = np.flatnonzero(np.diff(performance.closed.astype(int)) > 0) + 1
        assert closings.tolist() == contacts.tolist()


@pytest.mark.parametrize("activity", IDLE)
def test_idle_activities_have_no_stroke(activity):
    assert not any(performance.strokes for _, performance in performances(activity))


@pytest.mark.parametrize("activity", MEANT + IDLE)
def test_spans_fill_the_time_and_no_stroke_is_cut(activity):
    for _, performance in performances(activity):
        starts, ends = ([span[field] for span in performance.spans] for field in (1, 2))
        assert [*starts, DURATION_US] == [0, *ends]
        assert len(performance.poses) == len(performance.arm) == DURATION_US // FRAME_US + 1
        assert all(0 < start < end <= DURATION_US for _, start, end in performance.strokes)
        named = [span.start_us for span in performance.spans if span.name in GESTURES]
        assert named == [stroke.start_us for stroke in performance.strokes]


@pytest.mark.parametrize("activity", MEANT)
def test_no_two_closures_are_between_one_gesture_and_two(activity):
    intervals = intervals_ms(activity)
    assert not ((intervals > 440) & (intervals < 620)).any()


def test_tapping_is_at_three_to_five_a_second():
    intervals = intervals_ms("tapping")
    quick, slow = np.quantile(intervals[intervals <= 440], (0.05, 0.95))
    assert 185 < quick < 220
    assert 300 < slow < 345


def test_some_pinches_are_held_for_seconds():
    held = [
        np.diff(np.flatnonzero(np.diff(performance.closed, prepend=False, append=False)))[::2].max()
        for _, performance in performances("holding")
    ]
    assert 4.5 < max(held) * FRAME_US / 1e6 < 5.3


def test_closures_span_small_and_wide_and_quick_and_slow():
    openings, durations = np.transpose(
        [
            (hand.gap(performance.poses[start_us // FRAME_US]), (end_us - start_us) / 1000)
            for hand, performance in performances("gesturing")
            for _, start_us, end_us in closures(performance)
        ]
    )
    assert openings.min() < 0.025
    assert openings.max() > 0.11
    assert durations.min() < 75
    assert durations.max() > 500


@pytest.mark.parametrize("style", ["spread", "L", "C", "fist"])
def test_each_style_closes_and_opens_as_the_world_says(style):
    for seed in range(15):
        performer = performer_of(seed, pinch_styles={style: 1}, opening_m=(0.03, 0.08))
        assert performer.style == style
        assert 0.03 <= performer.hand.gap(performer.pinch.opened) <= 0.08
        assert -0.005 < performer.hand.gap(performer.pinch.closed) < 0


@pytest.mark.parametrize("thing", range(len(THINGS)))
def test_a_thing_keeps_the_tips_apart_and_lies_at_the_fingers(thing):
    rng = np.random.default_rng(thing)
    hands = [random_hand(rng, 3) for _ in range(15)]
    grips = [list(THINGS)[thing](rng, hand) for hand in hands]
    assert np.median([hand.gap(grip.pose) for hand, grip in zip(hands, grips, strict=True)]) > 0.01
    for hand, grip in zip(hands, grips, strict=True):
        solid = grip.solids[0]
        joints = (hand.joints_of(grip.pose)[:, 2:] - grip.in_palm[:, 3]) @ grip.in_palm[:, :3] - solid.centre
        assert np.linalg.norm(np.maximum(np.abs(joints) - solid.radii, 0), axis=-1).min() < 0.016


@pytest.mark.parametrize("seed", range(12))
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
    performer = performer_of(seed, left, swipes=True)
    first = performer.pose
    GESTURES[name].perform(performer)
    poses = np.concatenate([first[None], *performer.script.poses])
    assert performer.script.strokes
    for label in performer.script.strokes:
        stroke = poses[label.start_us // FRAME_US : label.end_us // FRAME_US + 1]
        along, air = np.array([nearest_on_index(performer.hand, pose) for pose in stroke]).T
        assert (along[-1] - along[0]) * toward_tip > 0.010
        assert np.linalg.norm(np.subtract(*performer.hand.tip(THUMB, stroke[[0, -1]]))) < 0.040
        assert air.min() < 0.005


def test_the_thumbs_tip_travels_at_least_12_mm_in_a_swipe():
    travels = [
        np.linalg.norm(
            np.diff(hand.tip(THUMB, performance.poses[[start // FRAME_US, end // FRAME_US]]), axis=0)
        )
        for hand, performance in performances("gesturing")
        for name, start, end in performance.strokes
        if name != "pinch"
    ]
    assert len(travels) > 80
    assert min(travels) > 0.012


def test_the_chain_makes_each_gesture_often():
    names = [
        g.name for _, performance in performances("gesturing") for g in pair_closures(performance.strokes)
    ]
    assert all(names.count(name) / len(names) > 0.1 for name in GESTURES)
    assert len(names) / (60 * DURATION_US / 1e6) > 0.55


def test_touching_has_hysteresis():
    gaps = np.array([20, 4, 1, 4, 1, 7, 4]) / 1000
    assert touching(gaps).tolist() == [False, False, True, True, True, False, False]


@pytest.mark.parametrize(
    ("least_mm", "meant", "expected"),
    [
        (0, [], None),
        (5, [], None),
        (15, [], []),
        (15, [Span("pinch", 0, 80_000)], None),
        (0, [Span("pinch", 0, 80_000)], [Span("pinch", 0, 48_000)]),
    ],
)
def test_a_move_stands_only_if_the_tips_did_as_meant(least_mm, meant, expected):
    gaps = np.array([50, 45, 40, 35, 30, 20, *[least_mm] * 5, 30]) / 1000
    assert measured_strokes(gaps, np.zeros(len(gaps), bool), meant, 0, -1_000_000) == expected


def test_closures_pair_greedily():
    strokes = [Span("pinch", (ms - 100) * 1000, ms * 1000) for ms in (200, 640, 900, 1600, 1800)]
    assert pair_closures(strokes) == [
        Span("double_pinch", 100_000, 640_000),
        Span("pinch", 800_000, 900_000),
        Span("double_pinch", 1_500_000, 1_800_000),
    ]


def test_a_gesture_is_as_likely_as_its_mirror_image():
    assert all(kind.weight == GESTURES[kind.mirror].weight for kind in GESTURES.values() if kind.mirror)


@pytest.mark.parametrize("activity", MEANT)
def test_each_stroke_ends_within_a_move_that_is_named_for_it(activity):
    names = {"swipe_left": {"swipe"}, "swipe_right": {"swipe"}}
    closing = {"pinch", "double pinch", "held pinch", "tap", "tap briefly"}
    for _, performance in performances(activity):
        for stroke in performance.strokes:
            [move] = [each for each in performance.moves if each.start_us < stroke.end_us <= each.end_us]
            assert move.name in names.get(stroke.name, closing)


def test_a_world_sets_how_long_a_pinch_is_held():
    for seed in range(5):
        closed = perform(performer_of(seed, hold_s=(3, 3)), "holding", 12_000_000).closed
        edges = np.flatnonzero(np.diff(closed, prepend=False, append=False)).reshape(-1, 2)
        whole = [(end - start) * FRAME_US / 1e6 for start, end in edges if start > 0 and end < len(closed)]
        assert whole == pytest.approx([3] * max(len(whole), 1), abs=0.35)
