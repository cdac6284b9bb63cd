"""The report's figures, from results whose answers are known."""

import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.image import imread

from benchmarks.emulator import agreement_rows
from gestured.decisions.trigger import Gesture
from gestured.recognition.models.bundle import Bundle, Manifest, read_bundle
from gestured.tools.labels import Label
from gestured_train.designs import new_network
from gestured_train.evaluation.causes import Miss
from gestured_train.evaluation.episodes import EpisodeResult, step_confusion
from gestured_train.evaluation.figures import false_rate, figures_of
from gestured_train.evaluation.page import as_markdown
from gestured_train.evaluation.plots import draw_plots
from gestured_train.evaluation.size import bundle_size
from gestured_train.learning.backbone import Backbone
from gestured_train.learning.export import backbone_graph
from gestured_train.recipe import Convolutions
from gestured_train.simulation.episode import Conditions
from gestured_train.simulation.gestures import CLASSES, GESTURES

MANIFEST = Manifest.model_construct(
    name="tiny", seed=1, sha256={}, threshold=0.65, classes=CLASSES, published=tuple(GESTURES)
)
SWIPE, PINCH = Label("swipe_left", 1_000_000, 1_200_000), Label("pinch", 3_000_000, 3_100_000)


def result(labels, gestures, *, lux=500, minutes=1, **fields):
    plain = EpisodeResult(
        conditions=Conditions(
            "gesturing", "right", 3, lux, False, "palm", "C", 0.06, 50, 0, False, False, True, False
        ),
        duration_us=minutes * 60_000_000,
        moving_hand_us=45_000_000,
        hand_speed_px_s=10,
        shows_a_hand=True,
        present_us=0,
        labels=labels,
        strokes=labels,
        gestures=gestures,
        unpaired=gestures,
        after_wake=[],
        swept={0.65: gestures, 0.9: [each for each in gestures if each.confidence >= 0.9]},
        in_float=None,
        miss_causes=[],
        false_causes=[],
        confusion=[("rest", "unknown", 5)],
        embeddings={name: [lux, minutes, number] for number, name in enumerate(CLASSES)},
    )
    return replace(plain, **fields)


@pytest.fixture(scope="module")
def results():
    swipe, pinch = Gesture("swipe_left", 0.95, "right", 1_240_000), Gesture("pinch", 0.7, "left", 3_680_000)
    at_once = [swipe, replace(pinch, t_us=3_200_000)]
    gesturing = [
        result([SWIPE, PINCH], [swipe, pinch], unpaired=at_once, in_float=[swipe]),
        result([SWIPE, PINCH], [swipe], lux=10, miss_causes=[("pinch", Miss.NOT_FOLLOWED)]),
    ]
    return gesturing, [
        result([], [swipe, pinch], minutes=30, false_causes=[("swipe_left", "point"), ("pinch", "point")])
    ]


@pytest.fixture(scope="module")
def figures(results):
    network = Backbone(4, 8, Convolutions(layers=[(2, 3, 2, 1)]))
    network.quantise()
    graphs = dict.fromkeys(("locator.onnx", "features.onnx"), backbone_graph(network))
    rooms = [result([], [], shows_a_hand=False, present_us=6_000_000), result([], [], present_us=60_000_000)]
    return figures_of(Bundle(MANIFEST, graphs), *results, tapping=results[0], rooms=rooms)


def test_tapping_counts_closures_and_rooms_count_only_those_with_no_hand(figures):
    assert figures["tapping"] == {"closures": 4, "found": 3, "false": 0, "share": 0.75}
    assert figures["rooms"] == pytest.approx({"rooms": 1, "share_present": 0.1})


def test_gestures_are_counted_and_the_worst_condition_is_named(figures):
    assert figures["gestures"]["pinch"] == {
        "tp": 1,
        "fp": 0,
        "fn": 1,
        "precision": 1,
        "recall": 0.5,
        "f1": 2 / 3,
    }
    assert figures["worst_condition"] == "dim"
    assert figures["conditions"]["dim"] == {"wearers": 1, "gestures": 2, "macro_f1": 0.5}
    assert figures["hand_correct"] == 2 / 3
    assert figures["confusion"]["steps"][CLASSES.index("rest")][CLASSES.index("unknown")] == 15


