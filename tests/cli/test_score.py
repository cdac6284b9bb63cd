import json
import shutil
from collections import Counter
from dataclasses import replace

import pytest

from gestured.assets import DEFAULT_MODEL, DEMO_RECORDING
from gestured.recognition.models.bundle import read_bundle, write_bundle
from gestured.tools.labels import Label, labels_path, read_labels, write_labels


@pytest.fixture(scope="module")
def labels():
    return read_labels(labels_path(DEMO_RECORDING))


@pytest.fixture
def copy(tmp_path):
    return shutil.copy(DEMO_RECORDING, tmp_path / "copy.raw")


def lines(result):
    return [" ".join(line.split()) for line in result.out.splitlines()]


def test_the_demo_scores_in_full(run, labels):
    result = run("score", DEMO_RECORDING.parent, "--json")
    score = json.loads(result.out)
    assert (result.status, score["macro_f1"], score["false_per_hour"]) == (0, 1, 0)
    hits = Counter({name: counts["tp"] for name, counts in score["gestures"].items()})
    assert hits == Counter(label.gesture for label in labels)


def test_recordings_add_up_and_a_header_alone_makes_every_gesture_false(run, labels, copy):
    write_labels(labels_path(copy), [])
    score = json.loads(run("score", DEMO_RECORDING, copy, "--json").out)
    assert [false["file"] for false in score["false_gestures"]] == [str(copy)] * len(labels)
    assert score["macro_f1"] == pytest.approx(2 / 3)
    assert score["false_per_hour"] == pytest.approx(len(labels) * 3.6e9 / score["duration_us"])
    assert score["duration_us"] >= 2 * labels[-1].end_us


def test_the_table_names_each_miss(run, labels, copy):
    write_labels(labels_path(copy), [*labels, labels[0]])
    missed = f"missed {labels[0].gesture} {labels[0].start_us / 1e6:.2f} s {copy} peak score"
    assert lines(run("score", copy))[0].startswith(missed)


def test_a_label_after_the_end_is_not_blamed_on_the_model(run, labels, copy):
    write_labels(labels_path(copy), [*labels, Label("pinch", 500_000_000, 500_200_000)])
    result = run("score", copy)
    assert lines(result)[0] == f"missed pinch 500.00 s {copy} labelled after the recording's end"
    assert "count as missed: 1" in result.err


def test_a_recording_counts_once_however_it_is_reached(run, labels, copy, tmp_path):
    write_labels(labels_path(copy), labels)
    write_labels(tmp_path / "lost.labels.csv", labels)
    result = run("score", tmp_path, copy, tmp_path / ".." / tmp_path.name, "--json")
    assert sum(counts["tp"] for counts in json.loads(result.out)["gestures"].values()) == len(labels)
    assert "lost.labels.csv is not scored" in result.err


def test_wake_counts_what_such_a_subscriber_would_get(run, labels):
    wake = labels[2].gesture
    first = [label.gesture for label in labels].index(wake)
    flags = ("--wake", wake, "--awake-s", 600)
    score = json.loads(run("score", DEMO_RECORDING, *flags, "--json").out)
    assert sum(counts["tp"] for counts in score["gestures"].values()) == len(labels) - first - 1
    assert [miss["excuse"] for miss in score["misses"]] == ["asleep"] * first + ["woke"]
    assert score["wake"] == {"gesture": wake, "labelled": 1, "false": 0, "false_per_hour": 0}
    assert f"wakes 1 by a labelled {wake}, 0 false" in lines(run("score", DEMO_RECORDING, *flags))


def test_a_subscriber_to_pinches_alone_is_owed_two_for_a_double_pinch(run, labels):
    made = Counter(label.gesture for label in labels)
    ((name, counts),) = json.loads(run("score", DEMO_RECORDING, "--gestures", "pinch", "--json").out)[
        "gestures"
    ].items()
    assert (name, counts["tp"], counts["f1"]) == ("pinch", made["pinch"] + 2 * made["double_pinch"], 1)


def test_missing_or_mistyped_labels_stop_the_run(run, copy):
    status, out, err = run("score", DEMO_RECORDING, copy)
    assert (status, out) == (2, "")
    assert "copy.labels.csv: no such file" in err
    write_labels(labels_path(copy), [Label("wave", 1, 2)])
    assert "row 2: unknown gesture 'wave'" in run("score", copy).err


def test_the_table_shows_a_dash_where_there_is_nothing_to_count(run, copy):
    copy.write_bytes(b"% evt 2.0\n% system_ID 59\n")
    write_labels(labels_path(copy), [Label("pinch", 1, 2)])
    assert {"pinch 0 0 1 - 0.000 0.000", "swipe_left 0 0 0 - - -"} <= set(lines(run("score", copy)))


