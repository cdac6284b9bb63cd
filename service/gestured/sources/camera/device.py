"""One open camera. No call of the bindings releases the GIL, so nothing here waits for data."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from gestured.events import EVENT_DTYPE, SENSOR_SIDE, Events
from gestured.sources.camera.controls import apply_controls, one_line
from gestured.sources.camera.diagnosis import CameraError, load_hal, why_unopened
from gestured.sources.camera_settings import CameraSettings

MAX_CALLBACKS = 128
"""A read stops after the buffer that passes this many callbacks, each of 320 events at most."""

MAX_BUFFERS = 256


@dataclass(frozen=True, slots=True)
class Batch:
    """`sensor_us` is the decoder's time after these events. `drained` means that more must be awaited."""

    events: Events
    sensor_us: int
    drained: bool


class Camera:
    """Wraps a `metavision_hal.Device`. Any failure is a `CameraError`, after which it is to be closed."""

    def __init__(self, device: Any) -> None:
        # Facilities do not keep their device alive, and using one after it is a crash.
        self._device = device
        self._stream = device.get_i_events_stream()
        self._decoder = device.get_i_events_stream_decoder()
        self._identity = device.get_i_hw_identification()
        self.serial: str = self._identity.get_serial() if self._identity else ""
        self.unset: list[str] = []
        geometry, pixel_decoder = device.get_i_geometry(), device.get_i_event_cd_decoder()
        size = (geometry.get_width(), geometry.get_height()) if geometry else (SENSOR_SIDE, SENSOR_SIDE)
        if size != (SENSOR_SIDE, SENSOR_SIDE):
            raise CameraError(
                f"the camera is {size[0]}x{size[1]}, not a {SENSOR_SIDE}x{SENSOR_SIDE} GenX320. "
                "Plug one in, or choose it with camera.serial"
            )
        if None in (self._stream, self._decoder, pixel_decoder):
            raise CameraError("OpenEB gives no event stream for the camera. Update OpenEB and its plugin")
        # The callback's array is reused, and joining bytes is far quicker than joining structured arrays.
        self._chunks: list[bytes] = []
        keep = self._chunks.append
        pixel_decoder.add_event_buffer_nocopy_callback(lambda events: keep(events.tobytes()))

    @classmethod
    def open(cls, settings: CameraSettings) -> Self:
        """The camera with the settings' serial, or the first found. `unset` lists the controls it lacks."""
        hal = load_hal()
        with _failing_as("the camera failed to open"):
            device = hal.DeviceDiscovery.open(settings.serial or "", hal.DeviceConfig())
            if device is None:
                raise CameraError(why_unopened(hal, settings.serial))
            camera = cls(device)
        camera.unset = apply_controls(device, settings)
        return camera

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(CameraError):
            self.stop()
        # The USB interface is released only with the last reference to the device.
        del self._stream, self._decoder, self._identity, self._device

    def __str__(self) -> str:
        name = f"GenX320 {self.serial}".strip()
        return f"{name}, without {', '.join(self.unset)}" if self.unset else name

    def start(self) -> None:
        with _failing_as("the camera failed to start"):
            self._stream.start()

    def stop(self) -> None:
        with _failing_as("the camera failed to stop"):
            self._stream.stop()

    def probe(self) -> None:
        """Ask for the serial, which takes a round trip over USB."""
        with _failing_as("the camera was lost"):
            if self._identity:
                self._identity.get_serial()

    def read(self) -> Batch | None:
        """The oldest of what has arrived, or `None` if nothing has."""
        with _failing_as("the camera was lost"):
            buffers = 0
            while (state := self._stream.poll_buffer()) > 0:
                if buffers >= MAX_BUFFERS or len(self._chunks) >= MAX_CALLBACKS:
                    break
                self._decoder.decode(self._stream.get_latest_raw_data())
                buffers += 1
            if not buffers:
                if state < 0:
                    raise RuntimeError("its stream ended")
                return None
            sensor_us = self._decoder.get_last_timestamp()
        events = np.frombuffer(bytearray().join(self._chunks), EVENT_DTYPE)
        self._chunks.clear()
        return Batch(events, sensor_us, drained=state == 0)


@contextmanager
def _failing_as(what: str) -> Iterator[None]:
    """The bindings have no exception class of their own."""
    try:
        yield
    except CameraError:
        raise
    except Exception as error:
        raise CameraError(f"{what} ({one_line(error)}). Check its cable, or plug it in again") from None
