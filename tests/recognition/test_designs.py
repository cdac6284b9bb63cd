"""What a design must remember and forget, through the shipped weights and those of a format 1 bundle."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gestured import Recognizer, read_raw
from gestured.assets import DEFAULT_MODEL, DEMO_RECORDING
from gestured.recognition.models.bundle import LOCATOR_GRAPH, read_bundle, write_bundle
from gestured.recognition.models.designs import new_design
from gestured.recognition.models.model import Model
from gestured.recognition.reader import HandReader
from gestured.recognition.surface import Surface, downsample, stack
from gestured.tools.labels import labels_path, read_labels

FORMAT_1 = Path(__file__).parents[1] / "data" / "format1"
RECORDINGS = {DEFAULT_MODEL: DEMO_RECORDING, FORMAT_1: FORMAT_1.with_suffix(".raw")}
"""Each bundle's demo: a simulated left hand that makes every gesture."""

NO_EVENTS = np.zeros(0, np.uint32)
IN_MIRROR = {"swipe_left": "swipe_right", "swipe_right": "swipe_left"}


@pytest.fixture(scope="module", params=RECORDINGS, ids=["shipped", "format 1"])
def folder(request):
    return request.param


@pytest.fixture(scope="module")
def model(folder):
    return Model.load(folder, "cpu")


@pytest.fixture(scope="module")
def demo(folder):
    return events_of(RECORDINGS[folder])


def events_of(path):
    return np.concatenate(list(read_raw(path)))


def gestures_of(model, events):
    recognizer = Recognizer(model)
    return recognizer.feed(events) + recognizer.flush()


@pytest.mark.parametrize("mirrored", [False, True])
def test_both_swipes_of_both_hands_run_the_wearers_way(folder, model, demo, mirrored):
    events, made = demo.copy(), [label.gesture for label in read_labels(labels_path(RECORDINGS[folder]))]
    assert set(IN_MIRROR) <= set(made)
    if mirrored:
        events["x"], made = 319 - events["x"], [IN_MIRROR.get(name, name) for name in made]
    found = gestures_of(model, events)
    assert [gesture.gesture for gesture in found] == made
    assert {gesture.hand for gesture in found} == {"right" if mirrored else "left"}


def test_a_format_1_bundle_gives_the_gestures_that_it_gave_when_released():
    found = gestures_of(Model.load(FORMAT_1, "cpu"), events_of(RECORDINGS[FORMAT_1]))
    assert [(each.gesture, each.t_us) for each in found] == [
        ("double_pinch", 1760000),
        ("pinch", 4880000),
        ("swipe_left", 6320000),
        ("swipe_right", 7440000),
    ]


def test_a_format_1_bundle_is_written_back_whole(tmp_path):
    write_bundle(tmp_path, old := read_bundle(FORMAT_1))
    new = read_bundle(tmp_path)
    assert (new.manifest.format_version, new.graphs) == (1, old.graphs)
    assert all(np.array_equal(new.layers[name], old.layers[name]) for name in old.layers)


def test_a_format_1_bundle_of_the_helios_design_scores_each_step_afresh():
    old = read_bundle(FORMAT_1)
    # Its graph must take surfaces alone, so the locator's stands in.
    manifest = old.manifest.model_copy(update={"design": "helios", "hands": 1, "crop_size": 64})
    bias = np.log(np.arange(1, len(manifest.classes) + 1, dtype=np.float32))
    layers = old.layers | {
        "classes.weight": np.zeros((16 * 16 * 32, len(bias)), np.float32),
        "classes.bias": bias,
    }
    graphs = dict.fromkeys(old.graphs, old.graphs[LOCATOR_GRAPH])
    reader = HandReader(Model(replace(old, manifest=manifest, graphs=graphs, layers=layers), "cpu"))
    hands = [hand for step in reader.steps(events_of(RECORDINGS[FORMAT_1])) for hand in step.hands]
    assert len(hands) > 50
    for hand in hands:
        np.testing.assert_allclose(hand.scores, hand.presence * np.exp(bias) / np.exp(bias).sum(), rtol=1e-5)


def test_a_hand_that_was_forgotten_is_read_as_a_new_one(model, demo, monkeypatch):
    reader, steps = HandReader(model), []
    keep = type(new_design(model)).read

    def read(design, planes, events, weight):
        steps.append(([plane.copy() for plane in planes], events.copy(), weight))
        return keep(design, planes, events, weight)

    with monkeypatch.context() as patch:
        patch.setattr(type(new_design(model)), "read", read)
        list(reader.steps(demo[demo["t"] < 2_000_000]))
    design = new_design(model)
    first = [hand for step in steps for hand in design.read(*step)]
    for _ in range(model.manifest.memory_steps + 1):
        design.skip()
    second = [hand for step in steps for hand in design.read(*step)]
    assert (
        np.array_equal([hand.scores for hand in first], [hand.scores for hand in second]) and len(first) > 10
    )
    assert not {hand.track for hand in first} & {hand.track for hand in second}


def test_the_locator_reads_the_planes_of_now_after_a_skipped_step(model, rng, monkeypatch):
    graph, images = model.graphs[LOCATOR_GRAPH], []
    monkeypatch.setattr(
        graph, "run", lambda inputs, run=graph.run: images.append(inputs["image"]) or run(inputs)
    )
    design, surface = new_design(model), Surface(model.spec)
    for number in range(3):
        surface.roll()
        surface.planes[0][:] = 40 * (number + 1)
        design.skip() if number == 1 else design.read(surface.planes, NO_EVENTS)
    assert np.array_equal(images[-1][0], stack([downsample(plane) for plane in surface.planes], model.spec))
