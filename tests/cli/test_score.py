import json
import shutil
from collections import Counter

import pytest

from gestured.assets import DEMO_RECORDING
from gestured.tools.labels import Label, labels_path, read_labels, write_labels


@pytest.fixture(scope="module")
def labels():
    return read_labels(labels_path(DEMO_RECORDING))


@pytest.fixture
def copy(tmp_path):
    return shutil.copy(DEMO_RECORDING, tmp_path / "copy.raw")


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
    write_labels(labels_path(copy), [*labels, Label("pinch", 500_000_000, 500_200_000)])
    assert run("score", copy).out.splitlines()[0].split() == ["missed", "pinch", "500.00", "s", str(copy)]


def test_missing_or_mistyped_labels_stop_the_run(run, copy):
    status, out, err = run("score", DEMO_RECORDING, copy)
    assert (status, out) == (2, "")
    assert "copy.labels.csv: no such file" in err
    write_labels(labels_path(copy), [Label("wave", 1, 2)])
    assert "row 2: unknown gesture 'wave'" in run("score", copy).err
