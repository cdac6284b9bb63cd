"""The camera through the real pipeline and model, in virtual time."""

import json
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from gestured import Recognizer
from gestured.decisions.dispatcher import SETTLE_US
from gestured.recognition.models.model import Model
from gestured.recognition.reader import HandReader
from gestured.sources.camera import live
from gestured.sources.raw_writer import RawWriter
from tests.camera.rig import Rig


@pytest.fixture(scope="module")
def model():
    return Model.load(provider="cpu")


@pytest.fixture(scope="module")
def scene(demo, model):
    """The demo up to just after its third gesture, and what replay makes of it."""
    gestures = [gesture for gesture in Recognizer(model).feed(demo) if gesture.t_us > 1_000_000][:3]
    assert len(gestures) == 3
    events = demo[demo["t"] < gestures[-1].t_us]
    names = [gesture.gesture for gesture in gestures]
    return SimpleNamespace(events=events, gestures=gestures, names=names, end_s=gestures[-1].t_us / 1e6 + 1)


@pytest.fixture
def rig(clock, model):
    return Rig(clock, model)


def shifted(script, from_us, by_us):
    for _, buffer in script:
        buffer.events["t"][buffer.events["t"] >= from_us] += by_us
        buffer.last_us += by_us * (buffer.last_us >= from_us)
    return script


def test_the_gestures_are_those_of_replay(hal, plug, rig, scene, clock):
    sensor = plug(hal.paced(scene.events))
    assert rig.run(scene.end_s).gestures == scene.gestures
    assert rig.statuses == [("streaming", "GenX320 00001234", 0)]
    assert (rig.events_read, rig.counters.steps_dropped) == (len(scene.events), 0)
    assert clock.sleeps < 40 * scene.end_s
    assert (sensor.calls, sensor.device()) == (["open", "start", "stop"], None)


@pytest.mark.parametrize(("bus", "buffer_us"), [("USB", 20_000), ("MIPI", 4000)])
def test_with_hot_pixels_the_gestures_are_still_those_of_the_replay_command(
    hal, plug, rig, run, demo, noise, tmp_path, bus, buffer_us
):
    seconds = demo["t"][-1] / 1e6
    hot = noise(seconds, rate_hz=100_000)
    hot["x"], hot["y"] = hot["x"] // 32 * 32, hot["y"] // 32 * 32
    events = np.concatenate([demo, hot]).astype(demo.dtype)
    events = events[events["t"].argsort(kind="stable")]
    with RawWriter(path := tmp_path / "hot.raw") as writer:
        writer.write(events)
    replayed = [
        json.loads(line) for line in run("replay", "--json", "--provider", "cpu", path)[1].splitlines()
    ]
    plug(hal.paced(events, buffer_us=buffer_us), bus=bus)
    rig.run(seconds + 2)
    assert len(replayed) >= 3
    assert [(each.gesture, each.hand, each.t_us) for each in rig.gestures] == [
        (each["gesture"], each["hand"], each["t_us"]) for each in replayed
    ]
    assert rig.pipeline.reader.hot_pixels.ignored_events > len(hot) / 2


def test_a_sensor_mounted_sideways_gives_the_same_gestures(hal, plug, clock, model, scene):
    events = scene.events.copy()
    events["x"], events["y"] = scene.events["y"], scene.events["x"]
    plug(hal.paced(events))
    assert Rig(clock, model, rotation=90, flip=True).run(scene.end_s).gestures == scene.gestures


def test_without_openeb_it_waits_and_says_so_once(rig, monkeypatch):
    monkeypatch.setitem(sys.modules, "metavision_hal", None)
    [(state, detail, _)] = rig.run(60).statuses
    assert state == "waiting"
    assert "OpenEB is not installed" in detail


def test_it_waits_for_a_camera_even_with_no_client(plug, rig, clock):
    rig.listening = False
    clock.at(45, plug)
    assert rig.run(50).states == ["waiting", "streaming"]
    assert "no camera on USB" in rig.statuses[0][1]
    assert rig.counters.reconnects == 0