def test_errors_are_counted_by_cause_and_gesture(figures):
    assert figures["causes"] == {
        "misses": {"the hand was not followed": {"pinch": 1}},
        "false_while_gesturing": {},
        "false_while_idle": {"point": {"swipe_left": 1, "pinch": 1}},
    }
    assert "| point | 2 | 1 | 0 | 1 | 0 |" in re.sub(" +", " ", as_markdown(figures))


def test_the_emulator_benchmark_fails_on_a_difference_in_either_direction(results):
    both, one = results[0]
    assert all(row.met for row in agreement_rows([both, one], [both, one]))
    assert [row.figure for row in agreement_rows([both], [one])] == [
        "2",
        "1.000",
        "0.500",
        "-0.500",
        "0 of 1",
    ]
    assert not any(all(row.met for row in agreement_rows([a], [b])) for a, b in ((both, one), (one, both)))


def test_a_pinchs_delay_is_that_of_the_immediate_stream(figures):
    assert (figures["delay_ms"]["pinch"]["median"], figures["median_delay_ms"]) == (100, 40)


def test_a_higher_threshold_trades_false_gestures_for_misses(figures):
    rows = [(row["threshold"], row["misses"], row["per_hour"]) for row in figures["sweep"]]
    assert rows == [(0.65, 1, 4), (0.9, 2, 2)]


def test_int8_meets_float_only_on_wearers_whom_both_saw(figures):
    against = figures["int8_against_float"]
    assert (against["wearers"], against["int8"]["macro_f1"], against["difference"]) == (1, 1, 0.5)


def test_size_counts_each_use_of_each_weight(figures):
    kernel, cells = 2 * 4 * 3 * 3, 4 * 4
    assert figures["size"]["parameters"] == 2 * (kernel + 2)
    assert figures["size"]["mflops"] == 2 * 2 * kernel * cells / 1e6


@pytest.mark.parametrize(("count", "interval"), [(0, (0, 3.689)), (10, (4.795, 18.390))])
def test_intervals_are_those_of_the_poisson_tables(count, interval):
    assert false_rate(count, 2)["per_hour_95_interval"] == pytest.approx(np.divide(interval, 2), abs=1e-3)


def pinching(presence=1.0):
    return SimpleNamespace(scores=np.float32([name == "pinch" for name in CLASSES]) * presence)


def test_steps_with_no_hand_are_untracked():
    expected = [("rest", "pinch", 1), ("rest", "untracked", 2)]
    assert step_confusion([pinching(0.9), pinching(0.3), None], ["rest"] * 3, MANIFEST) == expected


@pytest.mark.parametrize(("row", "said"), [(1, "untracked"), (2, "pinch"), (4, "pinch")])
def test_a_stroke_counts_once_and_may_be_answered_late(row, said):
    readings = [pinching() if each == row else None for each in range(6)]
    labels = ["rest", "rest", "pinch", "rest", "rest", "rest"]
    assert step_confusion(readings, labels, MANIFEST) == [("pinch", said, 1), ("rest", "untracked", 2)]


def test_the_size_of_a_recurrent_head_is_that_of_its_network(smoke):
    head = new_network(smoke.recipe, "features").head
    size = bundle_size(read_bundle(smoke.bundle))["head"]
    assert size.flops == 2 * sum(weight.numel() for weight in head.parameters() if weight.ndim == 2)
    assert size.parameters == pytest.approx(sum(weight.numel() for weight in head.parameters()), rel=0.01)


def test_the_page_says_that_it_is_simulated_and_shows_every_plot(figures, results, tmp_path):
    draw_plots(tmp_path, figures, *results)
    page, plots = as_markdown(figures), list(tmp_path.iterdir())
    assert "None comes from a real wearer" in page
    assert "| Macro F1 in the worst condition | 0.500 (dim) |" in re.sub(" +", " ", page)
    assert len(plots) == page.count(".png)") == 5
    assert all(f"({plot.name})" in page and imread(plot).std() > 0.05 for plot in plots)
