"""A fake of OpenEB's bindings, traps included. test_contract.py holds it to the real ones.

Tests put a `Sensor` in `PLUGGED`. In another process, the file named by FAKE_CAMERA is a camera for
as long as it exists, and plays in real time. It is on USB unless FAKE_BUS is MIPI.
"""

import enum
import os
import time
import weakref
from collections import deque
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from gestured import read_raw
from gestured.sources.camera import buses

EventCD = np.dtype({"names": list("xypt"), "formats": ["<u2", "<u2", "<i2", "<i8"], "offsets": [0, 2, 4, 8]})
PLUGGED = []
OVER = "over"
MIPI_BUFFERS, MIPI_BUFFER_US = 28, 4000


@dataclass
class Buffer:
    events: np.ndarray
    last_us: int


def paced(events, until_us=0, buffer_us=20_000):
    """Buffers from time 0, each with the seconds after `start` at which it arrives."""
    ends = range(buffer_us, max(until_us, events["t"].max(initial=0) + 1) + buffer_us, buffer_us)
    parts = np.split(events.astype(EventCD), np.maximum.accumulate(events["t"]).searchsorted(ends))
    return [(end / 1e6, Buffer(part, end - 1)) for end, part in zip(ends, parts, strict=False)]


@dataclass
class Sensor:
    """Each `start` plays the next of `scripts`: pairs of seconds and a buffer, an exception or `OVER`."""

    scripts: list = field(default_factory=list)
    serial: str = "00001234"
    bus: str = "USB"
    size: tuple = (320, 320)
    lacks: tuple = ()
    now: object = time.monotonic
    present: object = lambda: True
    calls: list = field(default_factory=list)
    device: object = lambda: None

    def reach(self):
        if not self.present():
            raise RuntimeError("LibUSB connection error: LIBUSB_ERROR_NO_DEVICE")


class Stream:
    def __init__(self, sensor):
        self._sensor, self._script, self._started = sensor, deque(), None

    def start(self):
        self._sensor.reach()
        self._sensor.calls.append("start")
        self._script = deque(self._sensor.scripts.pop(0) if self._sensor.scripts else ())
        self._started = self._sensor.now()
        if self._sensor.bus == "MIPI" and "PSEE_VAR_V4L2_BSIZE" not in os.environ:
            raise SystemExit("without PSEE_VAR_V4L2_BSIZE, frames end in stale data")

    def stop(self):
        self._sensor.calls.append("stop")
        self._started = None
        self._sensor.reach()

    def poll_buffer(self):
        if self._started is None:
            return -1
        self._sensor.reach()
        if self._sensor.bus == "MIPI":
            self._drop_overflow()
        if not self._script or self._script[0][0] > self._sensor.now() - self._started:
            return 0
        if isinstance(head := self._script[0][1], Exception):
            raise head
        return -1 if head == OVER else 1

    def _drop_overflow(self):
        script, now_s = self._script, self._sensor.now() - self._started
        while len(script) > MIPI_BUFFERS and script[MIPI_BUFFERS][0] <= now_s:
            del script[MIPI_BUFFERS]

    def get_latest_raw_data(self):
        return self._script.popleft()[1]

    def wait_next_buffer(self):
        raise SystemExit("wait_next_buffer holds the GIL, and would freeze every thread")


