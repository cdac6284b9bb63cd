from gestured.decisions.recognizer import Step
from gestured.decisions.settling import SETTLE_US, Settling
from gestured.decisions.trigger import Gesture


def screened(settling, t_us, paired, immediate):
    lists = ([Gesture(name, 0.9, "right", t_us) for name in names] for names in (paired, immediate))
    step = settling.screen(Step(t_us, None, *lists))
    return [[gesture.gesture for gesture in gestures] for gestures in (step.gestures, step.immediate)]


def test_gestures_pass_except_just_after_a_break():
    settling, swipe = Settling(), ["swipe_left"]
    assert screened(settling, 80_000, swipe, swipe) == [swipe, swipe]
    settling.begin(1_000_000)
    assert screened(settling, 1_000_000 + SETTLE_US, swipe, swipe) == [[], []]
    assert screened(settling, 1_080_000 + SETTLE_US, swipe, swipe) == [swipe, swipe]


def test_a_pinch_seen_too_early_does_not_come_out_after_its_wait():
    settling, swipe = Settling(), ["swipe_left"]
    settling.begin(0)
    assert screened(settling, SETTLE_US, [], ["pinch"]) == [[], []]
    assert screened(settling, SETTLE_US + 400_000, ["pinch", *swipe], swipe) == [swipe, swipe]
    assert screened(settling, SETTLE_US + 2_000_000, ["pinch"], []) == [["pinch"], []]
