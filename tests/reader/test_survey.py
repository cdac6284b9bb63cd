import numpy as np
import pytest

from gestured.events import EVENT_DTYPE
from gestured.recognition.survey import SensorFigures, SensorSurvey

HOT = [(0, 0), (40, 41), (41, 41), (319, 319)]


def scatter(count, seconds=3, x=(0, 320), y=(0, 320)):
    rng, events = np.random.default_rng(count), np.zeros(count, EVENT_DTYPE)
    for field, span in {"x": x, "y": y, "p": (0, 2), "t": (0, seconds * 1e6)}.items():
        events[field] = rng.integers(*span, count)
    return events


def ticking(x, y, hz):
    return np.array([(x, y, 1, t) for t in range(0, 3_000_000, 1_000_000 // hz)], EVENT_DTYPE)


def surveyed(*streams, pieces=7):
    events, survey = np.concatenate(streams), SensorSurvey(320, 320)
    for part in np.array_split(events[np.argsort(events["t"], kind="stable")], pieces):
        survey.add(part)
    return survey


@pytest.mark.parametrize("hz", [0.02, 0.3, 3.5])
def test_noise_is_measured_beside_a_hand_and_hot_pixels(hz):
    hand = scatter(300_000, x=(100, 220), y=(100, 220))
    noise = scatter(round(3 * hz * 320**2))
    figures = surveyed(noise, hand, *(ticking(*pixel, 500) for pixel in HOT)).figures()
    assert figures.noise_hz_per_pixel == pytest.approx(hz, rel=0.08)
    assert figures.hot_pixels == HOT
    assert figures.hot_share == pytest.approx(6000 / (6000 + len(noise) + len(hand)), rel=0.01)
    assert figures.flicker_hz is None


@pytest.mark.parametrize("hz", [100, 120, 450])
def test_flicker_is_found_at_its_frequency(hz):
    lamp = scatter(30_000, x=(0, 60))
    lamp["p"] = lamp["t"] * hz // 500_000 % 2
    assert surveyed(scatter(100_000), lamp).figures().flicker_hz == hz


def test_chunking_changes_no_figure():
    events = scatter(20_000)
    assert surveyed(events, pieces=1).figures() == surveyed(events, pieces=999).figures()


def test_jumps_are_counted_and_do_not_dilute_the_noise():
    before, after = scatter(102_400, seconds=1), scatter(102_401, seconds=1)
    after["t"] += 301_000_000
    survey = surveyed(before, after)
    assert (survey.forward_jumps, survey.jumped_us) == (1, after["t"].min() - before["t"].max())
    assert survey.duration_us == after["t"].max() - before["t"].min()
    assert survey.figures().noise_hz_per_pixel == pytest.approx(1, rel=0.03)


@pytest.mark.parametrize("count", [0, 5000])
def test_a_glimpse_tells_nothing(count):
    assert surveyed(scatter(count, seconds=0.05)).figures() == SensorFigures()
