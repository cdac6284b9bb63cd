"""One open camera. No call of the bindings releases the GIL, so nothing here waits for data."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from gestured.events import EVENT_DTYPE, SENSOR_SIDE, Events
from gestured.sources.camera import buses
from gestured.sources.camera.controls import apply_controls, one_line
from gestured.sources.camera.diagnosis import REMEDIES, CameraError, load_hal, why_unopened
from gestured.sources.camera.pixels import Orientation, PixelMap
from gestured.sources.camera.provenance import CameraSetup
from gestured.sources.camera_settings import CameraSettings

MAX_EVENTS = 40_960
"""A read stops after the buffer that passes this many, so that they stay in the processor's cache."""

MAX_BUFFERS = 256


@dataclass(frozen=True, slots=True)
class Batch:
    """`sensor_us` is the decoder's time after these events. `drained` means that more must be awaited.

    `dropped` counts the events that were masked or lay outside the sensor. `buffer_us` is how much time
    one of the camera's buffers spans, on average.
    """

    events: Events
    sensor_us: int
    drained: bool
    dropped: int = 0
    buffer_us: int = 0


class Camera:
    """Wraps a `metavision_hal.Device`. Any failure is a `CameraError`, after which it is to be closed."""

    def __init__(self, device: Any, settings: CameraSettings | None = None) -> None:
        settings = settings or CameraSettings()
        # Facilities do not keep their device alive, and using one after it is a crash.
        self._device = device
        self._stream = device.get_i_events_stream()
        self._decoder = device.get_i_events_stream_decoder()
        geometry, pixel_decoder = device.get_i_geometry(), device.get_i_event_cd_decoder()
        size = (geometry.get_width(), geometry.get_height()) if geometry else (SENSOR_SIDE, SENSOR_SIDE)
        if size != (SENSOR_SIDE, SENSOR_SIDE):
            raise CameraError(
                f"the camera is {size[0]}x{size[1]}, not a {SENSOR_SIDE}x{SENSOR_SIDE} GenX320. "
                "Plug one in, or choose it with camera.serial"
            )
        if None in (self._stream, self._decoder, pixel_decoder):
            raise CameraError("OpenEB gives no event stream for the camera. Update OpenEB and its plugin")
        # The callback's array is reused. It comes every 320 events, so no Python code runs to keep it.
        self._arrived = io.BytesIO()
        pixel_decoder.add_event_buffer_nocopy_callback(self._arrived.write)
        self._pixels = PixelMap(Orientation(settings.rotation, settings.flip), settings.masked_pixels)
        serial, bus = _identify(device.get_i_hw_identification())
        self._nodes = buses.usb_nodes() if bus == "USB" else buses.mipi_nodes()
        self.setup = CameraSetup(serial, bus, settings, tuple(apply_controls(device, settings)))
        # Now, and not while the stream waits, the kernel is compiled or loaded.
        self._pixels(np.empty(0, EVENT_DTYPE))
        self._sensor_us = 0

    @classmethod
    def open(cls, settings: CameraSettings) -> Self:
        """The camera with the settings' serial, or the first found."""
        hal = load_hal()
        with _failing_as("the camera failed to open", "MIPI" if buses.mipi_nodes() else "USB"):
            device = hal.DeviceDiscovery.open(settings.serial or "", hal.DeviceConfig())
            if device is None:
                raise CameraError(why_unopened(hal, settings.serial))
            return cls(device, settings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(CameraError):
            self.stop()
        # The USB interface is released only with the last reference to the device.
        del self._stream, self._decoder, self._device

    def __str__(self) -> str:
        setup = self.setup
        name = " ".join(filter(None, ("GenX320", setup.serial, "on MIPI" * (setup.bus == "MIPI"))))
        return f"{name}, without {', '.join(setup.unset)}" if setup.unset else name

    def start(self) -> None:
        with _failing_as("the camera failed to start", self.setup.bus):
            self._stream.start()

    def stop(self) -> None:
        with _failing_as("the camera failed to stop", self.setup.bus):
            self._stream.stop()

    def probe(self) -> None:
        """Check that its device file is still there. Asking the camera could hold the GIL for 11 s."""
        if not all(node.exists() for node in self._nodes):
            raise CameraError(f"the camera was lost (it left the bus). {REMEDIES[self.setup.bus]}")

    def read(self) -> Batch | None:
        """The oldest of what has arrived, or `None` if nothing has."""
        buffers = 0
        try:
            while (state := self._stream.poll_buffer()) > 0:
                if buffers >= MAX_BUFFERS or self._arrived.tell() >= MAX_EVENTS * EVENT_DTYPE.itemsize:
                    break
                self._decoder.decode(self._stream.get_latest_raw_data())
                buffers += 1
            if not buffers:
                if state < 0:
                    raise RuntimeError("its stream ended")
                return None
            sensor_us = self._decoder.get_last_timestamp()
        except Exception as error:
            raise _failure("the camera was lost", error, self.setup.bus) from None
        buffer_us, self._sensor_us = (sensor_us - self._sensor_us) // buffers, sensor_us
        count = self._arrived.tell() // EVENT_DTYPE.itemsize
        self._arrived.seek(0)
        events = self._pixels(np.frombuffer(self._arrived.getbuffer(), EVENT_DTYPE, count))
        return Batch(events, sensor_us, state == 0, count - len(events), buffer_us)


def _identify(identity: Any) -> tuple[str, str]:
    """The serial and the bus. For V4L2, OpenEB's connection type is the driver's own name for its bus."""
    serial, on_usb = "", not buses.mipi_nodes()
    if identity is not None:
        serial = identity.get_serial()
        with suppress(Exception):
            on_usb = "USB" in identity.get_connection_type().upper()
    return serial, "USB" if on_usb else "MIPI"


@contextmanager
def _failing_as(what: str, bus: str) -> Iterator[None]:
    """The bindings have no exception class of their own."""
    try:
        yield
    except CameraError:
        raise
    except Exception as error:
        raise _failure(what, error, bus) from None


def _failure(what: str, error: Exception, bus: str) -> CameraError:
    return CameraError(f"{what} ({one_line(error)}). {REMEDIES[bus]}")