@pytest.mark.parametrize("how", ["raises", "ends", "stop raises too"])
def test_a_camera_unplugged_mid_gesture_comes_back(hal, plug, rig, clock, scene, how):
    cut_s = scene.gestures[0].t_us / 1e6 - 0.1
    script = [(due_s, buffer) for due_s, buffer in hal.paced(scene.events) if due_s < cut_s]
    ending = hal.OVER if how == "ends" else RuntimeError("LIBUSB_TRANSFER_ERROR")
    sensor = plug([*script, (cut_s, ending)], hal.paced(scene.events))
    if how == "stop raises too":
        sensor.present = lambda: not cut_s <= clock.time_s < cut_s + 1
    rig.run(cut_s + 3 + scene.end_s)
    assert (rig.states[:2], rig.states[-1]) == (["streaming", "waiting"], "streaming")
    assert "the camera was lost" in rig.statuses[1][1]
    assert (rig.names, rig.counters.reconnects) == (scene.names, 1)
    assert rig.gestures[0].t_us > scene.gestures[0].t_us


def test_a_thousand_disconnections_leave_one_device_open(hal, plug, rig, noise):
    script = [*hal.paced(noise(0.02, rate_hz=200)), (0.03, hal.OVER)]
    sensor = plug(*[script] * 1000, hal.paced(noise(0), 300_000_000, buffer_us=100_000))
    rig.run(200)
    assert (rig.counters.reconnects, rig.states[-1], rig.gestures) == (1000, "streaming", [])
    assert sensor.calls == ["open", "start", "stop"] * 1001


def test_a_still_scene_is_no_fault_and_runs_no_model(hal, plug, rig, noise):
    sensor = plug(hal.paced(noise(60, rate_hz=5), 60_000_000))
    assert rig.run(59).states == ["streaming"]
    assert sensor.calls.count("open") == 1
    assert rig.counters.steps_run == 0 < rig.counters.steps_skipped


def test_a_silent_camera_is_reopened_ever_more_rarely(plug, rig):
    plug()
    assert [round(time_s) for *_, time_s in rig.run(100).statuses] == [0, 10, 30, 70]
    assert set(rig.states) == {"streaming"}
    assert "sent nothing for 40 s" in rig.statuses[-1][1]


def test_a_suspend_reopens_the_camera(hal, plug, rig, clock, scene, noise, monkeypatch):
    monkeypatch.setattr(live, "suspended_s", lambda: 3600.0 * (clock.time_s > 1))
    plug(hal.paced(noise(1)), hal.paced(scene.events))
    assert rig.run(1 + scene.end_s).names == scene.names
    assert "after a suspend" in rig.statuses[-1][1]
    assert rig.counters.reconnects == 1


@pytest.mark.parametrize("error_us", [-(1 << 34), 1 << 24])
def test_a_wrap_in_a_gesture_changes_nothing(hal, plug, rig, scene, error_us):
    base_us = 80_000 * 300_000
    script = shifted(hal.paced(scene.events), 0, base_us)
    plug(shifted(script, base_us + scene.gestures[1].t_us - 100_000, error_us))
    assert rig.run(scene.end_s).gestures == scene.gestures


@pytest.mark.parametrize("jump_us", [-800_000, 338_000_000])
@pytest.mark.parametrize("early_us", [560_000, 160_000, -80_000])
def test_a_jump_loses_at_most_the_gesture_that_it_cuts(hal, plug, rig, scene, jump_us, early_us):
    plug(shifted(hal.paced(scene.events), scene.gestures[1].t_us - early_us, jump_us))
    assert rig.run(scene.end_s).names in (scene.names, scene.names[::2])
    assert rig.states == ["streaming"]


def test_stale_events_at_the_start_give_no_gesture(hal, plug, rig, scene):
    decided_us = scene.gestures[1].t_us
    stale = scene.events[(scene.events["t"] < decided_us) & (scene.events["t"] > decided_us - 400_000)]
    fresh = shifted(hal.paced(scene.events), 0, 80_000 * 1000)
    plug([(0, hal.Buffer(stale, decided_us)), *fresh])
    assert rig.run(scene.end_s).names == scene.names


