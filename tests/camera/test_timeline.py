import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gestured.events import EVENT_DTYPE
from gestured.sources.camera.device import Batch
from gestured.sources.camera.timeline import GAP_US, STEP_BACK_US, Timeline
from gestured.sources.source import Interrupted


def place(timeline, times, host_s=0.0):
    events = np.zeros(len(times), EVENT_DTYPE)
    events["t"] = times
    items = timeline.place(Batch(events, times[-1], drained=True), host_s)
    return ["break" if isinstance(item, Interrupted) else item["t"].tolist() for item in items]


@pytest.fixture
def timeline():
    timeline = Timeline(80_000)
    assert place(timeline, [8_000_010, 8_000_020]) == ["break", [10, 20]]
    return timeline


def test_a_small_step_back_is_kept(timeline):
    assert place(timeline, [8_000_100, 8_000_038]) == [[100, 38]]


@pytest.mark.parametrize("error_us", [-(1 << 34), -(1 << 24), 1 << 24, 1 << 34])
def test_a_missed_or_invented_wrap_is_undone(timeline, error_us):
    assert place(timeline, [8_000_030, 8_000_040 + error_us]) == [[30], [40]]
    assert place(timeline, [8_000_050 + error_us]) == [[50]]


@pytest.mark.parametrize("jump_us", [-7_000_000, -100_000, 3_000_000, 338_000_000])
def test_a_jump_is_a_break_and_a_short_silence(timeline, jump_us):
    before, gap, [after] = place(timeline, [8_000_030, 8_000_030 + jump_us])
    assert (before, gap) == ([30], "break")
    assert GAP_US < after < GAP_US + 160_000


def test_a_gap_that_the_host_saw_too_is_a_silence(timeline):
    assert place(timeline, [8_000_020 + (1 << 24)], host_s=16.8) == [[20 + (1 << 24)]]


def test_garbage_is_one_break(timeline):
    assert place(timeline, [0, 5_000_000] * 1000) == ["break"]


def test_nothing_is_placed_before_the_first_time_word():
    assert Timeline(80_000).place(Batch(np.empty(0, EVENT_DTYPE), -1, drained=True), 0.0) == []


@settings(deadline=None, max_examples=50)
@given(st.lists(st.lists(st.integers(0, 1 << 36), min_size=1, max_size=20), max_size=8))
def test_time_keeps_rising_whatever_the_sensor_says(batches):
    timeline = Timeline(80_000)
    times = [t for batch in batches for run in place(timeline, batch) if run != "break" for t in run]
    assert len(times) == sum(map(len, batches))
    assert (np.diff(times) >= -STEP_BACK_US).all()
