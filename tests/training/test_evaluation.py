"""The report's figures, from trials whose answers are known."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.image import imread

from gestured.decisions.recognizer import Step
from gestured.decisions.trigger import Gesture
from gestured.recognition.models.bundle import Bundle, Manifest
from gestured.recognition.models.stages import Reading
from gestured.tools.labels import Label
from gestured_train.evaluation.figures import false_rate, figures_of
from gestured_train.evaluation.page import as_markdown
from gestured_train.evaluation.plots import draw_plots
from gestured_train.evaluation.trial import Trial, step_confusion
from gestured_train.learning.export import int8_graph
from gestured_train.learning.network import Backbone
from gestured_train.simulation.episode import Conditions
from gestured_train.simulation.gestures import CLASSES, GESTURES
from gestured_train.simulation.labelling import TRUTH_DTYPE

SWIPE, PINCH = Label("swipe_left", 1_000_000, 1_200_000), Label("pinch", 3_000_000, 3_100_000)


def trial(labels, gestures, *, lux=500, minutes=1, **fields):
    plain = Trial(
        conditions=Conditions("gesturing", "right", 3, lux, walking=False),
        duration_us=minutes * 60_000_000,
        moving_hand_us=45_000_000,
        hand_speed_px_s=10,
        shows_thumb=True,
        second_hand=False,
        labels=labels,
        gestures=gestures,
        immediate=gestures,
        swept={0.65: gestures, 0.9: [each for each in gestures if each.confidence >= 0.9]},
        in_float=None,
        confusion=[("rest", "unknown", 5)],
        embeddings={name: [lux, minutes, number] for number, name in enumerate(CLASSES)},
    )
    return replace(plain, **fields)


@pytest.fixture(scope="module")
def trials():
    swipe, pinch = Gesture("swipe_left", 0.95, "right", 1_240_000), Gesture("pinch", 0.7, "left", 3_680_000)
    at_once = [swipe, replace(pinch, t_us=3_200_000)]
    gesturing = [
        trial([SWIPE, PINCH], [swipe, pinch], immediate=at_once, in_float=[swipe]),
        trial([SWIPE, PINCH], [swipe], lux=10),
    ]
    return gesturing, [trial([], [swipe, pinch], minutes=30)]


@pytest.fixture(scope="module")
def figures(trials):
    network = Backbone(4, 8, [(2, 3, 2, 1)])
    network.quantise()
    graph = int8_graph(network, 8, 4)
    manifest = Manifest.model_construct(
        name="tiny", seed=1, sha256={}, threshold=0.65, classes=CLASSES, published=tuple(GESTURES)
    )
    layers = {"box.weight": np.ones((2, 7)), "box.bias": np.ones(7), "embed.weight": np.ones((32, 3))}
    return figures_of(Bundle(manifest, graph, graph, layers), *trials)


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
    assert figures["size"]["parameters"] == 2 * (kernel + 2) + 14 + 7 + 96
    assert figures["size"]["mflops"] == 2 * (2 * kernel * cells + 14 * cells + 96) / 1e6


@pytest.mark.parametrize(("count", "interval"), [(0, (0, 3.689)), (10, (4.795, 18.390))])
def test_intervals_are_those_of_the_poisson_tables(count, interval):
    assert false_rate(count, 2)["per_hour_95_interval"] == pytest.approx(np.divide(interval, 2), abs=1e-3)


def test_steps_with_no_hand_are_untracked_and_a_strokes_edge_is_no_error():
    truth = np.zeros(4, TRUTH_DTYPE)
    truth["label"], truth["tolerated"] = CLASSES.index("rest"), [-1, CLASSES.index("pinch"), -1, -1]
    pinching = np.float32([name == "pinch" for name in CLASSES])
    steps = [
        Step(80_000 * number, Reading(presence, None, pinching * presence), [], [])
        for number, presence in ((1, 0.9), (2, 0.9), (3, 0.3), (5, 0.9))
    ]
    expected = [("rest", "pinch", 1), ("rest", "untracked", 2)]
    assert step_confusion(steps, truth, CLASSES, 80_000) == expected


@pytest.mark.parametrize(("row", "said"), [(1, "pinch"), (3, "pinch"), (4, "untracked")])
def test_a_stroke_counts_once_and_may_be_answered_late(row, said):
    truth = np.zeros(6, TRUTH_DTYPE)
    truth["step"], truth["label"], truth["tolerated"] = range(6), CLASSES.index("rest"), -1
    truth["label"][1:3] = CLASSES.index("pinch")
    step = Step(
        80_000 * (row + 1), Reading(1, None, np.float32([name == "pinch" for name in CLASSES])), [], []
    )
    assert step_confusion([step], truth, CLASSES, 80_000) == [("pinch", said, 1), ("rest", "untracked", 2)]


def test_the_page_says_that_it_is_simulated_and_shows_every_plot(figures, trials, tmp_path):
    draw_plots(tmp_path, figures, *trials)
    page, plots = as_markdown(figures), list(tmp_path.iterdir())
    assert "None comes from a real wearer" in page
    assert "| Macro F1 in the worst condition | 0.500 (dim) |" in page
    assert len(plots) == page.count(".png)") == 5
    assert all(f"({plot.name})" in page and imread(plot).std() > 0.05 for plot in plots)
