"""A fake `metavision_hal` and a fake USB bus, and a clock that costs no time."""

import importlib.util
import os
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
import usb.core
import usb.util

from gestured import read_raw
from gestured.assets import DEMO_RECORDING
from gestured.cli import main
from gestured.events import EVENT_DTYPE
from gestured.server.runtime.heartbeat import Heartbeat, Stopped
from gestured.sources.camera import buses, diagnosis

FAKE = Path(__file__).parent / "fake"


@pytest.fixture(autouse=True)
def environment_restored():
    with patch.dict(os.environ):
        yield


@pytest.fixture
def run(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(list(map(str, arguments)))
        return ended.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def fake_folder():
    return FAKE


@pytest.fixture
def hal(monkeypatch, tmp_path, usb_bus, machine):
    spec = importlib.util.spec_from_file_location("metavision_hal", FAKE / "metavision_hal.py")
    module = importlib.util.module_from_spec(spec)
    monkeypatch.setitem(sys.modules, "metavision_hal", module)
    spec.loader.exec_module(module)
    (plugins := tmp_path / "plugins").mkdir()
    (plugins / "libhal_plugin_prophesee.so").touch()
    monkeypatch.setenv("MV_HAL_PLUGIN_PATH", str(plugins))
    monkeypatch.setattr(diagnosis, "PLUGIN_FOLDERS", ())
    return module


class Machine:
    """/dev and /sys, under a scratch folder. A node in `forbidden` is one that this user may not open."""

    def __init__(self, root):
        self.root, self.forbidden = root, set()

    def add(self, name, text=""):
        (path := self.root / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")
        return path

    def add_usb_camera(self):
        for name, text in {"idVendor": "04b4", "idProduct": "00f5", "busnum": 2, "devnum": 17}.items():
            self.add(f"sys/bus/usb/devices/2-1/{name}", text)
        self.add("sys/bus/usb/devices/2-1:1.0/bInterfaceClass", "ff")
        return self.add("dev/bus/usb/002/017")

    def add_mipi_camera(self):
        self.add("sys/class/video4linux/v4l-subdev0/name", "csi2")
        self.add("sys/class/video4linux/v4l-subdev2/name", "genx320 11-003c")
        self.add("dev/media0")
        return self.add("dev/v4l-subdev2")


@pytest.fixture
def machine(monkeypatch, tmp_path):
    machine = Machine(tmp_path / "machine")
    monkeypatch.setattr(buses, "ROOT", machine.root)
    monkeypatch.setattr(buses, "is_usable", lambda node: node.exists() and node.name not in machine.forbidden)
    return machine


@pytest.fixture
def usb_bus(monkeypatch):
    """Devices with `idVendor`, `idProduct` and the `errno` that claiming them fails with."""

    def claim(device, interface):
        if device.errno:
            raise usb.core.USBError(os.strerror(device.errno), errno=device.errno)
        device.claimed = True

    devices = []
    diagnosis.libusb_starts.cache_clear()
    monkeypatch.setattr(usb.core, "find", lambda find_all: iter(devices))
    monkeypatch.setattr(usb.util, "claim_interface", claim)
    monkeypatch.setattr(usb.util, "dispose_resources", lambda device: setattr(device, "claimed", False))
    return devices


class VirtualClock(Heartbeat):
    """Sleeping moves time on at once, runs what was planned with `at`, and stops at `end_s`."""

    def __init__(self):
        super().__init__()
        self.time_s, self.end_s, self.sleeps, self._plans = 0.0, 60.0, 0, []

    def now(self):
        return self.time_s

    def at(self, time_s, action):
        self._plans = sorted([*self._plans, (time_s, action)], key=lambda plan: plan[0])

    def stall(self, time_s, for_s):
        self.at(time_s, lambda: setattr(self, "time_s", self.time_s + for_s))

    def sleep(self, seconds):
        self.time_s += seconds
        self.sleeps += 1
        while self._plans and self._plans[0][0] <= self.time_s:
            self._plans.pop(0)[1]()
        if self.time_s > self.end_s:
            raise Stopped


@pytest.fixture
def clock():
    return VirtualClock()


@pytest.fixture
def plug(hal, clock):
    def plug(*scripts, **traits):
        hal.PLUGGED.append(sensor := hal.Sensor(list(scripts), **{"now": clock.now} | traits))
        return sensor

    return plug


@pytest.fixture(scope="session")
def noise():
    def noise(seconds, rate_hz=20_000, seed=0):
        random = np.random.default_rng(seed)
        events = np.zeros(round(seconds * rate_hz), EVENT_DTYPE)
        events["x"], events["y"] = random.integers(320, size=(2, len(events)))
        events["p"] = random.integers(2, size=len(events))
        events["t"] = np.sort(random.integers(round(seconds * 1e6), size=len(events)))
        return events

    return noise


@pytest.fixture(scope="session")
def demo():
    return np.concatenate(list(read_raw(DEMO_RECORDING))).astype(EVENT_DTYPE)


@pytest.fixture
def events(noise):
    return noise(0.5)


@pytest.fixture
def buffers(hal, events):
    """Half a second of events and then some stillness, all waiting to be read."""
    return [(0, buffer) for _, buffer in hal.paced(events, 600_000)]
