from dataclasses import replace

from tests.scripts import brief, decide, decisions, readings, steps

WAKE = {"wake": "double_pinch", "awake_s": 0.8}


def test_nothing_is_sent_until_the_wake_gesture_which_is_itself_not_sent():
    assert decide("L.P.......P.P=.R", events="pinch,hand", **WAKE) == [
        ("wake", 12),
        ("right in", 12),
        ("swipe_right", 15),
    ]


def test_awake_it_gets_the_wake_gesture_like_any_other():
    assert decide("P.P.P.P", **WAKE) == [("wake", 2), ("double_pinch", 6)]


def test_each_gesture_puts_sleep_off():
    assert decide("P.P" + "." * 9 + "L" + "." * 10 + "R", **WAKE) == [
        ("wake", 2),
        ("swipe_left", 12),
        ("sleep", 22),
    ]


def test_the_default_is_8_s_and_a_long_silence_does_not_change_when():
    every = steps("P.P" + " " * 2000)
    for given in (every, [*every[:3], every[-1]]):
        assert [brief(each) for each in decisions(given, wake="double_pinch")] == [
            ("wake", 2),
            ("sleep", 102),
        ]


def test_without_double_pinch_it_wakes_on_one_and_then_gets_pinches_at_once():
    assert decide("P.P.P.P", gestures="pinch", **WAKE) == [("wake", 2), ("pinch", 4), ("pinch", 6)]


def test_a_pinch_made_in_time_is_not_lost_to_its_own_wait():
    assert decide("P.P" + "." * 8 + "P" + "." * 6, **WAKE) == [("wake", 2), ("pinch", 17)]


def test_a_pinch_made_asleep_does_not_come_out_after_waking():
    left = readings(".P.........", hand="left", track=1)
    assert decide("P.P", left, **WAKE) == [("wake", 2)]


def test_it_stays_awake_during_a_hold():
    found = decide("P.P.P" + "=" * 30 + "." * 12, gestures="swipe_left", events="pinch", **WAKE)
    assert found == [("wake", 2), ("down", 4), ("up", 35), ("sleep", 45)]


def test_the_other_hand_does_not_wake_it():
    assert decide("P.P.L", hand="left", **WAKE) == []


def test_a_new_stream_begins_asleep():
    *before, final = steps("P.P.")
    given = [*before, replace(final, last=True), *steps("L")]
    assert [brief(each) for each in decisions(given, **WAKE)] == [("wake", 2), ("sleep", 3)]
