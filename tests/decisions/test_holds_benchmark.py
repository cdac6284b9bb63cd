import numpy as np
import pytest

from benchmarks.holds import Figures, Truth
from tests.scripts import PALM_PX, STEP_US, decisions, readings, steps


def figures_of(script):
    """The hand really closes at step 2, moves half a palm a step to the upper right, and opens at step 12."""
    travel = np.clip(np.arange(20) - 2, 0, 9) * PALM_PX / 2
    centre = np.column_stack([40 + travel, 300 - travel])
    closed = (np.arange(20) >= 2) & (np.arange(20) < 12)
    hand = readings(script, x=list(centre[:, 0]), y=list(centre[:, 1]))
    figures = Figures()
    truth = Truth(STEP_US, closed, centre, np.full(20, PALM_PX), np.ones(20, bool))
    figures.add(truth, decisions(steps(hand), gestures=(), events="pinch"), STEP_US)
    return figures


def test_a_true_reading_has_no_error_and_a_late_one_its_delay():
    figures = figures_of("..P" + "=" * 11 + "....")
    assert (figures.press_delays_ms, figures.release_delays_ms, figures.cut_short) == ([0], [160], 0)
    assert (np.abs(figures.errors).max(), max(figures.drags)) == pytest.approx((0, 4.5 * 2**0.5))


def test_a_hold_that_is_missed_or_cut_short_is_counted():
    missed, cut = figures_of("." * 20), figures_of("..P===" + "." * 14)
    assert (missed.holds, missed.press_delays_ms, cut.cut_short, cut.release_delays_ms) == (1, [], 1, [])
    assert [row.figure for row in missed.rows()][::9] == ["0 of 1", "none to measure"]


@pytest.mark.parametrize(("held", "prompt"), [(12, "1 of 1"), (13, "0 of 1"), (3, "0 of 1")])
def test_a_release_is_prompt_only_within_three_steps_of_the_real_one(held, prompt):
    rows = {row.measure: row.figure for row in figures_of(("..P" + "=" * held).ljust(20, ".")).rows()}
    assert rows["Of those, released within 240 ms"] == prompt
