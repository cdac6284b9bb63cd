from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gestured.errors import GesturedError
from gestured.events import EVENT_DTYPE
from gestured.sources.playback import Playback
from gestured.sources.source import Opened, Reached

STEP_US = 80_000
HOUR_US = 3_600_000_000


class Chunks(list):
    width = height = 320


class FakeClock:
    def __init__(self):
        self.time, self.sleeps = 0.0, 0

    def now(self):
        return self.time

    def sleep(self, seconds):
        self.time += max(seconds, 0)
        self.sleeps += 1


def play(*chunks, **options):
    recording = Chunks(np.array([(0, 0, 0, t) for t in times], EVENT_DTYPE) for times in chunks)
    clock = FakeClock()
    return Playback(recording, "test.raw", STEP_US, **options).stream(clock), clock


def times_in(items):
    return [t for item in items if isinstance(item, np.ndarray) for t in item["t"].tolist()]


@pytest.mark.parametrize("speed", [0.5, 1, 10])
def test_each_step_ends_at_its_time_with_one_wake_up_even_in_silence(speed):
    items, clock = play(range(0, 100_000, 100), range(100_000, 200_000, 100), [800_000], speed=speed)
    assert next(items) == Opened(320, 320, "playing test.raw")
    ends = {item.t_us: clock.now() for item in items if isinstance(item, Reached)}
    assert ends == pytest.approx({t: t / 1e6 / speed for t in range(STEP_US, 800_001, STEP_US)})
    assert clock.sleeps == 10


def test_time_spent_on_a_step_is_not_added_to_the_wait():
    items, clock = play(range(0, 800_001, STEP_US))
    for item in items:
        if isinstance(item, Reached):
            assert clock.now() == pytest.approx(item.t_us / 1e6)
            clock.time += 0.05


def test_jumps_of_the_clock_are_not_waited_out_and_the_pace_resumes():
    items, clock = play([0, STEP_US, HOUR_US, HOUR_US + STEP_US, 0, STEP_US])
    assert len(times_in(items)) == 6
    assert clock.now() == pytest.approx(0.24)


def test_events_slightly_out_of_order_cost_no_wait():
    items, clock = play([STEP_US - 1, STEP_US] * 50)
    assert len(times_in(items)) == 100
    assert clock.sleeps == 1


def test_a_loop_repeats_the_events_with_time_rising_by_whole_steps():
    items, _ = play([5, 100_000], loop=True)
    times = times_in(islice(items, 100))[:6]
    period = times[2] - times[0]
    assert times == [lap * period + t for lap in range(3) for t in (5, 100_000)]
    assert period % STEP_US == 0
    assert period > 2_000_000


def test_looping_an_empty_recording_sleeps():
    items, clock = play(loop=True)
    assert times_in(islice(items, 100)) == []
    assert clock.now() > 5


@pytest.mark.parametrize("speed", [0, -1, float("nan")])
def test_a_speed_that_never_gets_there_is_refused(speed):
    with pytest.raises(GesturedError, match="--speed must be above 0"):
        play([0], speed=speed)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.lists(st.integers(0, 2_000_000) | st.integers(0, HOUR_US), max_size=8), max_size=4))
def test_every_event_comes_in_order_and_time_never_passes_the_next_one(chunks):
    items = list(play(*chunks)[0])
    assert times_in(items) == [t for chunk in chunks for t in chunk]
    for index, item in enumerate(items):
        if isinstance(item, Reached):
            assert item.t_us <= times_in(items[index:])[0]
