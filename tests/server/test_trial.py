import asyncio
import json
import random
import threading
import unicodedata
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from pydantic import ValidationError

from gestured import read_raw
from gestured.errors import GesturedError
from gestured.events import EVENT_DTYPE
from gestured.server.trials import files as files_module
from gestured.server.trials import worker as worker_module
from gestured.server.trials.files import TrialFiles
from gestured.server.trials.plan import Plan
from gestured.server.trials.trial import UNFINISHED, Trial
from gestured.server.trials.wearers import wearer_folder
from gestured.sources.raw import RawRecording
from gestured.sources.source import Interrupted, Opened, Reached
from gestured.tools.labels import labels_path, read_labels
from gestured.tools.scoring import GRACE_US

STEP_US = 80_000
ORIGIN_US = 1000 * STEP_US
PLAN = {"gestures": ["pinch", "swipe_left"], "repeats": 10, "limit_s": 1, "rest_s": 1, "wearer": "ann"}
RELEASED_NOTES = {
    "gestures": ["pinch"], "repeats": 15, "limit_s": 2.0, "rest_s": 1.5, "wearer": "Zoë 2", "hand": "right",
    "experience": None, "hand_length_cm": None, "skin_tone": None, "lighting": "", "motion": "", "notes": "",
    "labels_span": "prompt", "prompts": 15, "done": 15, "interruption": None,
}  # fmt: skip


class Rig:
    """A trial with one event in each step. The event's x is the number of the cue that was last told."""

    def __init__(self, folder, **changes):
        plan, self.folder, self.cues, self.times = Plan(**PLAN | changes), folder, [], []
        self.trial = Trial(TrialFiles(folder, plan.wearer, {}), plan, STEP_US, {}, self.cues.append)

    @property
    def cue(self):
        return self.cues[-1]

    def step(self, confirm=True):
        number = self.cue.number if self.cues and self.cue else 0
        if confirm:
            self.trial.shown(number)
        self.times.append(ORIGIN_US + len(self.times) * STEP_US + 7)
        self.trial.take(np.array([(number % 320, 2, 1, self.times[-1])], EVENT_DTYPE))

    def play(self, **until):
        """To the end, or to the cue with these fields."""
        while not self.cues or not (
            self.cue is None or (until and all(getattr(self.cue, key) == until[key] for key in until))
        ):
            self.step()
        return self

    def saved(self):
        (path,) = self.folder.rglob("*.raw")
        notes = json.loads(path.with_suffix(".trial.json").read_bytes())
        return np.concatenate(list(read_raw(path))), read_labels(labels_path(path)), notes


def test_a_whole_trial_saves_every_event_and_a_label_for_each_prompt(tmp_path):
    rig = Rig(tmp_path, notes='=1+1, "ok"\n☃').play()
    events, labels, notes = rig.saved()
    assert events["t"].tolist() == [t - ORIGIN_US for t in rig.times]
    assert [label.gesture for label in labels] == [cue.gesture for cue in rig.cues if cue and cue.gesture]
    assert Counter(label.gesture for label in labels) == {"pinch": 10, "swipe_left": 10}
    assert {label.end_us - label.start_us for label in labels} == {1_000_000}
    assert all(first.end_us + GRACE_US < second.start_us for first, second in pairwise(labels))
    assert (notes["notes"], notes["interruption"]) == ('=1+1, "ok"\n☃', None)
    assert notes.keys() > RELEASED_NOTES.keys()
    assert len(list(tmp_path.rglob("*"))) == 4


def test_trials_differ_in_order_and_never_share_a_file(tmp_path):
    first, second = (Rig(tmp_path, repeats=50).play(saved=1).trial for _ in range(2))
    assert first.prompts != second.prompts
    assert first.files.path != second.files.path


def test_prompts_go_on_in_a_still_scene(tmp_path):
    rig = Rig(tmp_path, repeats=1)
    for step in range(100):
        rig.trial.take(Reached(step * STEP_US))
        rig.trial.shown(len(rig.cues))
    assert (len(rig.trial.labels), rig.cue, rig.trial.interruption) == (2, None, None)
    recording = RawRecording(rig.trial.files.path)
    assert not any(map(len, recording))
    assert recording.end_us > rig.trial.labels[-1].end_us


