import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gestured.recognition.models.format1.crop import Aim
from gestured.recognition.models.format1.tracker import LOCATE_EVERY, Correction, Tracker

HERE, ELSEWHERE = Aim(100, 100, 50), Aim(250, 200, 40, heading=1, left=True)


def correction(seen=20, lost=-20, **changes):
    return Correction(*[0.0] * 6, other_hand=-5, seen=seen, lost=lost)._replace(**changes)


@pytest.fixture
def tracker():
    tracker = Tracker(memory_steps=4)
    tracker.offer(HERE, 1.0)
    tracker.correct(correction())
    return tracker


def test_a_doubtful_find_is_not_followed():
    tracker = Tracker(memory_steps=4)
    tracker.offer(HERE, 0.2)
    assert tracker.aim is None and tracker.needs_locator


def test_a_correction_is_along_the_crops_own_axes():
    turned = Aim(100, 100, 50, heading=math.pi / 2, left=True, vx=2)
    aim = correction(across=0.1, down=0.2, turn=0.3, faster_down=0.02, other_hand=1).apply(turned)
    assert aim == pytest.approx(Aim(92, 95, 50, math.pi / 2 - 0.3, False, 1, 0))


def test_the_locator_rests_while_the_hand_is_held(tracker):
    needs = []
    for _ in range(2 * LOCATE_EVERY):
        needs.append(tracker.needs_locator)
        if needs[-1]:
            tracker.offer(HERE, 1.0)
        tracker.correct(correction())
    assert needs == [False, False, True] * 2


def test_the_locator_runs_at_once_when_the_hand_is_lost(tracker):
    tracker.correct(correction(seen=-20, lost=20))
    assert tracker.needs_locator
    assert tracker.presence == pytest.approx(0, abs=1e-6)


def test_a_nearby_find_only_nudges_the_aim(tracker):
    tracker.offer(Aim(120, 100, 50, left=True), 1.0)
    assert tracker.aim == pytest.approx(Aim(103, 100, 50))


def test_the_aim_leaves_only_for_a_likely_hand(tracker):
    tracker.offer(ELSEWHERE, 0.45)
    assert tracker.aim == HERE
    tracker.offer(ELSEWHERE, 0.9)
    assert tracker.aim == ELSEWHERE


def test_a_still_hand_does_not_drift_and_is_forgotten_in_time(tracker):
    tracker.correct(correction(seen=-20, faster_across=0.1))
    assert tracker.aim == pytest.approx(HERE, abs=1e-6)
    aims = [tracker.wait() or tracker.aim for _ in range(4)]
    assert aims == [HERE, HERE, HERE, None]


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.tuples(*[st.floats(-1e6, 1e6)] * 9), min_size=1, max_size=20))
def test_no_corrections_lead_the_aim_off_the_sensor(outputs):
    tracker = Tracker(memory_steps=4)
    tracker.offer(HERE, 1.0)
    for output in outputs:
        tracker.correct(Correction(*output))
        x, y, side, _, _, vx, vy = tracker.aim
        assert 0 <= min(x, y) <= max(x, y) <= 320
        assert max(side, abs(vx), abs(vy)) <= 130
        assert 0 <= tracker.presence <= 1
