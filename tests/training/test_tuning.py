"""How fine-tuning divides recordings, and where it puts a stroke inside a loose label."""

from types import SimpleNamespace

import numpy as np
import pytest

from gestured.errors import GesturedError
from gestured.tools.labels import Label
from gestured.tools.scoring import GRACE_US
from gestured_train.learning.traces import STEP_DTYPE, Traces
from gestured_train.simulation.gestures import CLASSES, GESTURES
from gestured_train.tuning.clips import Clip, hold_out
from gestured_train.tuning.lessons import Lesson, align, share_labels

MANIFEST = SimpleNamespace(classes=CLASSES, published=tuple(GESTURES), step_us=80_000)
PROMPTS = [Label("pinch", start_us, start_us + 2_000_000) for start_us in range(0, 28_000_000, 3_500_000)]


def aligned(labels, peaks, presence=1.0):
    """Forty steps, where step n ends at n times 80 ms. Gives the steps that must and may be each gesture."""
    steps = np.array([(row * 80_000, presence, False, 0) for row in range(40)], STEP_DTYPE)
    scores = np.zeros((40, len(CLASSES)))
    for row, name, score in peaks:
        scores[row, CLASSES.index(name)] = score
    allowed, unseen = align(Lesson(Traces(None, np.ones(40, bool), steps), labels), scores, MANIFEST)
    must = {row: CLASSES[each.argmax()] for row, each in enumerate(allowed) if each.sum() == 1}
    assert np.delete(allowed, list(must), axis=0)[:, len(GESTURES) :].all()
    may = {name: np.flatnonzero(allowed[:, column]).tolist() for column, name in enumerate(GESTURES)}
    return must, {name: rows for name, rows in may.items() if rows}, unseen


def test_a_prompts_stroke_is_its_likeliest_step():
    peaks = [(12, "swipe_left", 0.2), (20, "swipe_left", 0.1), (20, "pinch", 0.8), (35, "swipe_left", 0.9)]
    assert aligned([Label("swipe_left", 0, 2_000_000)], peaks) == (
        {12: "swipe_left"},
        {"swipe_left": list(range(9, 16))},
        0,
    )


def test_a_stroke_is_not_put_where_it_has_barely_begun():
    assert aligned([Label("pinch", 0, 2_000_000)], [(2, "pinch", 0.9), (9, "pinch", 0.1)])[0] == {9: "pinch"}


def test_quick_repeats_do_not_share_a_step():
    labels = [Label("swipe_left", 600_000, 800_000), Label("swipe_left", 850_000, 1_200_000)]
    peaks = [(11, "swipe_left", 0.9), (12, "swipe_left", 0.8), (15, "swipe_left", 0.3)]
    assert list(aligned(labels, peaks)[0]) == [11, 15]


def test_a_double_pinchs_first_closure_may_be_a_pinch():
    must, may, _ = aligned([Label("double_pinch", 0, 2_000_000)], [(20, "double_pinch", 0.5)])
    assert must == {20: "double_pinch"}
    assert (may["pinch"][0], may["double_pinch"][0]) == (12, 17)


def test_a_label_with_no_hand_found_teaches_nothing_either_way():
    assert aligned([Label("pinch", 0, 160_000)], [], presence=0.2) == ({}, {"pinch": [1, 2, 3, 4, 5]}, 1)


def test_of_two_hands_the_one_that_seems_to_gesture_learns_the_label():
    labels = [Label("pinch", 0, 1_000_000), Label("swipe_left", 2_000_000, 2_500_000)]
    steps = np.array([(row * 80_000, 1, False, 0) for row in range(40)], STEP_DTYPE)
    scores = np.zeros((2, 40, len(CLASSES)))
    scores[:, 10, CLASSES.index("pinch")] = 0.1, 0.3
    scores[:, 30, CLASSES.index("swipe_left")] = 0.2, 0.0
    hands = share_labels([Lesson(Traces(None, None, steps), labels)] * 2, scores, CLASSES)
    assert [hand.labels for hand in hands] == [labels[1:], labels[:1]]


@pytest.mark.parametrize(("share", "counts"), [(0.01, (1, 1)), (0.25, (2, 1)), (0.99, (7, 1))])
def test_both_sides_get_whole_recordings_of_both_kinds(share, counts):
    clips = [Clip(number, PROMPTS if number < 8 else []) for number in range(10)]
    learnt, held = hold_out(clips, share, seed=0)
    assert sorted(clip.recording for clip in learnt + held) == list(range(10))
    assert (sum(bool(clip.labels) for clip in held), sum(not clip.labels for clip in held)) == counts


def test_a_lone_recording_is_cut_between_prompts():
    [learnt], [held] = hold_out([Clip(None, PROMPTS)], 0.25, seed=0)
    assert (learnt.labels, held.labels) == (PROMPTS[:6], PROMPTS[6:])
    assert PROMPTS[5].end_us + GRACE_US <= learnt.during.end_us < held.during.start_us <= PROMPTS[6].start_us


def test_one_gesture_is_too_few_to_hold_any_out():
    with pytest.raises(GesturedError, match="add another recording"):
        hold_out([Clip(SimpleNamespace(path="one.raw"), PROMPTS[:1])], 0.25, seed=0)