def test_a_prompt_that_is_shown_late_still_gets_its_whole_time(tmp_path):
    rig = Rig(tmp_path).play(part="prompt")
    for _ in range(5):
        rig.step(confirm=False)
    label = rig.play().saved()[1][0]
    assert label.end_us - label.start_us == 1_000_000 + 5 * STEP_US


@pytest.mark.parametrize("part", ["prompt", "rest"])
def test_a_prompt_counts_only_if_the_page_showed_it_and_then_the_rest(tmp_path, part):
    rig = Rig(tmp_path).play(part="prompt", begun=3)
    prompted_us = rig.times[-1] - ORIGIN_US
    rig.play(part=part)
    for _ in range(200):
        rig.step(confirm=False)
    rig.trial.stop("no answer")
    events, labels, notes = rig.saved()
    assert (len(labels), notes["done"], events["t"][-1]) == (2, 2, prompted_us)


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
    rig = Rig(tmp_path).play(part="prompt", begun=3)
    times = list(rig.times)
    rig.step()
    rig.trial.take(item)
    events, labels, notes = rig.saved()
    assert len(labels) == notes["done"] == 2
    assert events["t"].tolist() == [t - ORIGIN_US for t in times]
    assert cause in notes["interruption"]


def test_a_trial_with_no_finished_prompt_leaves_nothing(tmp_path):
    rig = Rig(tmp_path).play(part="rest", begun=1)
    assert not list(tmp_path.iterdir())
    rig.trial.stop("it was stopped")
    assert not list(tmp_path.iterdir())


def test_the_idle_part_follows_the_prompts_and_has_no_label(tmp_path):
    rig = Rig(tmp_path, repeats=1, idle_s=12).play()
    events, labels, notes = rig.saved()
    assert len(labels) == 2
    assert labels[-1].end_us + GRACE_US < notes["idle"]["start_us"]
    assert notes["idle"]["end_us"] == notes["idle"]["start_us"] + 12_000_000 == events["t"][-1]


@pytest.mark.parametrize(("steps", "kept_us"), [(60, None), (100, 63 * STEP_US)])
def test_an_idle_part_alone_is_kept_up_to_its_last_save(tmp_path, steps, kept_us):
    rig = Rig(tmp_path, gestures=[], idle_s=60).play(part="idle")
    for _ in range(steps):
        rig.step()
    rig.trial.stop("it was stopped")
    if kept_us is None:
        assert not list(tmp_path.iterdir())
    else:
        events, labels, notes = rig.saved()
        assert (labels, events["t"][-1]) == ([], notes["idle"]["start_us"] + kept_us)


@pytest.mark.parametrize("seed", range(8))
def test_through_any_redoing_the_files_hold_the_prompts_that_count_and_no_others(tmp_path, seed):
    """They are read while the trial runs too, which is how a kill would leave them."""
    chance, rig, counted = random.Random(seed), Rig(tmp_path, repeats=2).play(part="rest"), {}
    while rig.cue:
        if rig.cue.gesture:
            counted[rig.cue.begun - 1] = rig.cue
        if rig.cue.begun and chance.random() < 0.015:
            rig.trial.redo(rig.cue.begun - 1)
        rig.step(confirm=chance.random() < 0.5)
        if not rig.trial.labels:
            assert not list(tmp_path.iterdir())
        elif chance.random() < 0.1 or not rig.cue:
            events, labels, notes = rig.saved()
            cues = [counted[index] for index in range(len(labels))]
            prompts = {cue.number for cue in rig.cues if cue and cue.gesture}
            assert prompts & set(events["x"].tolist()) == {cue.number for cue in cues}
            for label, cue in zip(labels, cues, strict=True):
                during = events[(events["t"] > label.start_us) & (events["t"] <= label.end_us)]
                assert (label.gesture, set(during["x"].tolist())) == (cue.gesture, {cue.number})
            assert 0 < np.diff(events["t"]).min() <= np.diff(events["t"]).max() <= 3 * STEP_US
            assert set((events["t"] % STEP_US).tolist()) == {7}
            assert notes["interruption"] == (UNFINISHED if rig.cue else None)
    assert Counter(label.gesture for label in labels) == {"pinch": 2, "swipe_left": 2}


