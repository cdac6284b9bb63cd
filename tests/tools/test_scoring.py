from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gestured import Gesture
from gestured.tools.labels import Label
from gestured.tools.scoring import Counts, Score, score_recording

PINCH = Label("pinch", 1_000_000, 1_200_000)
MINUTE_US = 60_000_000


def seen(t_us, name="pinch"):
    return Gesture(name, 0.9, "right", t_us)


@pytest.mark.parametrize(("t_us", "hit"), [(999_999, 0), (1_000_000, 1), (2_000_000, 1), (2_000_001, 0)])
def test_a_label_is_open_from_its_start_to_800_ms_past_its_end(t_us, hit):
    assert score_recording([seen(t_us)], [PINCH], MINUTE_US).gestures == {
        "pinch": Counts(hit, 1 - hit, 1 - hit)
    }


def test_a_repeat_is_false():
    score = score_recording([seen(1_300_000), seen(1_400_000)], [PINCH], MINUTE_US)
    counts = score.gestures["pinch"]
    assert (counts.precision, counts.recall, counts.f1) == (0.5, 1, pytest.approx(2 / 3))
    assert (score.delays_us, score.false_per_hour) == ([100_000], 60)


def test_the_wrong_gesture_is_both_false_and_a_miss():
    score = score_recording([seen(1_300_000, "swipe_left")], [PINCH], MINUTE_US, "a.raw")
    assert score.gestures == {"pinch": Counts(fn=1), "swipe_left": Counts(fp=1)}
    assert [(miss.recording, miss.label) for miss in score.misses] == [("a.raw", PINCH)]


def test_scores_add_up_and_each_gesture_weighs_the_same():
    hit = score_recording([seen(1_300_000)], [PINCH], MINUTE_US)
    idle = score_recording([seen(5, "swipe_left")], [], MINUTE_US)
    total = sum([hit, hit, idle], Score())
    assert total.gestures == {"pinch": Counts(tp=2), "swipe_left": Counts(fp=1)}
    assert (total.macro_f1, total.false_per_hour) == (0.5, 20)


def test_nothing_to_count_divides_nothing_by_zero():
    score = score_recording([], [], 0)
    assert (score.gestures, score.macro_f1, score.false_per_hour, Counts().f1) == ({}, 0, 0, 0)


TIMES = st.integers(0, 30).map(lambda tenths: tenths * 100_000)


@settings(derandomize=True, deadline=None)
@given(st.lists(TIMES, min_size=4, max_size=4), st.lists(st.tuples(TIMES, TIMES), max_size=4))
def test_no_other_matching_has_more_hits(times, spans):
    labels = [Label("pinch", *sorted(span)) for span in spans]
    most = max(
        sum(label.start_us <= t <= label.end_us + 800_000 for label, t in zip(labels, order, strict=False))
        for order in permutations(times)
    )
    score = score_recording(map(seen, times), labels, MINUTE_US)
    assert score.gestures == {"pinch": Counts(most, len(times) - most, len(labels) - most)}
