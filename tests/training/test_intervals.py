import pytest

from gestured.tools.scoring import Outcome, Score
from gestured_train.evaluation.intervals import f1_interval

PINCH = Outcome("", "pinch", 0)


def test_wearers_who_are_all_alike_leave_no_doubt():
    assert f1_interval([Score([PINCH] * 3, [PINCH], [PINCH])] * 10, ["pinch"]) == [0.75, 0.75]


@pytest.mark.parametrize("each", [1, 50])
def test_the_interval_follows_the_number_of_wearers_and_not_of_their_gestures(each):
    scores = [Score(hits=[PINCH] * each)] * 50 + [Score(misses=[PINCH] * each)] * 50
    # Recall is a binomial share of 100, so it lies from 0.4 to 0.6, and F1 is 2r / (1 + r).
    assert f1_interval(scores, ["pinch"]) == pytest.approx([0.8 / 1.4, 1.2 / 1.6], abs=0.01)
