"""What differs between USB and MIPI, on the camera's source alone."""

from contextlib import suppress

import numpy as np
import pytest

from gestured.server.runtime.heartbeat import Stopped
from gestured.sources.camera import CameraSource
from gestured.sources.camera.diagnosis import NeedsNewProcess
from gestured.sources.camera_settings import CameraSettings
from gestured.sources.source import Opened, Reached, Waiting


def items_of(clock, seconds):
    items, clock.end_s = [], seconds
    with suppress(Stopped):
        for item in CameraSource(CameraSettings()).stream(clock):
            items.append(item)
    return items


def test_mipi_is_polled_before_its_buffers_fill_even_if_a_step_is_slow(hal, plug, machine, clock, noise):
    machine.add_mipi_camera()
    plug(hal.paced(events := noise(3, rate_hz=5000), buffer_us=hal.MIPI_BUFFER_US), bus="MIPI")
    for time_s in np.arange(0.5, 3, 0.33):
        clock.stall(time_s, for_s=0.07)
    items = items_of(clock, 3.2)
    assert items[0].detail == "GenX320 00001234 on MIPI"
    assert sum(len(item) for item in items if isinstance(item, np.ndarray)) == len(events)


def test_a_camera_that_appears_on_mipi_asks_for_a_new_process(plug, machine, clock):
    clock.at(5, lambda: (machine.add_mipi_camera(), machine.forbidden.add("media0"), plug(bus="MIPI")))
    clock.at(10, machine.forbidden.clear)
    with pytest.raises(NeedsNewProcess):
        items_of(clock, 20)
    assert 10 <= clock.time_s < 12.1


def test_a_camera_on_mipi_that_never_opens_causes_no_restarts(hal, machine, clock):
    machine.add_mipi_camera()
    items = items_of(clock, 30)
    assert all(isinstance(item, Waiting) and "on MIPI" in item.detail for item in items)


def test_a_camera_on_mipi_streams_once_its_set_up_script_has_run(hal, plug, machine, clock, noise):
    machine.add_mipi_camera()
    unset = [(0, RuntimeError("VIDIOC_STREAMON failed"))]
    plug(unset, unset, hal.paced(noise(1)), bus="MIPI")
    states = [item for item in items_of(clock, 1) if isinstance(item, Opened | Waiting)]
    assert "set-up script" in states[1].detail
    assert isinstance(states[-1], Opened)


@pytest.mark.parametrize("bus", ["USB", "MIPI"])
def test_a_silent_camera_that_leaves_its_bus_is_lost(plug, machine, clock, bus):
    node = machine.add_usb_camera() if bus == "USB" else machine.add_mipi_camera()
    plug(bus=bus)
    clock.at(3, node.unlink)
    [lost, *_] = [item for item in items_of(clock, 5) if isinstance(item, Waiting)]
    assert "it left the bus" in lost.detail


@pytest.mark.parametrize("buffer_us", [1000, 4000, 7000, 20_000])
def test_a_quiet_camera_on_usb_is_polled_about_once_a_step_and_promptly(hal, plug, clock, noise, buffer_us):
    script = hal.paced(noise(20, rate_hz=1000), buffer_us=buffer_us)
    plug(script)
    clock.stall(3, for_s=0.05)
    clock.end_s, read_s = 19, {}
    with suppress(Stopped):
        for item in CameraSource(CameraSettings()).stream(clock):
            if isinstance(item, Reached):
                read_s.setdefault(item.t_us // 80_000, clock.time_s)
    arrived_s = {buffer.last_us // 80_000: due_s for due_s, buffer in reversed(script)}
    waits_s = [time_s - arrived_s[step] for step, time_s in read_s.items() if time_s > 7]
    assert clock.sleeps < 1.3 * 19 / 0.08
    assert np.mean(waits_s) < 0.005
    assert max(waits_s) < 0.006 + buffer_us / 1e6
