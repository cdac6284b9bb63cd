"""How fine-tuning divides recordings, what it makes of a loose label, and what it calls a gain."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from gestured.assets import DEFAULT_MODEL, DEMO_RECORDING
from gestured.recognition.models.bundle import read_bundle
from gestured.sources.recording import open_recording
from gestured.tools.labels import Label, labels_path, read_labels
from gestured.tools.scoring import GRACE_US, Outcome, Score
from gestured_train.simulation.gestures import CLASSES
from gestured_train.tuning.clips import Clip, gesture_count, hold_out, shortage
from gestured_train.tuning.runs import RUN_STEPS, RunCutter
from gestured_train.tuning.traces import Traces, step_dtype
from gestured_train.tuning.variation import varied
from gestured_train.tuning.verdict import Comparison, compare_on
from gestured_train.tuning.windows import Window, place_labels, window_loss

STEP_US = 80_000


def prompts(count):
    return [Label("pinch", 3_500_000 * each, 3_500_000 * each + 2_000_000) for each in range(count)]


def steps_of(*tracks, peaks=()):
    """Each track is a range of step numbers, and step n ends at n times 80 ms."""
    rows = [(number, step * STEP_US) for number, track in enumerate(tracks) for step in track]
    steps = np.zeros(len(rows), step_dtype(len(CLASSES)))
    (steps["track"], steps["t_us"]), steps["crop"] = np.transpose(rows), np.arange(len(rows))
    for row, name, score in peaks:
        steps["scores"][row, CLASSES.index(name)] = score
    return steps


def placed(labels, steps, moving=range(100)):
    windows, unsure = place_labels(labels, steps, np.array(moving) * STEP_US, CLASSES)
    return windows, np.flatnonzero(unsure).tolist()


def test_a_labels_window_ends_three_steps_after_it():
    assert placed([Label("pinch", 800_000, 960_000)], steps_of(range(40))) == ([("pinch", 11, 16)], [])


def test_a_long_label_is_narrowed_to_the_likeliest_steps():
    steps = steps_of(range(80), peaks=[(30, "swipe_left", 0.2), (10, "pinch", 0.8), (70, "swipe_left", 0.9)])
    assert placed([Label("swipe_left", 0, 4_000_000)], steps) == (
        [("swipe_left", 17, 43)],
        [*range(1, 17), *range(43, 54)],
    )


def test_of_two_hands_the_one_that_seems_to_gesture_learns_the_label_and_the_other_nothing():
    steps = steps_of(range(40), range(40), peaks=[(12, "pinch", 0.2), (53, "double_pinch", 0.3)])
    assert placed([Label("pinch", 800_000, 960_000)], steps) == ([("pinch", 51, 56)], [*range(11, 16)])


def test_a_label_teaches_nothing_unless_its_hand_was_followed_while_it_moved():
    labels, steps = [Label("pinch", 0, 1_760_000)], steps_of(range(20, 26))
    assert placed(labels, steps) == ([], [*range(6)])
    assert placed(labels, steps, moving=range(19, 26)) == ([("pinch", 0, 6)], [])


def test_no_labels_however_they_overlap_share_a_step():
    rng = np.random.default_rng(0)
    for _ in range(200):
        spans = zip(rng.integers(0, 4_000_000, 6).tolist(), rng.integers(0, 900_000, 6).tolist(), strict=True)
        labels = [Label("swipe_left", start, start + length) for start, length in spans]
        rows = [row for _, first, end in placed(labels, steps_of(range(70)))[0] for row in range(first, end)]
        assert len(rows) == len(set(rows)) > 0


@pytest.mark.parametrize(
    ("gesture", "answers", "loss"),
    [
        ("swipe_left", {4: "swipe_left"}, 0),
        ("swipe_left", {13: "swipe_left"}, 0),
        ("swipe_left", {}, 20 - math.log(10)),
        ("swipe_left", {14: "swipe_left"}, 40 - math.log(10)),
        ("swipe_left", {5: "swipe_left", 9: "swipe_left"}, 20 - math.log(2)),
        ("swipe_left", {5: "swipe_left", 19: "pinch"}, 0),
        ("double_pinch", {5: "pinch", 9: "pinch"}, 0),
        ("double_pinch", {5: "pinch", 7: "double_pinch"}, 0),
        ("double_pinch", {4: "pinch"}, 20 - math.log(10)),
        ("double_pinch", {4: "pinch", 13: "pinch"}, 40 - math.log(15)),
    ],
)
def test_a_gesture_must_fire_once_anywhere_in_its_window(gesture, answers, loss):
    """The window has steps 4 to 13, nothing is known of the last step, and each answer is sure by 20 nats."""
    logits = torch.zeros(20, len(CLASSES), dtype=torch.float64)
    logits[:, CLASSES.index("rest")] = 20
    for step, name in answers.items():
        logits[step, CLASSES.index(name)] = 40
    windows, sure = torch.tensor([[CLASSES.index(gesture), 4, 14]]), torch.arange(20) < 19
    assert 19 * window_loss(logits, torch.full((20,), 30.0), windows, sure) == pytest.approx(loss, abs=1e-4)


def test_a_run_keeps_to_one_track_and_a_mirror_swaps_its_swipes():
    """A crop's left pixel holds its row's number."""
    steps = steps_of(range(90), range(12), range(100))
    steps["motion"] = 1, 2, 3, 0
    crops = np.zeros((len(steps), 1, 2, 1), np.uint8)
    crops[:, 0, 0, 0] = np.arange(len(steps)) + 1
    windows = [Window("swipe_left", *rows) for rows in ((0, 5), (30, 56), (58, 62), (93, 99), (198, 202))]
    cut = RunCutter(Traces(crops, steps, windows, np.arange(len(steps)) == 70))
    batch = cut(np.random.default_rng(0), 200)
    images, filled = batch["images"][:, :, 0, :, 0].numpy().astype(int), batch["filled"].numpy()
    rows, mirrored, learnt = images.sum(axis=-1) - 1, images[0, :, 1] > 0, np.zeros_like(filled)
    assert batch["motion"][0].tolist() == [[-1 if each else 1, 2, 3, 1] for each in mirrored]
    for gesture, first, end in batch["windows"].tolist():
        run, step = divmod(first, RUN_STEPS)
        assert CLASSES[gesture] == ("swipe_right" if mirrored[run] else "swipe_left")
        assert Window("swipe_left", rows[step, run], rows[step + end - first - 1, run] + 1) in windows
        learnt[step : step + end - first, run] = True
    assert learnt[:, ::2].any(axis=0).all()
    assert all(np.ptp(steps["track"][own[own >= 0]]) == 0 for own in rows.T)
    labelled = np.isin(rows, [70, *(row for _, first, end in windows for row in range(first, end))])
    np.testing.assert_array_equal(batch["sure"], filled & (learnt | ~labelled))


@pytest.mark.parametrize(("share", "wearers"), [(0.01, 2), (0.25, 2), (0.5, 4), (0.99, 7)])
def test_whole_wearers_are_held_out(share, wearers):
    clips = [Clip(None, labels, name) for name in "abcdefgh" for labels in (prompts(30), prompts(9), [])]
    learnt, held = hold_out(clips, share, seed=0)
    names = [{clip.wearer for clip in side} for side in (learnt, held)]
    assert (len(names[0]), len(names[1]), len(held), len(learnt)) == (
        8 - wearers,
        wearers,
        3 * wearers,
        24 - 3 * wearers,
    )
    assert shortage(learnt, held) is None


def test_more_wearers_are_held_out_if_they_make_few_gestures():
    _, held = hold_out([Clip(None, prompts(6), name) for name in "abcdefgh"], 0.25, seed=0)
    assert len(held) == 4


def test_of_one_wearer_both_sides_get_whole_recordings_of_both_kinds():
    clips = [Clip(number, prompts(12) if number < 8 else [], ".") for number in range(10)]
    learnt, held = hold_out(clips, 0.25, seed=0)
    assert sorted(clip.recording for clip in learnt + held) == list(range(10))
    assert (gesture_count(held), sum(not clip.labels for clip in held)) == (24, 1)


@pytest.mark.parametrize(("count", "kept"), [(60, 40), (120, 90)])
def test_a_lone_recording_is_cut_between_prompts(count, kept):
    labels = prompts(count)
    [learnt], [held] = hold_out([Clip(None, labels, ".")], 0.25, seed=0)
    assert (learnt.labels, held.labels) == (labels[:kept], labels[kept:])
    assert (
        labels[kept - 1].end_us + GRACE_US
        <= learnt.during.end_us
        < held.during.start_us
        <= labels[kept].start_us
    )


@pytest.mark.parametrize(
    ("wearers", "each", "cause"),
    [
        ("abc", 60, "3 wearers"),
        ("abcd", 2, "4 labelled gestures"),
        ("a", 1, "0 to test on"),
        ("ab", 0, "0 labelled"),
    ],
)
def test_few_wearers_or_gestures_are_too_little_to_tell(wearers, each, cause):
    assert cause in shortage(*hold_out([Clip(None, prompts(each), name) for name in wearers], 0.25, seed=0))


@pytest.mark.parametrize(
    ("changes", "verdict", "reason"),
    [
        ({}, "gain", "0.667 to 0.824, with 8 errors mended and 2 made"),
        ({"mended": 4}, "too little to tell", "may be luck"),
        ({"hits": 9}, "no gain", "0.667 to 0.621"),
        ({"idle_errors": [1, 2]}, "no gain", "when idle rose from 1 to 2"),
        ({"errors": {"a": [9, 2], "b": [1, 2]}}, "no gain", "1 wearers lost"),
    ],
)
def test_only_a_clear_gain_that_costs_nothing_counts(changes, verdict, reason):
    def score(hits):
        return Score([Outcome("", "pinch", 0)] * hits, [Outcome("", "pinch", 0)] * (20 - hits))

    fields = {"hits": 14, "errors": {"a": [6, 2], "b": [4, 2]}, "mended": 8, "broken": 2} | changes
    comparison = Comparison((score(10), score(fields.pop("hits"))), **fields)
    assert comparison.verdict()[0] == verdict and reason in comparison.verdict()[1]
    assert comparison.luck == pytest.approx(22 / 64 if "mended" in changes else 56 / 1024)


@pytest.mark.parametrize(("count", "end_s", "is_idle"), [(0, 1, True), (2, 8, False), (2, 60, True)])
def test_a_long_stretch_after_the_last_label_is_idle(count, end_s, is_idle):
    idle_us = Clip(SimpleNamespace(end_us=end_s * 1_000_000), prompts(count), "ann").idle_us
    assert (end_s * 1_000_000 in idle_us, 5_500_000 in idle_us) == (is_idle, False)


def test_gestures_in_the_idle_part_of_a_trial_count_as_idle_errors(monkeypatch):
    monkeypatch.setattr("gestured_train.tuning.clips.MIN_IDLE_US", 1_000_000)
    first, *unlabelled = read_labels(labels_path(DEMO_RECORDING))
    bundle = read_bundle(DEFAULT_MODEL)
    comparison = compare_on([Clip(open_recording(DEMO_RECORDING), [first], "ann")], bundle, bundle)
    assert comparison.idle_errors == [len(unlabelled)] * 2


def test_a_varied_crop_keeps_its_steps_and_runs_apart_and_its_hand_near():
    torch.manual_seed(0)
    images = torch.zeros(3, 20, 40, 40, 8, dtype=torch.uint8)
    images[1, ::2, 8:14, 24:30] = 128
    seen = varied(images).sum(dim=-1)
    assert torch.equal(seen.sum(dim=(2, 3)) > 0, images.sum(dim=(2, 3, 4)) > 0)
    assert seen[1].nonzero()[:, 1:].float().mean(dim=0).tolist() == pytest.approx([10.5, 26.5], abs=2)
    assert len(seen[1, ::2].unique(dim=0)) == 10