def test_swapped_pinches_are_confusions_but_the_merged_pinch_is_whole(run, labels, copy):
    swap = {"pinch": "double_pinch", "double_pinch": "pinch"}
    swapped = [replace(label, gesture=swap.get(label.gesture, label.gesture)) for label in labels]
    write_labels(labels_path(copy), swapped)
    expected = Counter((swap[label.gesture], label.gesture) for label in labels if label.gesture in swap)
    score = json.loads(run("score", copy, "--json").out)
    assert {(each["labelled"], each["detected"]): each["count"] for each in score["confusions"]} == expected
    assert (score["merged_pinch"]["tp"], score["merged_pinch"]["f1"]) == (expected.total(), 1)
    assert score["gestures"]["pinch"]["f1"] == 0
    for miss in score["misses"]:
        assert miss["detected_as"] == swap[miss["gesture"]]
        assert miss["peak_presence"] >= miss["peak_score"] >= score["threshold"]
    (labelled, detected), times = expected.most_common()[0]
    assert f"{labelled} {detected} {times}" in lines(run("score", copy))


def test_each_labelled_folder_weighs_the_same(run, labels, tmp_path):
    late = [replace(label, start_us=10**9, end_us=10**9) for label in labels]
    for wearer, theirs in {"ann": labels, "bob": labels, "cy": late * 5, "idle": []}.items():
        (tmp_path / wearer).mkdir()
        (tmp_path / wearer / "take.raw").symlink_to(DEMO_RECORDING)
        write_labels(tmp_path / wearer / "take.labels.csv", theirs)
    score = json.loads(run("score", tmp_path, "--json").out)
    assert [folder["macro_f1"] for folder in score["folders"].values()] == [1, 1, 0, 0]
    names = [*{label.gesture for label in labels}, "merged_pinch", "macro_f1"]
    assert score["across_folders"]["mean"] == pytest.approx(dict.fromkeys(names, 2 / 3))
    assert score["across_folders"]["median"] == dict.fromkeys(names, 1)
    assert any(line.startswith("mean") and line.endswith("0.667") for line in lines(run("score", tmp_path)))


def test_a_sweep_agrees_with_runs_at_its_thresholds(run):
    score = json.loads(run("score", DEMO_RECORDING, "--sweep", "--threshold", 0.62, "--json").out)
    swept = {row["threshold"]: row for row in score["sweep"]}
    lowest = json.loads(run("score", DEMO_RECORDING, "--threshold", 0.2, "--json").out)
    assert swept[0.62].items() <= score.items()
    assert swept[0.2].items() <= lowest.items()


def test_a_model_that_lacks_a_gesture_loses_its_labels(run, labels, tmp_path):
    dropped = next(label.gesture for label in labels if "pinch" not in label.gesture)
    bundle = read_bundle(DEFAULT_MODEL)
    published = tuple(name for name in bundle.manifest.published if name != dropped)
    manifest = bundle.manifest.model_copy(update={"name": "lesser", "published": published})
    write_bundle(tmp_path, replace(bundle, manifest=manifest))
    score = json.loads(run("score", DEMO_RECORDING, "--compare", tmp_path, "--json").out)
    rival = score["compared"]
    assert (score["macro_f1"], rival["model"], rival["gained"]) == (1, "lesser", [])
    starts_us = [label.start_us for label in labels if label.gesture == dropped]
    assert [miss["start_us"] for miss in rival["lost"]] == starts_us
    text = lines(run("score", DEMO_RECORDING, "--model", tmp_path, "--compare", DEFAULT_MODEL, "--sweep"))
    assert f"{dropped} F1 0.000 1.000 +1.000" in text
    assert f"gained {dropped} {starts_us[0] / 1e6:.2f} s {DEMO_RECORDING}" in text
    assert sum("<-" in line for line in text) == 2
    unlabelled = tmp_path / "idle.raw"
    unlabelled.symlink_to(DEMO_RECORDING)
    write_labels(labels_path(unlabelled), [])
    text = lines(run("score", unlabelled, "--model", tmp_path, "--compare", DEFAULT_MODEL))
    changes = [line.split()[:3] for line in text if line.startswith(("newly false", "no longer"))]
    assert changes == [["newly", "false", dropped]] * len(starts_us)


def test_min_f1_sets_the_exit_status_and_still_reports(run, labels, copy):
    assert run("score", DEMO_RECORDING, "--min-f1", 1).status == 0
    write_labels(labels_path(copy), labels[1:])
    status, out, err = run("score", copy, "--min-f1", 1, "--json")
    assert (status, json.loads(out)["macro_f1"] < 1) == (1, True)
    assert "below --min-f1" in err


@pytest.mark.parametrize(
    ("bar", "message"), [(80, "0 to 1"), ("nan", "0 to 1"), (0.8, "no gesture is labelled")]
)
def test_a_bar_that_cannot_be_met_is_bad_usage(run, copy, bar, message):
    write_labels(labels_path(copy), [])
    status, out, err = run("score", copy, "--min-f1", bar)
    assert (status, out) == (2, "")
    assert message in err
