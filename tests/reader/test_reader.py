import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gestured.errors import GesturedError, ModelError
from gestured.events import EVENT_DTYPE
from gestured.recognition.painter import MAX_KEPT
from gestured.recognition.surface import Surface, SurfaceSpec

HOUR_US = 3_600_000_000
SPECS = [
    SurfaceSpec(),
    SurfaceSpec(depth=1),
    SurfaceSpec(1_680_000, 70_000, depth=2),
    SurfaceSpec(40_000, 40_000),
]


def scatter(times_us, seed=0):
    rng, events = np.random.default_rng(seed), np.zeros(len(times_us), EVENT_DTYPE)
    events["x"], events["y"] = rng.integers(320, size=(2, len(events)))
    events["p"], events["t"] = rng.integers(2, size=len(events)), times_us
    return events


def steps_of(reader, *chunks):
    return [*(step for chunk in chunks for step in reader.steps(chunk)), *reader.last_steps()]


def packed(events, start_us):
    x, y, p, t = (events[field].astype(np.int64) for field in "xypt")
    return (x | y << 9 | p << 18 | np.maximum(t - start_us, 0) // 1000 << 19).tolist()


def digest(steps):
    return [
        (
            step.t_us,
            step.last,
            [zlib.crc32(part) for each in step.hands for part in (*each.planes, each.events)],
        )
        for step in steps
    ]


@pytest.mark.parametrize("start_us", [0, -100_000, 2**32 - 100_000, 50_000 * HOUR_US])
@pytest.mark.parametrize("spec", SPECS)
def test_planes_and_packed_events_agree_with_an_event_by_event_reader(new_reader, spec, start_us):
    jitter_us = np.random.default_rng(1).integers(min(62, spec.window_us - spec.step_us + 1), size=6000)
    events = scatter(start_us + np.arange(6000) * 50 - jitter_us)
    events["x"] %= 7
    ends_us = (np.maximum.accumulate(events["t"]) // spec.step_us + 1) * spec.step_us
    steps, planes = steps_of(new_reader(spec), events), [np.zeros((320, 320, 2), int)] * spec.depth
    assert [step.t_us for step in steps] == np.unique(ends_us).tolist()
    for step in steps:
        own = events[ends_us == step.t_us]
        planes = [np.maximum(planes[0] - spec.step_us // spec.tick_us, 0), *planes[:-1]]
        for x, y, p, t in own.tolist():
            planes[0][y, x, p] = (t - (step.t_us - spec.window_us)) // spec.tick_us + 1
        for shown in step.hands:
            assert np.array_equal(shown.planes, planes)
            assert (shown.events.tolist(), shown.weight) == (packed(own, step.t_us - spec.step_us), 1)
    assert sum(len(step.hands) for step in steps) >= len(steps) - 1


@pytest.mark.parametrize("spec", SPECS)
def test_the_trainer_paints_the_same_planes_from_packed_events_in_any_order(new_reader, spec):
    events, surface = scatter(np.arange(0, 300_000, 20)), Surface(spec)
    events["x"] %= 3
    for step in steps_of(new_reader(spec), events):
        [shown] = step.hands
        surface.paint_packed(np.random.default_rng(0).permutation(shown.events))
        assert np.array_equal(surface.planes, shown.planes)
        surface.roll()


@pytest.mark.parametrize("pieces", [1, 37])
@pytest.mark.parametrize(
    ("count", "weight"), [(MAX_KEPT, 1), (MAX_KEPT + 1, 2), (2 * MAX_KEPT, 2), (4 * MAX_KEPT + 3, 8)]
)
def test_a_busy_step_is_painted_whole_and_thinned_evenly(new_reader, count, weight, pieces):
    events = scatter(np.arange(count) * 80_000 // count)
    [step] = steps_of(new_reader(), *np.array_split(events, pieces))
    [shown] = step.hands
    assert (shown.weight, shown.events.tolist()) == (weight, packed(events[::weight], 0))
    assert shown.planes[0][events["y"], events["x"], events["p"]].all()


GAPS_US = st.sampled_from([0, 1, -62, -100_000, -300_000, 79_999, 80_000, 900_000, HOUR_US, -HOUR_US])


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.lists(st.tuples(GAPS_US, st.integers(1, 300)), min_size=3, max_size=12),
    st.lists(st.floats(0, 1), min_size=1, max_size=20),
)
def test_chunking_changes_nothing(new_reader, bursts, cuts):
    times_us = np.concatenate([[gap_us, *[2000] * count] for gap_us, count in bursts]).cumsum()
    events = scatter(times_us)
    events[["x", "y"]][::2] = (5, 5)
    whole, cut = new_reader(), new_reader()
    chunks = np.split(events, sorted(int(share * len(events)) for share in cuts))
    assert digest(steps_of(cut, *chunks)) == digest(steps_of(whole, events))
    assert cut.hot_pixels.ignored_events == whole.hot_pixels.ignored_events


def test_a_long_silence_gives_its_first_steps_and_its_latest_however_often_time_is_told(new_reader):
    once, often = new_reader(), new_reader()
    for reader in (once, often):
        assert list(reader.steps(scatter([0] * 50))) == []
    steps = list(once.steps_until(HOUR_US + 5))
    assert [step.t_us for step in steps] == [*range(80_000, 720_001, 80_000), HOUR_US]
    assert [step.still for step in steps] == [False] * 5 + [True] * 5
    assert len([step for t_us in range(0, 8_000_001, 80_000) for step in often.steps_until(t_us)]) == 100
    assert often.model.skips == once.model.skips


def test_time_that_jumps_back_ends_the_stream_and_begins_another(new_reader):
    steps = steps_of(new_reader(), scatter([HOUR_US] * 20 + [5] * 20))
    assert [(step.t_us, step.last) for step in steps] == [(HOUR_US + 80_000, True), (80_000, True)]
    assert np.count_nonzero(steps[1].hands[0].planes) == 20


def test_any_structured_array_with_the_four_fields_will_do(new_reader):
    events = scatter(np.arange(100))
    other = np.array(
        events[["t", "x", "y", "p"]].tolist(), [("t", ">u8"), ("x", "i4"), ("y", "f4"), ("p", "?")]
    )
    frozen = np.frombuffer(events.tobytes(), EVENT_DTYPE)
    for spelling in (other, frozen, events.repeat(2)[::2], events.view(np.recarray)):
        assert digest(steps_of(new_reader(), spelling)) == digest(steps_of(new_reader(), events))


@pytest.mark.parametrize("place", [0, 17, 1500])
@pytest.mark.parametrize(("field", "value"), [("x", 320), ("y", 65535), ("p", -1), ("p", 2)])
def test_an_event_off_the_sensor_is_refused(new_reader, field, value, place):
    events = scatter(np.arange(2000))
    events[field][place] = value
    with pytest.raises(ModelError, match=f"320x320.*{field} {value}"):
        steps_of(new_reader(), events)


@pytest.mark.parametrize(
    ("events", "message"),
    [
        (np.array([(1, 2, 1, 0.5)], [(name, "f8") for name in "xypt"]), "float64; give whole microseconds"),
        (np.array([(65536 + 1, 2, 1, 0)], [(name, "i8") for name in "xypt"]), "x = 65537"),
        (np.array([(1, 2, 1, 2**63)], [(name, "u8") for name in "xypt"]), f"t = {2**63}"),
        (np.array([(1, 2, 1, 2**63 - 1)], EVENT_DTYPE), "t = 9"),
        (np.zeros((3, 4), int), "structured"),
        ([(1, 2, 1, 0)], "structured"),
    ],
)
def test_what_is_not_events_is_refused_by_name(new_reader, events, message):
    with pytest.raises(GesturedError, match=message):
        steps_of(new_reader(), events)


def test_another_sensor_is_refused_with_the_remedy_for_a_wrong_header(new_reader):
    with pytest.raises(ModelError, match=r"not 640x480.*--size 320x320"):
        new_reader().check_sensor(640, 480)
