import numpy as np
import pytest

from gestured.recognition.surface import SurfaceSpec
from gestured_train.learning.data import CropBatches, Mined, Steps, is_stroke
from gestured_train.learning.mining import misread_steps
from gestured_train.learning.traces import RUN_STEPS, Traces
from gestured_train.simulation.episode import Episode
from gestured_train.simulation.gestures import CLASSES
from gestured_train.simulation.labelling import TRUTH_DTYPE
from gestured_train.simulation.settings import World
from gestured_train.simulation.shards import write_shard


@pytest.mark.parametrize(
    ("row", "score", "misread"),
    [
        (5, 0.9, [3, 4, 5]),
        (5, 0.2, []),
        (10, 0.9, []),
        (13, 0.9, []),
        (15, 0.9, [14, 15]),
        (21, 0.9, [20, 21]),
    ],
)
def test_a_false_gesture_is_mined_with_its_lead_up_and_a_true_one_is_not(row, score, misread):
    """Two episodes of twenty steps, with a pinch at step 10 of the first."""
    truth, published = np.zeros(40, TRUTH_DTYPE), np.zeros(40)
    truth["step"], truth["label"], truth["tolerated"] = np.arange(40) % 20, CLASSES.index("rest"), -1
    truth["label"][10], published[row] = CLASSES.index("pinch"), score
    assert np.flatnonzero(misread_steps(published, truth, 80_000)).tolist() == misread


def test_a_second_round_dwells_on_what_was_mined_where_the_tracker_aimed(tmp_path):
    write_shard(tmp_path, [Episode(World(), [0], 2, "fidgeting")], SurfaceSpec(), whole_sensor=False)
    steps = Steps.read([tmp_path], SurfaceSpec())
    assert not is_stroke(steps.truth).any()
    aims = np.column_stack([steps.truth["box"], np.zeros((25, 2)), np.full((25, 2), 0.125)])
    _, truth = CropBatches(steps, 8, Mined(aims, np.arange(25) == 7))(np.random.default_rng(0), 1000, 1.0)
    counts = np.bincount(truth["step"])
    assert counts[7] > 3 * np.delete(counts, 7).max()
    assert np.mean(truth["aim"][:, 5] == 0.125) == pytest.approx(0.65, abs=0.05)


def test_a_run_to_a_mined_step_gives_it_its_past_and_skips_unread_steps():
    seen = np.arange(400) % 3 > 0
    [run] = Traces(None, seen, None).runs_to(np.array([301]))
    assert len(run) == RUN_STEPS and seen[run].all()
    assert run[RUN_STEPS - 5] == 301
