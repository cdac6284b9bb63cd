from dataclasses import replace

import numpy as np
import pytest

from gestured.protocol import LONGEST_HOLD_S
from tests.scripts import PALM_PX, STEP_US, brief, decide, decisions, readings, steps

PHASES = {"gestures": (), "events": "pinch"}
LONGEST = LONGEST_HOLD_S * 1_000_000 // STEP_US


def test_down_comes_at_once_while_the_pinch_waits_to_be_paired():
    assert decide("P=......", events="pinch") == [("down", 0), ("up", 2), ("pinch", 6)]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        pytest.param("P====.", [("up", 5)], id="held"),
        pytest.param("Q====.", [("up", 5)], id="closed lags by a step"),
        pytest.param("QQ===.", [("up", 5)], id="and the spike is wide"),
        pytest.param("Q....", [("up", 2)], id="too quick to be seen closed"),
        pytest.param("P=?==??=.", [("up", 8)], id="doubt is passed over"),
        pytest.param("Q???", [("up", 2)], id="never seen closed"),
        pytest.param("P=D=.", [("up", 2), ("down", 2), ("up", 4)], id="a second closure"),
        pytest.param("P=   ==.", [("up", 7)], id="unseen for a moment"),
        pytest.param("P=" + " " * 9, [("cancel", 8)], id="lost"),
        pytest.param("P= " + "_" * 9, [("cancel", 8)], id="lost, and then all is still"),
        pytest.param("P=" + "_" * 300 + "=.", [("up", 303)], id="still"),
        pytest.param("P=" + "_" * 400, [("cancel", LONGEST)], id="still for too long"),
        pytest.param("P" + "=" * 400 + ".", [("cancel", LONGEST)], id="held for too long"),
    ],
)
def test_a_press_ends_once(script, expected):
    assert decide(script, **PHASES) == [("down", 0), *expected]


def holding(chances, **traits):
    """A pinch, after which `closed` takes these values."""
    pinch, *held = readings("P" + "=" * len(chances), **traits)
    return [pinch, *(replace(each, closed=chance) for each, chance in zip(held, chances, strict=True))]


@pytest.mark.parametrize(
    ("chances", "up"),
    [
        pytest.param([0.9, 0.6, 0.4, 0.2, 0.1], 4, id="an opening over three steps"),
        pytest.param([*np.linspace(0.9, 0.15, 30), 0.9, 0.1], 32, id="fading, and then sure again"),
        pytest.param([*np.linspace(0.9, 0.3, 30), 0.06], 31, id="an opening after fading"),
        pytest.param(0.9 * 0.8 ** np.arange(20), 14, id="a slow opening"),
    ],
)
def test_a_quick_fall_of_closed_is_an_opening_and_its_fading_is_not(chances, up):
    assert decide(holding(chances), **PHASES) == [("down", 0), ("up", up)]


def test_a_drag_goes_on_after_closed_has_faded():
    hand = holding([*np.linspace(0.9, 0.3, 10), 0.3], x=[100] * 11 + [100 + PALM_PX])
    *_, last = decisions(steps(hand), **PHASES)
    assert (last.phase, last.dx) == ("move", 1)


@pytest.mark.parametrize(("script", "up"), [("PP...~~", 5), ("PP..L", 4)])
def test_a_model_without_closed_releases_on_the_return_or_a_swipe(script, up):
    assert decide(readings(script, spiky=False), **PHASES) == [("down", 0), ("up", up)]


def test_a_hold_goes_on_when_its_hand_is_found_again_as_a_new_track():
    assert decide(readings("P=___==.", track=[0] * 5 + [3]), **PHASES) == [("down", 0), ("up", 7)]


def test_the_end_of_the_stream_cancels():
    *before, final = steps("P==")
    assert [brief(each) for each in decisions([*before, replace(final, last=True)], **PHASES)] == [
        ("down", 0),
        ("cancel", 2),
    ]


def test_steps_that_a_silence_leaves_out_change_nothing():
    every = steps("..P.D==" + "_" * 600)
    parameters = {"events": "pinch,hand", "pairing_ms": 100}
    assert decisions([*every[:7], every[-1]], **parameters) == decisions(every, **parameters)


@pytest.mark.parametrize("hand", ["left", "right"])
def test_a_drag_is_in_palm_lengths_rightward_and_away_from_the_body(hand):
    share = np.clip(np.arange(30) / 10, 0, 1)
    path = {"x": list(100 + 2 * PALM_PX * share), "y": list(200 - PALM_PX * share)}
    down, *moves, up = decisions(steps(readings("P" + "=" * 28 + ".", hand=hand, **path)), **PHASES)
    assert (down.dx, down.dy, {each.phase for each in moves}) == (0, 0, {"move"})
    assert [each.dx for each in moves] == sorted(each.dx for each in moves)
    assert (up.phase, up.hand, up.dx, up.dy) == (
        "up",
        hand,
        pytest.approx(2, abs=0.04),
        pytest.approx(1, abs=0.04),
    )


def test_the_jolt_of_opening_is_not_a_drag():
    *_, up = decisions(steps(readings("P==?.", x=[100, 100, 100, 115, 130])), **PHASES)
    assert (up.phase, up.dx) == ("up", 0)


def test_jitter_is_smoothed_to_under_half():
    jitter = np.random.default_rng(0).normal(0, 0.06, 300)
    hand = readings("." * 10 + "P" + "=" * 289, x=list(160 + PALM_PX * jitter))
    places = {each.t_us // STEP_US: each.dx for each in decisions(steps(hand), **PHASES)}
    shown = [places[max(step for step in places if step <= now)] for now in range(10, 300)]
    assert np.std(shown) < jitter.std() / 2


def test_each_hand_holds_by_itself():
    found = decisions(steps("P====.", readings("..P.", hand="left", track=1)), **PHASES)
    assert [(each.hand, each.phase) for each in found] == [
        ("right", "down"),
        ("left", "down"),
        ("left", "up"),
        ("right", "up"),
    ]


def test_of_two_hands_taken_for_one_side_the_first_keeps_its_hold():
    assert decide("P====.", readings("..P.", x=60, track=1), **PHASES) == [("down", 0), ("up", 5)]
