import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gestured import Recognizer
from gestured.decisions.recognizer import BLOCK_EVENTS
from gestured.errors import GesturedError, ModelError
from gestured.events import EVENT_DTYPE
from gestured.recognition.models.model import Model
from gestured.recognition.stopwatch import Stopwatch
from gestured.recognition.tracking.crop import CROP_SHARE, Aim
from gestured.recognition.tracking.tracker import Correction

HOUR_US = 3_600_000_000
SWIPE, PINCH, REST = 1, 3, 0


class Unmoved(Correction):
    def apply(self, aim):
        return aim


class Everywhere:
    def best(self, held, trust, taken):
        return 1.0, Aim(160, 160, 320 / CROP_SHARE)


class ScriptedModel(Model):
    """Sees class n while the newest surface shows events in the nth band of 50 columns."""

    embedding_size = state_size = 2

    def __init__(self, manifest):
        self.manifest, self.spec = manifest, manifest.surface
        self.stopwatch = Stopwatch()
        self.inputs = []

    def locate(self, coarse):
        self.inputs.append(zlib.crc32(coarse))
        return Everywhere()

    def describe(self, image):
        self.inputs.append(zlib.crc32(image))
        column = image[..., [0, 3]].sum(axis=(0, 2)).argmax()
        return np.array([min(column // 5, 5), len(self.inputs)], np.float32), Unmoved(*[0] * 7, 50, 0)

    def classify(self, vector, state, mirrored):
        self.inputs.append(zlib.crc32(state))
        return np.eye(6, dtype=np.float32)[int(vector[0])], state + vector


def burst(t_us, column, count=40):
    events = np.zeros(count, EVENT_DTYPE)
    events["x"], events["y"], events["t"] = 50 * column + 5, np.arange(count) % 32 * 10 + 5, t_us
    return events


def names_and_times(recognizer, *chunks):
    gestures = [gesture for chunk in chunks for gesture in recognizer.feed(chunk)] + recognizer.flush()
    return [(gesture.gesture, gesture.t_us) for gesture in gestures]


@pytest.fixture
def recognizer(manifest):
    return Recognizer(ScriptedModel(manifest))


GAPS_US = st.sampled_from(
    [0, 1, -62, -100_000, -300_000, 79_999, 80_000, 400_000, 900_000, HOUR_US, -HOUR_US]
)
BURSTS = st.lists(st.tuples(GAPS_US, st.integers(0, 5), st.integers(1, 40)), min_size=3, max_size=15)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(BURSTS, st.lists(st.floats(0, 1), min_size=1, max_size=20))
def test_chunking_changes_nothing(manifest, bursts, cuts):
    times = np.cumsum([gap for gap, *_ in bursts])
    events = np.concatenate([burst(t, *shape) for t, (_, *shape) in zip(times, bursts, strict=True)])
    events["t"] += np.arange(len(events)) * 700
    whole, cut = ScriptedModel(manifest), ScriptedModel(manifest)
    chunks = np.split(events, sorted(int(share * len(events)) for share in cuts))
    assert names_and_times(Recognizer(cut), *chunks) == names_and_times(Recognizer(whole), events)
    assert cut.inputs == whole.inputs


def test_an_array_of_several_blocks_equals_its_pieces(manifest, rng):
    events = np.zeros(3 * BLOCK_EVENTS, EVENT_DTYPE)
    events["x"], events["y"] = rng.integers(0, 320, (2, len(events)))
    events["t"] = np.arange(len(events)) * 10 + rng.integers(0, 62, len(events))
    whole, cut = ScriptedModel(manifest), ScriptedModel(manifest)
    names_and_times(Recognizer(whole), events)
    names_and_times(Recognizer(cut), *np.array_split(events, 155))
    assert cut.inputs == whole.inputs != []


def test_a_gesture_is_decided_at_the_end_of_its_step(recognizer):
    assert recognizer.feed(burst(159_999, SWIPE)) == []
    assert [gesture.t_us for gesture in recognizer.feed(burst(160_000, SWIPE))] == [160_000]


def test_no_events_give_no_gestures(recognizer):
    assert names_and_times(recognizer, burst(0, REST, count=0)) == []


def test_stray_events_do_not_run_the_model(recognizer):
    assert names_and_times(recognizer, *(burst(n * 80_000, SWIPE, count=1) for n in range(20))) == []
    assert recognizer.model.inputs == []


@pytest.mark.parametrize("sign", [1, -1])
def test_a_jump_of_years_takes_no_more_steps_than_one_of_seconds(manifest, sign):
    counts = []
    for jump_us in (10_000_000, 5 * HOUR_US, 50_000 * HOUR_US):
        events = np.concatenate((burst(0, REST), burst(sign * jump_us, REST)))
        steps = list(Recognizer(ScriptedModel(manifest)).steps(events))
        assert not any(step.gestures for step in steps)
        counts.append(len(steps))
    assert counts[0] == counts[1] == counts[2] <= 10


@pytest.mark.parametrize("jump_us", [5 * HOUR_US, -5 * HOUR_US])
def test_nothing_is_carried_over_a_jump(recognizer, jump_us):
    start_us = 10 * HOUR_US
    found = names_and_times(recognizer, burst(start_us, PINCH), burst(start_us + jump_us, PINCH))
    assert [name for name, _ in found] == ["pinch", "pinch"]
    assert found[1][1] == start_us + jump_us + 80_000


def test_a_small_step_back_over_a_step_s_end_repeats_nothing(recognizer):
    chunks = [burst(t_us, SWIPE) for t_us in (79_990, 80_010, 79_950, 80_020, 160_000)]
    assert names_and_times(recognizer, *chunks) == [("swipe_left", 80_000)]


@pytest.mark.parametrize(("pairing_ms", "decided_us"), [(480, 560_000), (500, 640_000), (2000, 2_080_000)])
def test_a_pinch_before_a_silence_is_decided_on_time(manifest, pairing_ms, decided_us):
    recognizer = Recognizer(ScriptedModel(manifest), pairing_ms=pairing_ms)
    assert names_and_times(recognizer, burst(0, PINCH), burst(HOUR_US, REST)) == [("pinch", decided_us)]


def test_time_can_pass_without_events(recognizer):
    recognizer.feed(burst(0, PINCH))
    assert not any(step.gestures for step in recognizer.steps_until(559_999))
    assert [gesture.gesture for step in recognizer.steps_until(560_000) for gesture in step.gestures] == [
        "pinch"
    ]


def test_a_flush_gives_the_waiting_pinch_and_starts_afresh(recognizer):
    for _ in range(2):
        assert names_and_times(recognizer, burst(0, PINCH), burst(100_000, REST)) == [("pinch", 160_000)]
    assert recognizer.flush() == []


def test_any_structured_array_with_the_four_fields_will_do(recognizer):
    rows = burst(0, SWIPE)[["t", "x", "y", "p"]].tolist()
    events = np.array(rows, [("t", "u8"), ("x", "i4"), ("y", "i4"), ("p", "?")])
    assert names_and_times(recognizer, events) == [("swipe_left", 80_000)]


def test_another_sensor_is_refused_by_name(recognizer):
    recognizer.check_sensor(320, 320)
    with pytest.raises(ModelError, match=r"320x320.*1280x720"):
        recognizer.check_sensor(1280, 720)


@pytest.mark.parametrize("row", [(320, 0, 0, 0), (0, 320, 0, 0), (0, 0, -1, 0), (0, 0, 2, 0)])
def test_an_event_off_the_sensor_is_refused(recognizer, row):
    with pytest.raises(ModelError, match="320x320"):
        recognizer.feed(np.array([row], EVENT_DTYPE))


@pytest.mark.parametrize("setting", [{"threshold": 0}, {"threshold": 65}, {"pairing_ms": -1}])
def test_a_setting_out_of_range_is_refused(manifest, setting):
    with pytest.raises(GesturedError, match=r"threshold|pairing"):
        Recognizer(ScriptedModel(manifest), **setting)
