"""The reader and the decisions together, with a scripted design in place of the networks."""

from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gestured import Recognizer
from gestured.errors import GesturedError
from gestured.events import EVENT_DTYPE
from gestured.recognition.models.model import Model
from gestured.recognition.surface import SurfaceSpec
from tests.scripts import MANIFEST, reading

HOUR_US = 3_600_000_000
BANDS = ".LRPD~"


class ScriptedModel(Model):
    def __init__(self):
        self.manifest = SimpleNamespace(**vars(MANIFEST), memory_steps=3)
        self.spec = SurfaceSpec(240_000, 80_000, 5, 3)


class ScriptedDesign:
    """Sees the nth letter while the newest surface is brightest in the nth band of 50 columns."""

    def __init__(self, model):
        pass

    def read(self, planes, events, weight=1.0):
        columns = planes[0].reshape(320, 320, 2).sum(axis=(0, 2))
        return (reading(BANDS[columns.argmax() // 50], spiky=False),)

    def skip(self):
        pass


@pytest.fixture(autouse=True, scope="module")
def scripted():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gestured.recognition.reader.new_design", ScriptedDesign)
        yield


def burst(t_us, letter):
    events = np.zeros(32, EVENT_DTYPE)
    events["x"], events["y"], events["t"] = 50 * BANDS.index(letter) + 5, np.arange(32), t_us
    return events


def names_and_times(*chunks, recognizer=None, **options):
    recognizer = recognizer or Recognizer(ScriptedModel(), **options)
    gestures = [gesture for chunk in chunks for gesture in recognizer.feed(chunk)] + recognizer.flush()
    return [(gesture.gesture, gesture.t_us) for gesture in gestures]


GAPS_US = st.sampled_from([1, -62, -300_000, 79_999, 80_000, 400_000, 900_000, HOUR_US, -HOUR_US])


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.lists(st.tuples(GAPS_US, st.sampled_from(BANDS)), min_size=3, max_size=15), st.lists(st.floats(0, 1))
)
def test_chunking_changes_no_gesture(bursts, cuts):
    times = 20 * HOUR_US + np.cumsum([gap for gap, _ in bursts])
    events = np.concatenate([burst(t_us, letter) for t_us, (_, letter) in zip(times, bursts, strict=True)])
    edges = [0, *sorted(int(share * len(events)) for share in cuts), len(events)]
    assert names_and_times(*(events[start:end] for start, end in pairwise(edges))) == names_and_times(events)


def test_a_gesture_is_decided_at_the_end_of_its_step():
    recognizer = Recognizer(ScriptedModel())
    assert recognizer.feed(burst(159_999, "L")) == []
    assert [(each.gesture, each.t_us) for each in recognizer.feed(burst(160_000, "L"))] == [
        ("swipe_left", 160_000)
    ]


@pytest.mark.parametrize("jump_us", [5 * HOUR_US, -5 * HOUR_US])
def test_nothing_is_carried_over_a_jump(jump_us):
    start_us = 10 * HOUR_US
    found = names_and_times(burst(start_us, "P"), burst(start_us + jump_us, "P"))
    assert [name for name, _ in found] == ["pinch", "pinch"]
    assert found[1][1] == start_us + jump_us + 80_000


def test_a_small_step_back_over_a_steps_end_repeats_nothing():
    chunks = [burst(t_us, "L") for t_us in (79_990, 80_010, 79_950, 80_020, 160_000)]
    assert names_and_times(*chunks) == [("swipe_left", 80_000)]


@pytest.mark.parametrize(("pairing_ms", "decided_us"), [(480, 560_000), (500, 640_000), (2000, 2_080_000)])
def test_a_pinch_before_a_silence_is_decided_on_time(pairing_ms, decided_us):
    assert names_and_times(burst(0, "P"), burst(HOUR_US, "."), pairing_ms=pairing_ms) == [
        ("pinch", decided_us)
    ]


def test_a_flush_gives_the_waiting_pinch_and_starts_afresh():
    recognizer = Recognizer(ScriptedModel())
    for _ in range(2):
        assert names_and_times(burst(0, "P"), burst(100_000, "."), recognizer=recognizer) == [
            ("pinch", 160_000)
        ]
    assert recognizer.flush() == []


@pytest.mark.parametrize("setting", [{"threshold": 0}, {"threshold": 65}, {"pairing_ms": -1}])
def test_a_setting_out_of_range_is_refused(setting):
    with pytest.raises(GesturedError, match=rf"{next(iter(setting))} cannot be"):
        Recognizer(ScriptedModel(), **setting)
