import json
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from gestured import read_raw
from gestured.errors import GesturedError
from gestured.events import EVENT_DTYPE
from gestured.server.trials import trial as trial_module
from gestured.server.trials.trial import Plan, Trial
from gestured.sources.source import Interrupted, Opened, Reached
from gestured.tools.labels import labels_path, read_labels
from gestured.tools.scoring import GRACE_US

STEP_US = 80_000
ORIGIN_US = 1000 * STEP_US


def begin(folder, **changes):
    cues = []
    plan = {"gestures": ["pinch", "swipe_left"], "repeats": 10, "limit_s": 1, "rest_s": 1, "wearer": "ann"}
    return Trial(folder, Plan(**plan | changes), STEP_US, cues.append), cues


def play(trial, until):
    """One event in each step. Returns their times."""
    times = []
    while not until():
        times.append(ORIGIN_US + len(times) * STEP_US + 7)
        trial.take(np.array([(1, 2, 1, times[-1])], EVENT_DTYPE))
    return times


def saved_times(trial):
    return [t for events in read_raw(trial.path) for t in events["t"].tolist()]


def notes(trial):
    return json.loads(trial.path.with_suffix(".trial.json").read_bytes())


def test_a_whole_trial_saves_every_event_and_a_label_for_each_prompt(tmp_path):
    trial, cues = begin(tmp_path, notes='=1+1, "ok"\n☃')
    times = play(trial, lambda: None in cues)
    labels = read_labels(labels_path(trial.path))
    assert saved_times(trial) == [t - ORIGIN_US for t in times]
    assert [label.gesture for label in labels] == [cue.gesture for cue in cues if cue and cue.gesture]
    assert Counter(label.gesture for label in labels) == {"pinch": 10, "swipe_left": 10}
    assert {label.end_us - label.start_us for label in labels} == {1_000_000}
    assert all(first.end_us + GRACE_US < second.start_us for first, second in pairwise(labels))
    assert (notes(trial)["notes"], notes(trial)["interruption"]) == ('=1+1, "ok"\n☃', None)
    assert len(list(trial.path.parent.iterdir())) == 3


def test_trials_differ_in_order_and_never_share_a_file(tmp_path):
    first, second = (begin(tmp_path, repeats=50)[0] for _ in range(2))
    assert first.prompts != second.prompts
    assert first.path != second.path


def test_prompts_go_on_in_a_still_scene(tmp_path):
    trial, cues = begin(tmp_path, repeats=1)
    for step in range(100):
        trial.take(Reached(step * STEP_US))
    assert (len(trial.labels), cues[-1], trial.interruption) == (2, None, None)


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        (Opened(320, 320, ""), "restarted"),
        (Interrupted(0), "lost events"),
        (Reached(0), "clock jumped"),
        (Reached(2 * ORIGIN_US), "clock jumped"),
    ],
)
def test_a_prompt_cut_short_leaves_no_label_and_no_events(tmp_path, item, cause):
    trial, cues = begin(tmp_path)
    times = play(trial, lambda: cues and cues[-1].gesture and cues[-1].done == 2)
    trial.take(np.array([(1, 2, 1, times[-1] + STEP_US)], EVENT_DTYPE))
    trial.take(item)
    assert len(read_labels(labels_path(trial.path))) == notes(trial)["done"] == 2
    assert saved_times(trial) == [t - ORIGIN_US for t in times]
    assert cause in notes(trial)["interruption"]


@pytest.mark.parametrize(
    ("wearer", "name"), [("../../up", "up"), ("/etc", "etc"), ("..", "wearer"), ("Zoë 2\0", "Zoë-2")]
)
def test_any_name_stays_inside_the_folder(tmp_path, wearer, name):
    assert begin(tmp_path, wearer=wearer)[0].path.parent == tmp_path / name


def test_a_filling_disk_ends_a_trial_and_refuses_the_next(tmp_path, monkeypatch):
    trial, cues = begin(tmp_path)
    monkeypatch.setattr(trial_module, "MIN_FREE_BYTES", 1 << 62)
    play(trial, lambda: None in cues)
    assert "Make room" in trial.interruption
    with pytest.raises(GesturedError, match="Make room"):
        begin(tmp_path)
