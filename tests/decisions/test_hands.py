import pytest

from tests.scripts import decide, readings


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        pytest.param("..  ..  ..", [], id="glimpses"),
        pytest.param("...", [("right in", 2)], id="in view"),
        pytest.param("...     .     .", [("right in", 2)], id="dropouts"),
        pytest.param(
            "..." + " " * 8 + "...", [("right in", 2), ("right out", 9), ("right in", 13)], id="gone"
        ),
        pytest.param("..." + "_" * 400, [("right in", 2), ("right out", 377)], id="still for 30 s"),
    ],
)
def test_a_hand_comes_and_goes_with_hysteresis(script, expected):
    assert decide(script, events="hand") == expected


def test_a_middling_presence_changes_nothing_either_way():
    presence = [0.5] * 10 + [0.9] * 3 + [0.5] * 10 + [0.2]
    assert decide(readings("." * 40, presence=presence), events="hand") == [
        ("right in", 12),
        ("right out", 29),
    ]


def test_a_hand_that_turns_out_to_be_the_other_is_corrected():
    hand = readings("." * 12, x=160, hand=["right"] * 5 + ["left"])
    assert decide(hand, events="hand") == [("right in", 2), ("left in", 7), ("right out", 7)]


def test_the_hand_filter_holds_for_hands_too():
    assert decide("...", readings("...", hand="left", track=1), events="hand", hand="left") == [
        ("left in", 2)
    ]
