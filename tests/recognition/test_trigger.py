import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gestured.decisions.trigger import Gesture, Trigger
from gestured.recognition.models.stages import Reading
from gestured.recognition.tracking.crop import Aim

CLASSES = ("rest", "swipe_left", "swipe_right", "pinch", "double_pinch", "swipe_return")
STEPS = {
    ".": {"rest": 1.0},
    "L": {"swipe_left": 0.9},
    "l": {"swipe_left": 0.6},
    "R": {"swipe_right": 0.9},
    "P": {"pinch": 0.9},
    "D": {"double_pinch": 0.9},
    "p": {"pinch": 0.45, "double_pinch": 0.35},
    "~": {"swipe_return": 1.0},
}


def reading(letter, hand="right"):
    scores = np.array([STEPS[letter].get(name, 0) for name in CLASSES], np.float32)
    return Reading(1.0, Aim(160, 160, 50, left=hand == "left"), scores)


def run(script, published=CLASSES[1:5], pairing_us=480_000):
    """One letter is one step. Returns the paired and the immediate gestures, as (name, step)."""
    trigger = Trigger(CLASSES, published, 0.65, pairing_us)
    updates = [trigger.update(step * 80_000, reading(letter)) for step, letter in enumerate(script)]
    return [
        [(gesture.gesture, gesture.t_us // 80_000) for gestures in stream for gesture in gestures]
        for stream in zip(*updates, strict=True)
    ]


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
        pytest.param("DDD.......", [("double_pinch", 0)], id="the network's double pinch"),
        pytest.param("PP.DD.......", [("double_pinch", 3)], id="both ways at once"),
        pytest.param("PPDDD.......", [("double_pinch", 2)], id="a second closure with no fall before it"),
        pytest.param("P.P.P......", [("double_pinch", 2), ("pinch", 10)], id="three pinches"),
        pytest.param("P.L.......", [("pinch", 2), ("swipe_left", 2)], id="a swipe keeps its place in line"),
    ],
)
def test_one_message_for_each_physical_gesture(script, expected):
    assert run(script)[0] == expected


@pytest.mark.parametrize(
    ("script", "steps"), [("PP..", [0]), ("P.P.", [0, 2]), ("PPDD", [0, 2]), ("DD", [0, 0])]
)
def test_the_immediate_stream_has_each_closure_at_once(script, steps):
    assert run(script)[1] == [("pinch", step) for step in steps]


def test_a_model_without_double_pinch_never_waits():
    assert run("P.P", published=["pinch"])[0] == [("pinch", 0), ("pinch", 2)]


def test_the_pairing_time_is_a_setting():
    assert run("P.P", pairing_us=0)[0] == [("pinch", 0), ("pinch", 2)]
    assert run("P........P", pairing_us=800_000)[0] == [("double_pinch", 9)]


def test_a_waiting_pinch_is_flushed_once_with_its_own_confidence_and_hand():
    trigger = Trigger(CLASSES, CLASSES[1:5], 0.65, 480_000)
    trigger.update(80_000, reading("P", "left"))
    assert trigger.flush(160_000) == [Gesture("pinch", 0.9, "left", 160_000)]
    assert trigger.flush(240_000) == []


@settings(derandomize=True, deadline=None)
@given(st.text(list(STEPS), max_size=40))
def test_both_streams_tell_of_the_same_strokes_in_the_same_order(script):
    paired, immediate = run(script + "." * 7)
    strokes = [part for name, _ in paired for part in (["pinch"] * 2 if name == "double_pinch" else [name])]
    assert strokes == [name for name, _ in immediate]
    assert paired == sorted(paired, key=lambda gesture: gesture[1])