def test_a_stall_drops_stale_steps_and_their_gestures(hal, plug, rig, clock, scene):
    plug(hal.paced(scene.events))
    stall_s = scene.gestures[0].t_us / 1e6 + 0.1
    clock.stall(0.1, for_s=stall_s)
    lags = []
    rig.pipeline.item_observers.append(lambda _: lags.append(rig.counters.lag_s))
    rig.run(scene.end_s)
    assert rig.names in (scene.names[1:], scene.names[2:])
    assert rig.counters.steps_dropped == pytest.approx(stall_s / 0.08, abs=3)
    assert (max(lags), lags[-1]) == (pytest.approx(stall_s, abs=0.1), 0)
    assert rig.events_read == len(scene.events)


def test_a_short_stall_drops_nothing(hal, plug, rig, clock, scene):
    plug(hal.paced(scene.events))
    clock.stall(scene.gestures[1].t_us / 1e6 - 0.3, for_s=0.35)
    assert rig.run(scene.end_s).gestures == scene.gestures
    assert rig.counters.steps_dropped == 0


def test_a_reader_that_is_too_slow_stays_near_the_present(hal, plug, rig, clock, noise):
    plug(hal.paced(noise(8, rate_hz=100_000)))
    ages = []

    def labour(step):
        ages.append(clock.time_s - step.t_us / 1e6)
        clock.time_s += 0.12

    rig.pipeline.observers.append(labour)
    rig.run(9)
    assert max(ages) < 1
    assert rig.counters.steps_dropped > 20


def test_the_stream_stops_30_s_after_the_last_client_and_wakes_for_the_next(hal, plug, rig, noise, scene):
    sensor = plug(hal.paced(noise(40, rate_hz=1000)), hal.paced(scene.events))
    rig.listen(1, False)
    rig.listen(100, True)
    steps = []
    rig.pipeline.observers.append(lambda _: steps.append(rig.clock.time_s))
    rig.run(102 + scene.end_s)
    assert rig.states == ["streaming", "standby", "streaming"]
    assert rig.statuses[1][2] == pytest.approx(31, abs=0.1)
    assert not [time_s for time_s in steps if 1.1 < time_s < 100]
    assert sensor.calls == ["open", "start", "stop", "start", "stop"]
    assert (rig.names, rig.counters.reconnects) == (scene.names, 0)


def test_standby_can_be_turned_off(hal, plug, clock, model, noise):
    plug(hal.paced(events := noise(40, rate_hz=100)))
    rig = Rig(clock, model, standby=False)
    rig.listening = False
    assert rig.run(41).states == ["streaming"]
    assert (rig.events_read, rig.counters.steps_run) == (len(events), 0)


def test_unplugging_is_noticed_in_standby(plug, machine, clock, model):
    clock.at(9, machine.add_usb_camera().unlink)
    plug(present=lambda: clock.time_s < 9)
    rig = Rig(clock, model, standby_after_s=1)
    rig.listening = False
    assert rig.run(12).states[:3] == ["streaming", "standby", "waiting"]


def test_a_reload_swaps_the_recognizer_and_reopens_only_for_new_settings(hal, plug, rig, clock, model, scene):
    sensor = plug([], hal.paced(scene.events))
    used = []
    rig.pipeline.observers.append(lambda _: used.append(np.any(second.surface.planes)))
    second, dimmer = HandReader(model), rig.settings.model_copy(update={"biases": {"bias_fo": 20}})
    clock.at(0.5, lambda: rig.pipeline.reload(second, rig.settings.model_copy()))
    clock.at(1, lambda: rig.pipeline.reload(second, dimmer))
    clock.at(2, lambda: used.append(sensor.device().get_i_ll_biases().get_all_biases()["bias_fo"]))
    assert rig.run(1 + scene.end_s).names == scene.names
    assert (sensor.calls.count("open"), rig.counters.reconnects, rig.states) == (2, 0, ["streaming"])
    assert {True, 20} <= set(used)


def test_a_client_that_arrives_mid_gesture_gets_no_half_of_it(hal, plug, rig, scene):
    plug(hal.paced(scene.events))
    rig.listening = False
    rig.listen((scene.gestures[1].t_us - SETTLE_US) / 1e6 + 0.1, True)
    later = [replace(gesture, confidence=0) for gesture in rig.run(scene.end_s).gestures]
    assert later == [replace(scene.gestures[2], confidence=0)]
