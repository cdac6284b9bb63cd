"""What gestured relies on in `metavision_hal`: on the fake, and on the real bindings wherever they import.

The tests of controls need a device: a camera, or OpenEB's dummy test plugin.
"""

import time

import numpy as np
import pytest

from gestured import read_raw
from gestured.cli.record import record
from gestured.events import EVENT_DTYPE
from gestured.sources.camera.controls import apply_controls
from gestured.sources.camera.device import Camera
from gestured.sources.camera.diagnosis import CameraError
from gestured.sources.camera.timeline import Timeline
from gestured.sources.camera_settings import CameraSettings
from gestured.sources.raw_writer import RawWriter


@pytest.fixture(params=["fake", "real"])
def bindings(request):
    if request.param == "real":
        return pytest.importorskip("metavision_hal", reason="OpenEB is not installed")
    request.getfixturevalue("plug")()
    return request.getfixturevalue("hal")


@pytest.fixture
def device(bindings):
    return bindings.DeviceDiscovery.open("", bindings.DeviceConfig()) or pytest.skip("no device")


@pytest.fixture
def saved(tmp_path):
    def saved(events, format="evt21"):
        with RawWriter(path := tmp_path / "saved.raw", format) as writer:
            writer.write(events)
        return path

    return saved


def open_file(bindings, path):
    config = bindings.RawFileConfig()
    config.do_time_shifting = config.build_index = False
    return bindings.DeviceDiscovery.open_raw_file(str(path), config)


def rows(arrays):
    return [row for events in arrays for row in events.tolist()]


def batches_of(device):
    batches = []
    with Camera(device) as camera, pytest.raises(CameraError, match="its stream ended"):
        camera.start()
        while True:
            batches.append(batch) if (batch := camera.read()) else time.sleep(0.001)
    return batches


def read_back(bindings, path):
    return rows(batch.events for batch in batches_of(open_file(bindings, path)))


def test_discovery_lists_names_and_opens_nothing_for_a_plugin_that_is_absent(bindings):
    assert all(isinstance(name, str) for name in bindings.DeviceDiscovery.list())
    assert bindings.DeviceDiscovery.open("nobody:no_plugin:0", bindings.DeviceConfig()) is None


def test_a_file_has_a_geometry_and_none_for_each_control(bindings, saved, noise):
    device = open_file(bindings, saved(noise(0.01)))
    assert (device.get_i_geometry().get_width(), device.get_i_geometry().get_height()) == (320, 320)
    settings = CameraSettings(
        biases={"bias_fo": 30},
        rate_limit_mev_s=1,
        anti_flicker_hz=(90, 130),
        trail_filter_ms=5,
    )
    assert ["no such control" in unset for unset in apply_controls(device, settings)] == [True] * 4


def test_a_stream_is_over_until_it_is_started(bindings, saved, noise):
    device = open_file(bindings, saved(noise(0.01)))
    assert device.get_i_events_stream().poll_buffer() == -1
    assert device.get_i_events_stream_decoder().get_last_timestamp() == -1


def test_callbacks_get_320_events_at_most_in_memory_that_is_reused(bindings, saved, noise):
    events = noise(0.1)
    device = open_file(bindings, saved(events))
    calls = []
    device.get_i_event_cd_decoder().add_event_buffer_nocopy_callback(
        lambda part: calls.append((len(part), part.ctypes.data, part.dtype))
    )
    batches_of(device)
    sizes, addresses, dtypes = zip(*calls, strict=True)
    assert (sum(sizes), max(sizes), len(set(addresses))) == (len(events), 320, 1)
    assert (dict(dtypes[0].fields), dtypes[0].itemsize) == (dict(EVENT_DTYPE.fields), 16)


def test_buffers_come_oldest_first_and_the_decoders_time_follows_them(bindings, saved, noise):
    events = noise(2, rate_hz=300_000)
    batches = [batch for batch in batches_of(open_file(bindings, saved(events))) if len(batch.events)]
    assert np.array_equal(np.concatenate([batch.events["t"] for batch in batches]), events["t"])
    assert all(abs(batch.sensor_us - batch.events["t"][-1]) < 1000 for batch in batches)


@pytest.mark.parametrize("format", ["evt21", "evt2"])
def test_the_writers_files_read_back_exactly(bindings, saved, noise, demo, format):
    line = np.zeros(320, EVENT_DTYPE)
    line["x"], line["y"], line["t"] = range(320), 319, 70
    late = noise(0.1, rate_hz=200_000)
    late["t"][5::50] -= np.minimum(late["t"][5::50], 62)
    for events in (line, late, demo[:100_000]):
        assert read_back(bindings, saved(events, format)) == events.tolist()


def test_the_writers_files_read_back_exactly_across_the_wrap(bindings, saved, noise):
    events = noise(0.1)
    events["t"] += (1 << 34) - 50_000
    assert read_back(bindings, saved(events)) == events.tolist()


def test_time_runs_on_through_an_evt2_wrap_that_openeb_misses(bindings, saved, noise):
    events = noise(0.1)
    events["t"] += (1 << 34) - 50_000
    timeline = Timeline(80_000)
    batches = batches_of(open_file(bindings, saved(events, "evt2")))
    _, *runs = (item for batch in batches for item in timeline.place(batch, 0.0))
    times = np.concatenate([run["t"] for run in runs])
    assert np.array_equal(np.diff(times), np.diff(events["t"]))


def test_what_record_saves_reads_back_exactly(bindings, request, tmp_path, noise):
    events, path = noise(0.3), tmp_path / "take.raw"
    hal = request.getfixturevalue("hal")
    hal.PLUGGED[:] = [hal.Sensor([[(0, buffer) for _, buffer in hal.paced(events, 400_000)]])]
    record(path, seconds=0.3)
    assert read_back(bindings, path) == rows(read_raw(path)) == events.tolist()


def test_filters_are_set_and_enabled(device):
    settings = CameraSettings(
        rate_limit_mev_s=2, anti_flicker_hz=(90, 130), trail_filter_ms=5, trail_filter_type="stc_cut_trail"
    )
    assert apply_controls(device, settings) == []
    rate, flicker = device.get_i_erc_module(), device.get_i_antiflicker_module()
    trail = device.get_i_event_trail_filter_module()
    assert (rate.get_cd_event_rate(), rate.is_enabled()) == (2_000_000, True)
    assert (flicker.get_frequency_band(), flicker.is_enabled()) == ((90, 130), True)
    assert flicker.get_filtering_mode() == flicker.AntiFlickerMode.BandStop
    assert (trail.get_threshold(), trail.get_type(), trail.is_enabled()) == (
        5000,
        trail.Type.STC_CUT_TRAIL,
        True,
    )


def test_a_device_names_its_serial_and_its_connection(device):
    identity = device.get_i_hw_identification()
    assert isinstance(identity.get_serial(), str)
    assert isinstance(identity.get_connection_type(), str)


def test_a_bias_is_set_by_name_and_a_bad_one_raises(device):
    biases = device.get_i_ll_biases()
    name, value = min(biases.get_all_biases().items())
    assert biases.set(name, value - 1) is True
    assert biases.get_all_biases()[name] == value - 1
    for bad in ((name, 10_000), ("bias_of_none", 1)):
        with pytest.raises(RuntimeError):
            biases.set(*bad)
