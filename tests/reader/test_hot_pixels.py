import numpy as np
import pytest

from gestured.events import EVENT_DTYPE
from gestured.recognition import gate
from gestured.recognition.hot_pixels import MAX_HOT_PIXELS, SURVEY_US

HOT = [(0, 0), (319, 319), (50, 50), (51, 50), *((15 * n + 7, 300 - 9 * n) for n in range(16))]
SENSOR = np.argwhere(np.ones((320, 320)))


@pytest.fixture(autouse=True)
def every_step_is_read(monkeypatch):
    monkeypatch.setattr(gate, "STILL_SIGMAS", 0)


def firing(pixels, rate_hz, seconds=2):
    rng = np.random.default_rng(len(pixels))
    events = np.zeros(round(len(pixels) * rate_hz * seconds), EVENT_DTYPE)
    events["x"], events["y"] = rng.choice(pixels, len(events)).T
    events["p"], events["t"] = (
        rng.integers(2, size=len(events)),
        np.sort(rng.random(len(events))) * seconds * 1e6,
    )
    return events


def merged(*streams):
    events = np.concatenate([stream.view("V16") for stream in streams])
    return events[np.argsort(events.view(EVENT_DTYPE)["t"], kind="stable")].view(EVENT_DTYPE)


def is_at(events, pixels):
    return np.isin(events["x"] + 512 * events["y"].astype(int), np.dot(pixels, (1, 512)))


@pytest.mark.parametrize("noise_hz", [0.1, 3.5])
def test_after_a_second_the_model_sees_all_but_the_hot_pixels(new_reader, noise_hz):
    events, reader = merged(firing(SENSOR, noise_hz), firing(HOT, 1000)), new_reader()
    later = [step.hands[0] for step in reader.steps(events) if step.t_us > SURVEY_US]
    assert sorted(reader.hot_pixels.found) == sorted(HOT)
    judged = events[(events["t"] >= SURVEY_US) & (events["t"] < 1_920_000)]
    others = judged[~is_at(judged, HOT)]
    seen = np.concatenate([each.events for each in later])
    assert np.array_equal(seen & 511, others["x"])
    assert np.array_equal(seen >> 9 & 511, others["y"])
    # Among 29,000 events a step, the count is an estimate from one in five.
    error = 0.03 if noise_hz > 1 else 0
    assert reader.hot_pixels.ignored_events == pytest.approx(len(judged) - len(others), rel=error)
    assert not any(each.planes[0][y, x].any() for each in later for x, y in HOT)


@pytest.mark.parametrize(
    ("pixels", "rate_hz"),
    [
        pytest.param([(x, y) for x in range(100, 110) for y in range(100, 110)], 2000, id="a busy hand"),
        pytest.param([(x, y) for x in range(100, 102) for y in range(100, 102)], 2000, id="a small lamp"),
        pytest.param([(x, 9) for x in range(320)], 500, id="a trembling edge"),
        pytest.param(SENSOR, 20, id="walking"),
    ],
)
def test_what_fires_with_its_neighbours_is_not_hot(new_reader, pixels, rate_hz):
    reader = new_reader()
    list(reader.steps(firing(pixels, rate_hz, seconds=1.1)))
    # An edge's two ends have only one neighbour on it.
    assert set(reader.hot_pixels.found) <= {(0, 9), (319, 9)}


def test_a_hot_pixel_is_found_in_steps_that_are_thinned(new_reader):
    reader = new_reader()
    list(reader.steps(merged(firing(SENSOR, 20, 1.1), firing([(9, 9)], 5000, 1.1))))
    assert reader.hot_pixels.found == [(9, 9)]
    assert reader.hot_pixels.ignored_events == pytest.approx(400, rel=0.25)


def test_a_pixel_that_cools_is_heard_again(new_reader):
    reader = new_reader()
    list(reader.steps(merged(firing(SENSOR, 0.1, 3), firing([(9, 9)], 500, 1.5))))
    assert reader.hot_pixels.ignored_events > 200
    assert reader.hot_pixels.found == []


def test_only_so_many_are_ignored_and_those_are_the_busiest(new_reader):
    reader, warm = new_reader(), SENSOR[(SENSOR % 6 == 3).all(axis=1)]
    list(reader.steps(merged(firing(warm, 150, 1.1), firing([(0, 0)], 3000, 1.1))))
    assert 0 < len(reader.hot_pixels.found) <= MAX_HOT_PIXELS < len(warm)
    assert reader.hot_pixels.found[0] == (0, 0)


def test_each_stream_is_judged_afresh(new_reader):
    reader = new_reader()
    list(reader.steps(firing([(9, 9)], 500)))
    list(reader.last_steps())
    assert reader.hot_pixels.found == []
    assert next(reader.steps(firing([(9, 9)], 500))).hands[0].planes[0][9, 9].all()


def test_a_silence_clears_the_record(new_reader):
    reader, later = new_reader(), firing([(9, 9)], 500, 0.5)
    later["t"] += 5_000_000
    *_, last = reader.steps(merged(firing([(9, 9)], 500), later))
    assert last.hands[0].planes[0][9, 9].all()


def test_hot_pixels_can_be_kept(new_reader):
    reader = new_reader(ignore_hot_pixels=False)
    *_, last = reader.steps(firing([(9, 9)], 500))
    assert last.hands[0].planes[0][9, 9].all()
    assert reader.hot_pixels.ignored_events == 0
