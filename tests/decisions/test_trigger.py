from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gestured.decisions.trigger import Gesture
from tests.scripts import LETTERS, MANIFEST, brief, decide, decisions, readings, steps

AT_ONCE = ("swipe_left", "swipe_right", "pinch")


@pytest.mark.parametrize("spiky", [True, False])
@pytest.mark.parametrize(
    ("script", "expected"),
    [
        pytest.param(".llll.", [], id="below the threshold"),
        pytest.param(".~~~.", [], id="a return is never published"),
        pytest.param(".lLLLl.", [("swipe_left", 2)], id="one message on the rising edge"),
        pytest.param("LlLlL", [("swipe_left", 0)], id="a wavering score"),
        pytest.param("LL~LL.LL", [("swipe_left", 0), ("swipe_left", 3), ("swipe_left", 6)], id="three quick"),
        pytest.param("LLRR", [("swipe_left", 0), ("swipe_right", 2)], id="there and back"),
        pytest.param("PPP....", [("pinch", 6)], id="a pinch waits out the pairing time"),
        pytest.param("pp.....", [("pinch", 6)], id="a pinch split between both classes"),
        pytest.param("PP....PP.......", [("double_pinch", 6)], id="two pinches just in time"),
        pytest.param("PP.....PP.....", [("pinch", 6), ("pinch", 13)], id="two pinches too far apart"),
        pytest.param("PP.....DD.....", [("pinch", 6), ("pinch", 13)], id="too far apart for the network too"),
        pytest.param("DD........", [("double_pinch", 0)], id="the network's double pinch"),
        pytest.param("PP.DD.......", [("double_pinch", 3)], id="both ways at once"),
        pytest.param("PPDD........", [("double_pinch", 2)], id="a second closure with no fall before it"),
        pytest.param("P.P.P......", [("double_pinch", 2), ("pinch", 10)], id="three pinches"),
        pytest.param("P.L.......", [("pinch", 2), ("swipe_left", 2)], id="a swipe keeps its place in line"),
    ],
)
def test_one_message_for_each_physical_gesture(script, expected, spiky):
    assert decide(readings(script, spiky=spiky)) == expected


@pytest.mark.parametrize(
    ("script", "closures"),
    [
        ("P.D.D.D.", [0, 2, 4, 6]),
        ("PvDvDvDv", [0, 2, 4, 6]),
        ("PvPvPv", [0, 2, 4]),
        ("PPDD.DDD.", [0, 2, 5, 7]),
        ("P...P..D..P", [0, 4, 7, 10]),
        ("PD..", [0]),
        ("D", [0, 0]),
    ],
)
def test_every_spike_of_tapping_fires_once(script, closures):
    assert decide(script, gestures=["pinch"]) == [("pinch", step) for step in closures]


def test_a_low_threshold_does_not_split_a_spike():
    assert decide("vPv.", gestures=["pinch"], threshold=0.3) == [("pinch", 0)]


def test_a_plateau_is_one_closure_however_long():
    assert decide(readings("PPDDDDD......", spiky=False)) == [("double_pinch", 2)]
    assert decide(readings("PvPvP..", spiky=False)) == [("pinch", 6)]


def test_a_model_without_double_pinch_never_waits():
    manifest = SimpleNamespace(**vars(MANIFEST) | {"published": ("pinch",)})
    assert decide("P.P", manifest=manifest) == [("pinch", 0), ("pinch", 2)]


def test_the_pairing_time_is_a_setting():
    assert decide("P.P", pairing_ms=0) == [("pinch", 0), ("pinch", 2)]
    assert decide("P........P", pairing_ms=800) == [("double_pinch", 9)]
    assert decide("P......P.......", pairing_ms=500) == [("pinch", 7), ("pinch", 14)]


def test_the_last_step_flushes_a_waiting_pinch_with_its_own_confidence_and_hand():
    first, second = steps(readings("P.", hand="left"))
    assert decisions([first, replace(second, last=True), second]) == [Gesture("pinch", 0.9, "left", 80_000)]


def test_a_left_pinch_and_then_a_right_one_are_no_double_pinch():
    found = decisions(steps(readings("P........", hand="left", track=1), "..P......"))
    assert [(*brief(each), each.hand) for each in found] == [("pinch", 6, "left"), ("pinch", 8, "right")]


def test_a_track_that_leaps_to_the_other_hand_makes_no_double_pinch():
    assert decide(readings("P.P......", hand=["left", "left", "right"])) == [("pinch", 6), ("pinch", 8)]


def test_one_hands_swipe_does_not_break_the_others_double_pinch():
    assert decide("P...P", readings("..L..", hand="left", track=1)) == [
        ("swipe_left", 2),
        ("double_pinch", 4),
    ]


@pytest.mark.parametrize(
    "hand",
    [
        pytest.param(readings("..P.P", x=160, hand=["left"] * 3 + ["right"]), id="changes its side"),
        pytest.param(
            readings("..P P", x=[160] * 4 + [190], track=[0] * 4 + [7]), id="is found as a new track"
        ),
        pytest.param(readings("..P_P", track=[0] * 4 + [7]), id="rests and is found as a new track"),
    ],
)
def test_a_double_pinch_survives_a_hand_that(hand):
    assert decide(hand) == [("double_pinch", 4)]


def test_one_step_of_doubt_does_not_change_a_hands_side():
    (gesture,) = decisions(steps(readings("....L", x=160, hand=["left"] * 4 + ["right"])), hand="left")
    assert gesture.hand == "left"


@pytest.mark.parametrize("twin", ["  P ", "  .P", "..P.", "  P......."])
@pytest.mark.parametrize("order", [1, -1])
def test_two_tracks_on_one_hand_give_one_gesture(twin, order):
    hands = [readings("..P......."), readings(twin, track=1, x=205, hand="left")][::order]
    assert decide(*hands) == [("pinch", 8)]


@settings(derandomize=True, deadline=None)
@given(st.text([*LETTERS, " ", "_"], max_size=40), st.booleans())
def test_pairing_tells_of_the_same_strokes_in_the_same_order(script, spiky):
    hand = readings(script + "." * 7, spiky=spiky)
    paired = decide(hand)
    strokes = [part for name, _ in paired for part in (["pinch"] * 2 if name == "double_pinch" else [name])]
    assert strokes == [name for name, _ in decide(hand, gestures=AT_ONCE)]
    assert paired == sorted(paired, key=lambda gesture: gesture[1])