class Decoder:
    def __init__(self):
        self._callbacks, self._memory, self._last_us = [], np.zeros(320, EventCD), -1

    def add_event_buffer_nocopy_callback(self, callback):
        self._callbacks.append(callback)

    def decode(self, buffer):
        # Copied field by field, events would cost more here than in the real decoder.
        data = memoryview(buffer.events.astype(EventCD, copy=False).view(np.uint8))
        memory, size = memoryview(self._memory.view(np.uint8)), self._memory.nbytes
        for start in range(0, len(data), size):
            if start + size <= len(data):
                memory[:], part = data[start : start + size], self._memory
            else:
                rest = len(data) - start
                memory[:rest], part = data[start:], self._memory[: rest // EventCD.itemsize]
            for callback in self._callbacks:
                callback(part)
        self._last_us = buffer.last_us

    def get_last_timestamp(self):
        return self._last_us


class Biases:
    def __init__(self):
        self._values = {
            "bias_diff": 51,
            "bias_diff_off": 28,
            "bias_diff_on": 25,
            "bias_fo": 34,
            "bias_hpf": 40,
            "bias_refr": 10,
        }

    def get_all_biases(self):
        return dict(self._values)

    def set(self, name, value):
        if name not in self._values or not 0 <= value <= 127:
            raise RuntimeError(f"\n------\nMetavision HAL exception\n\nInvalid value for {name}\n------\n")
        self._values[name] = value
        return True


class Module:
    """A filter whose `set_x` is read back by `get_x`."""

    AntiFlickerMode = enum.Enum("AntiFlickerMode", "BandPass BandStop")
    Type = enum.Enum("Type", "TRAIL STC_CUT_TRAIL STC_KEEP_TRAIL")

    def __init__(self, *names):
        self._values = dict.fromkeys(["enabled", *names], False)
        self.enable, self.is_enabled = self._accessors("enabled")
        for name in names:
            self.__dict__[f"set_{name}"], self.__dict__[f"get_{name}"] = self._accessors(name)

    def _accessors(self, name):
        def write(*values):
            self._values[name] = values if len(values) > 1 else values[0]
            return True

        return write, lambda: self._values[name]


class PixelMask:
    def set_pixel(self, x, y, enable):
        return True

    def apply_pixels(self):
        raise SystemExit("apply_pixels holds the GIL for seconds, and would freeze every thread")


class Identification:
    def __init__(self, sensor):
        self._sensor = sensor

    def get_serial(self):
        if not self._sensor.present():
            raise SystemExit("get_serial waits 11 s for a lost camera, and would freeze every thread")
        return self._sensor.serial

    def get_connection_type(self):
        return "USB" if self._sensor.bus == "USB" else "platform:1f00128000.csi"


CONTROLS = ("ll_biases", "erc_module", "antiflicker_module", "event_trail_filter_module", "roi_pixel_mask")


class Device:
    def __init__(self, sensor):
        decoder = Decoder()
        facilities = {
            "events_stream": Stream(sensor),
            "events_stream_decoder": decoder,
            "event_cd_decoder": decoder,
            "geometry": SimpleNamespace(get_width=lambda: sensor.size[0], get_height=lambda: sensor.size[1]),
            "hw_identification": Identification(sensor),
            "ll_biases": Biases(),
            "erc_module": Module("cd_event_rate"),
            "antiflicker_module": Module("frequency_band", "filtering_mode"),
            "event_trail_filter_module": Module("type", "threshold"),
            "roi_pixel_mask": PixelMask(),
        }
        for name, facility in (facilities | dict.fromkeys(sensor.lacks)).items():
            setattr(self, f"get_i_{name}", lambda facility=facility: facility)
        sensor.calls.append("open")
        sensor.device = weakref.ref(self)


class DeviceConfig:
    pass


class RawFileConfig:
    __slots__ = ("build_index", "do_time_shifting")


def _events_of(path):
    return np.concatenate(list(read_raw(path)))


def _camera_files():
    return [Path(name) for name in [os.environ.get("FAKE_CAMERA")] if name and Path(name).exists()]


FAKE_BUS = os.environ.get("FAKE_BUS", "USB")
if "FAKE_CAMERA" in os.environ:
    # The file is also the camera's device file.
    buses.usb_nodes = _camera_files if FAKE_BUS == "USB" else list
    buses.mipi_nodes = buses.media_nodes = _camera_files if FAKE_BUS == "MIPI" else list


def _connected():
    return [sensor for sensor in PLUGGED if sensor.present()]


@cache
def _found_on_mipi():
    """OpenEB looks there once in a process."""
    return _camera_files(), [sensor for sensor in _connected() if sensor.bus == "MIPI"]


def _sensors():
    files, sensors = _found_on_mipi()
    for path in _camera_files():
        if FAKE_BUS == "USB" or path in files:
            script = paced(_events_of(path), buffer_us=MIPI_BUFFER_US if FAKE_BUS == "MIPI" else 20_000)
            return [Sensor([script] * 8, bus=FAKE_BUS, present=path.exists)]
    return [each for each in _connected() if each.bus == "USB" or any(each is known for known in sensors)]


class DeviceDiscovery:
    @staticmethod
    def list():
        return [f"Prophesee:hal_plugin_prophesee:{sensor.serial}" for sensor in _sensors()]

    @staticmethod
    def open(serial, config):
        """A sensor is busy for as long as anything refers to its device."""
        free = (each for each in _sensors() if each.device() is None and serial in ("", each.serial))
        return next(map(Device, free), None)

    @staticmethod
    def open_raw_file(path, config):
        buffers = [(0, Buffer(events, int(events["t"][-1]))) for events in read_raw(path)]
        return Device(Sensor([[*buffers, (0, OVER)]], lacks=CONTROLS))
