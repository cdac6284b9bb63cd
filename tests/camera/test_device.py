import os
from unittest.mock import Mock

import pytest
import usb.core

from gestured.sources.camera import controls, diagnosis
from gestured.sources.camera.device import MAX_EVENTS, Camera
from gestured.sources.camera.diagnosis import CameraError
from gestured.sources.camera_settings import CameraSettings


def test_a_serial_chooses_among_cameras(plug):
    plug(serial="aa"), plug(serial="bb")
    for wanted, serial in ((None, "aa"), ("bb", "bb")):
        with Camera.open(CameraSettings(serial=wanted)) as camera:
            assert camera.setup.serial == serial
    with pytest.raises(CameraError, match=r"no camera has the serial 'cc'.*:aa, .*:bb"):
        Camera.open(CameraSettings(serial="cc"))


def test_another_sensor_is_refused_by_its_size(plug):
    plug(size=(1280, 720))
    with pytest.raises(CameraError, match="1280x720, not a 320x320"):
        Camera.open(CameraSettings())


@pytest.mark.parametrize("facility", ["events_stream", "events_stream_decoder", "event_cd_decoder"])
def test_a_camera_without_a_stream_is_refused(plug, facility):
    plug(lacks=[facility])
    with pytest.raises(CameraError, match="no event stream"):
        Camera.open(CameraSettings())


def test_every_other_facility_may_be_missing(hal, plug):
    plug(lacks=["geometry", "hw_identification", *hal.CONTROLS])
    with Camera.open(CameraSettings(trail_filter_ms=5)) as camera:
        camera.probe()
        assert str(camera) == "GenX320, without trail_filter_ms (this camera has no such control)"


def test_biases_reach_the_sensor(plug, tmp_path):
    sensor = plug()
    (path := tmp_path / "dim.bias").write_text("20 % bias_fo\n99 % bias_hpf\n")
    with Camera.open(CameraSettings(bias_file=path, biases={"bias_fo": 21}, masked_pixels=[(3, 7)])):
        biases = sensor.device().get_i_ll_biases().get_all_biases()
        assert (biases["bias_fo"], biases["bias_hpf"]) == (21, 99)
        assert not sensor.device().get_i_erc_module().is_enabled()


def test_a_control_that_fails_is_named_and_the_others_are_set(hal, plug, monkeypatch):
    sensor = plug()
    monkeypatch.setattr(hal.Biases, "set", lambda self, name, value, set=hal.Biases.set: set(self, name, -1))
    settings = CameraSettings(biases={"bias_fo": 21}, trail_filter_ms=3, rate_limit_mev_s=1)
    monkeypatch.setattr(controls, "_trail_filter", lambda *_: False)
    with Camera.open(settings) as camera:
        assert camera.setup.unset == (
            "bias_fo (Metavision HAL exception Invalid value for bias_fo)",
            "trail_filter_ms (the camera refused it)",
        )
        assert sensor.device().get_i_erc_module().is_enabled()


def test_masked_pixels_are_dropped_and_counted_without_the_sensors_mask(hal, plug, noise):
    events = noise(0.01)
    events["x"][::2], events["y"][::2] = 3, 7
    plug([(0, hal.Buffer(events, 10_000))])
    with Camera.open(CameraSettings(masked_pixels=[(3, 7)])) as camera:
        camera.start()
        batch = camera.read()
    assert (batch.events.tolist(), batch.dropped) == (events[1::2].tolist(), 100)


def test_the_raspberry_pis_variables_are_set_where_they_can_work(hal, machine, monkeypatch):
    diagnosis.load_hal()
    assert (os.environ["PSEE_VAR_V4L2_BSIZE"], os.environ.get("V4L2_HEAP")) == ("1", None)
    machine.add("dev/dma_heap/vidbuf_cached")
    diagnosis.load_hal()
    assert os.environ["V4L2_HEAP"] == "vidbuf_cached"
    monkeypatch.setenv("V4L2_HEAP", "linux,cma")
    diagnosis.load_hal()
    assert os.environ["V4L2_HEAP"] == "linux,cma"


def test_closing_releases_the_device_even_if_stop_raises(plug):
    sensor = plug()
    with Camera.open(CameraSettings()):
        sensor.present = lambda: False
    assert sensor.calls[-1] == "stop"
    assert sensor.device() is None


def test_the_queue_and_each_read_are_bounded(hal, plug, clock, noise, monkeypatch):
    monkeypatch.delenv(pool := "MV_PSEE_PLUGIN_DATA_TRANSFER_BUFFER_POOL_BYTE_SIZE", raising=False)
    plug(hal.paced(events := noise(1, rate_hz=200_000)))
    with Camera.open(CameraSettings()) as camera:
        camera.start()
        clock.time_s = 2
        batches = list(iter(camera.read, None))
    assert 0 < int(os.environ[pool]) <= 32 << 20
    assert max(len(batch.events) for batch in batches) < 2 * MAX_EVENTS < len(events)
    assert [batch.drained for batch in batches] == [False] * (len(batches) - 1) + [True]


def test_a_missing_libusb_is_not_searched_for_at_every_try(usb_bus, monkeypatch):
    find = Mock(side_effect=usb.core.NoBackendError)
    monkeypatch.setattr(usb.core, "find", find)
    monkeypatch.setattr(diagnosis, "LIBUSB_RETRY_S", 1e12)
    assert all("libusb is missing" in diagnosis.usb_fault() for _ in range(5))
    assert find.call_count == 1
