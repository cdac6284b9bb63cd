"""Recordings through the shipped weights."""

from pathlib import Path

import numpy as np
import pytest

from gestured import Recognizer, read_raw
from gestured.assets import DEMO_RECORDING
from gestured.events import EVENT_DTYPE
from gestured.recognition.models.model import Model
from gestured.tools.labels import labels_path, read_labels
from gestured.tools.scoring import score_recording

HOUR_US = 3_600_000_000
REAL_CLIP = Path(__file__).parents[3] / "shared" / "recordings" / "real" / "genx320_hummingbirds.raw"


@pytest.fixture(scope="module")
def recognize():
    model = Model.load()

    def recognize(chunks):
        recognizer = Recognizer(model)
        return [gesture for chunk in chunks for gesture in recognizer.feed(chunk)] + recognizer.flush()

    return recognize


@pytest.fixture(scope="module")
def demo():
    return np.concatenate(list(read_raw(DEMO_RECORDING)))


def test_the_demo_gives_its_labels_and_nothing_else(recognize, demo):
    score = score_recording(recognize([demo]), read_labels(labels_path(DEMO_RECORDING)), 0)
    assert score.hits
    assert (score.misses, score.false_gestures) == ([], [])


def test_chunking_changes_nothing(recognize, demo, rng):
    assert recognize(np.split(demo, np.sort(rng.integers(len(demo), size=500)))) == recognize([demo])


@pytest.mark.parametrize("jump_us", [5 * HOUR_US, -5 * HOUR_US])
def test_the_same_gestures_follow_a_jump(recognize, demo, jump_us):
    again = demo.copy()
    again["t"] += jump_us
    once = [gesture.gesture for gesture in recognize([demo])]
    assert [gesture.gesture for gesture in recognize([demo, again])] == once * 2


def test_noise_and_hot_pixels_give_no_gesture(recognize, rng):
    events = np.zeros(800_000, EVENT_DTYPE)
    events["x"], events["y"] = rng.integers(0, 320, (2, len(events)))
    events[::6] = rng.choice(events[:20], len(events[::6]))
    events["p"], events["t"] = rng.integers(0, 2, len(events)), np.arange(len(events)) * 5 // 2
    assert recognize([events]) == []


@pytest.mark.skipif(not REAL_CLIP.exists(), reason="the real GenX320 clip is not beside this checkout")
def test_a_real_clip_with_no_hand_gives_no_gesture(recognize):
    assert recognize(read_raw(REAL_CLIP)) == []