@pytest.mark.parametrize(
    ("wearer", "name"),
    [("../../up", "up"), ("/etc", "etc"), ("..", "wearer"), ("Zoë 2\0", "Zoë-2"), ("रीमा", "रीमा")],
)
def test_any_name_stays_inside_the_folder(tmp_path, wearer, name):
    assert Rig(tmp_path, wearer=wearer).play(saved=1).trial.files.path.parent == tmp_path / name


def test_wearers_share_a_folder_only_if_they_share_a_name(tmp_path):
    def folder(wearer):
        return Rig(tmp_path, wearer=wearer).play(saved=1).trial.files.path.parent

    names = [
        "राम",
        "रीमा",
        "Zoe",
        unicodedata.normalize("NFD", "Zoë"),
        "a b",
        "a-b",
        "a/b",
        "a-b-2",
        "🙂",
        "😎",
    ]
    folders = list(map(folder, names))
    assert len(set(folders)) == len(names)
    assert list(map(folder, reversed(names))) == folders[::-1]
    assert [folder(name) for name in ("Zoë", " ZOË ", "A  b")] == [folders[3], folders[3], folders[4]]


def test_released_notes_keep_a_wearer_in_their_folder_unless_it_was_shared(tmp_path):
    for path, wearer in {"Zoë-2/1": "Zoë 2", "Zoe/1": "Zoe", "Zoe/2": "Zoe\u0308"}.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / f"{path}.trial.json").write_text(json.dumps(RELEASED_NOTES | {"wearer": wearer}))
    (tmp_path / "Zoë-2/2.trial.json").write_text("{")
    found = [wearer_folder(tmp_path, name).name for name in ("Zoë 2", "Zoë/2", "Zoe")]
    assert found == ["Zoë-2", "Zoë-2-2", "Zoe-2"]


@pytest.mark.parametrize("wearer", ["", "  ", "\u00a0\u200b", "\u0308"])
def test_a_blank_name_is_refused(wearer):
    with pytest.raises(ValidationError, match="blank"):
        Plan(**PLAN | {"wearer": wearer})


def test_a_filling_disk_ends_a_trial_and_refuses_the_next(tmp_path, monkeypatch):
    rig = Rig(tmp_path)
    monkeypatch.setattr(files_module, "MIN_FREE_BYTES", 1 << 62)
    assert "Make room" in rig.play().trial.interruption
    with pytest.raises(GesturedError, match="Make room"):
        Rig(tmp_path)


@pytest.mark.parametrize("saved", [0, 2])
def test_a_save_that_fails_leaves_the_prompts_before_it(tmp_path, monkeypatch, saved):
    def fill_disk(source, target):
        target.write(b"half")
        raise OSError(28, "No space left on device")

    rig = Rig(tmp_path).play(part="prompt", saved=saved)
    before = saved and rig.trial.files.path.read_bytes()
    monkeypatch.setattr(files_module.shutil, "copyfileobj", fill_disk)
    rig.play()
    if saved:
        _, labels, notes = rig.saved()
        assert (len(labels), notes["done"], rig.trial.files.path.read_bytes()) == (2, 2, before)
        assert "No space left" in notes["interruption"]
    else:
        assert not list(tmp_path.iterdir())


def test_a_stuck_disk_holds_up_no_source_and_ends_the_trial_once_events_pile_up(tmp_path, monkeypatch):
    rig, unstuck = Rig(tmp_path).play(part="prompt", saved=1), threading.Event()
    monkeypatch.setattr(rig.trial.files, "write", lambda _: unstuck.wait())
    monkeypatch.setattr(worker_module, "MAX_BACKLOG_BYTES", 1000)
    worker, events = worker_module.TrialWorker(rig.trial), np.array([(1, 2, 1, rig.times[-1])], EVENT_DTYPE)
    for _ in range(1000):
        worker.take(events)
    unstuck.set()
    asyncio.run(worker.join())
    _, labels, notes = rig.saved()
    assert (len(labels), notes["interruption"]) == (1, "the disk is too slow for this many events")
    assert events["t"][0] == rig.times[-1]
