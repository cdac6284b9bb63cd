import numpy as np
import pytest

from gestured_train.simulation.performer import FRAME_US
from gestured_train.simulation.sensor import Sensor
from gestured_train.simulation.settings import SensorRanges

WINDOW = (100, 40, 140, 60)
CLEAN = {
    "contrast_threshold": (0.2, 0.2),
    "noise_hz_per_pixel": (1e-9, 1e-9),
    "refractory_us": (1, 1),
    "max_hot_pixels": 0,
    "flicker_chance": 0,
    "lossy_link_chance": 0,
}


def watch(log_levels, seed=0, **faults):
    sensor = Sensor(np.random.default_rng(seed), SensorRanges(**CLEAN | faults), lux=3000)
    for frame, level in enumerate(log_levels):
        sensor.expose(frame, np.full((320, 320), np.exp(level), np.float32), WINDOW)
    return sensor.read_out(0, (len(log_levels) - 1) * FRAME_US)


@pytest.mark.parametrize("brighter", [0, 1])
def test_a_ramp_gives_one_event_for_each_threshold_crossed(brighter):
    ramp = np.linspace(-2, 2, 21) * (1 if brighter else -1)
    ramps = [watch(ramp, seed) for seed in range(12)]
    assert np.mean([len(events) for events in ramps]) / 800 == pytest.approx(4 / 0.2, rel=0.1)
    for events in ramps:
        assert (events["p"] == brighter).all()
        assert (np.diff(events["t"]) >= 0).all()
        assert (events["x"].min(), events["y"].min(), events["x"].max() + 1, events["y"].max() + 1) == WINDOW


def test_a_still_scene_gives_noise_at_the_set_rate():
    assert len(watch(np.zeros(126), noise_hz_per_pixel=(4, 4))) == pytest.approx(4 * 800, rel=0.1)


def test_a_pixel_rests_for_its_refractory_time():
    events = watch(np.linspace(-3, 3, 6), refractory_us=(3000, 3000))
    times = events["t"][(events["x"] == 120) & (events["y"] == 50)]
    assert len(times) > 5
    assert np.diff(times).min() >= 2999


def test_a_lossy_link_only_removes_events():
    ramp = np.linspace(-2, 2, 60)
    whole, lossy = (set(watch(ramp, lossy_link_chance=chance).tolist()) for chance in (0, 1))
    assert lossy < whole
