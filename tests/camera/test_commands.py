"""`record`, `doctor` and `serve`, as users run them."""

import errno
import json
import os
import resource
import shutil
import signal
import socket
import sys
from types import SimpleNamespace

import httpx
import pytest
import usb.core
from websockets.sync.client import connect

from gestured import Recognizer, read_raw
from gestured.assets import DEMO_RECORDING
from gestured.sources.raw import RawRecording


@pytest.fixture
def path(tmp_path):
    return tmp_path / "take.raw"


@pytest.fixture
def events(noise):
    return noise(0.5)


@pytest.fixture
def buffers(hal, events):
    """Half a second of events and then some stillness, all waiting to be read."""
    return [(0, buffer) for _, buffer in hal.paced(events, 600_000)]


def rows(path):
    return [row for events in read_raw(path) for row in events.tolist()]


def test_record_stops_after_its_seconds_and_turns_the_image(run, plug, buffers, events, path, tmp_path):
    plug(buffers)
    (config := tmp_path / "gestured.toml").write_text("[camera]\nflip = true\n")
    status, out, _ = run("record", path, "--seconds", 0.25, "--config", config)
    expected = [(319 - x, y, p, t) for x, y, p, t in events.tolist() if t < 250_000]
    assert (status, rows(path)) == (0, expected)
    assert f"holds {len(expected):,} events over 0.25 s" in out


def test_record_overwrites_only_when_asked_and_a_camera_is_there(run, plug, buffers, events, path):
    path.write_bytes(b"precious")
    status, _, err = run("record", path, "--force")
    assert (status, "no camera on USB" in err) == (2, True)
    plug(buffers)
    status, _, err = run("record", path)
    assert (status, "--force" in err, path.read_bytes()) == (2, True, b"precious")
    assert run("record", path, "--force", "--seconds", 0.5)[0] == 0
    assert rows(path) == events.tolist()


def test_a_failed_recording_replaces_nothing_and_keeps_what_it_got(run, hal, plug, buffers, events, path):
    path.write_bytes(b"precious")
    plug([(0, hal.OVER)], [*buffers, (0, hal.OVER)])
    status, _, err = run("record", path, "--force")
    assert (status, "Nothing was saved" in err, list(path.parent.glob("*.raw"))) == (2, True, [path])
    status, _, err = run("record", path, "--force")
    [unfinished] = path.parent.glob("take.unfinished-*.raw")
    assert (status, path.read_bytes(), rows(unfinished)) == (2, b"precious", events.tolist())
    assert f"{unfinished} holds 10,000 events" in err


def test_replacing_keeps_a_link_and_the_mode_and_tells_of_old_labels(run, plug, buffers, events, path):
    (target := path.with_name("target.raw")).touch(0o640)
    path.symlink_to(target)
    path.with_suffix(".labels.csv").touch()
    plug(buffers)
    status, _, err = run("record", path, "--force", "--seconds", 0.5)
    assert (status, rows(target), target.stat().st_mode & 0o777) == (0, events.tolist(), 0o640)
    assert "take.labels.csv is older" in err


def test_a_recording_says_how_it_was_made(run, plug, buffers, path, tmp_path):
    plug(buffers, serial="00aB", lacks=["erc_module"])
    settings = "[camera]\nrotation = 270\nbiases = { bias_fo = 30 }\nrate_limit_mev_s = 2"
    (config := tmp_path / "gestured.toml").write_text(settings)
    assert run("record", path, "--seconds", 0.1, "--config", config)[0] == 0
    header = path.read_bytes().partition(b"% end\n")[0].decode()
    lines = dict(line[2:].split(" ", 1) for line in header.splitlines())
    setup = json.loads(lines["gestured_setup"])
    expected = {"serial": "00aB", "bus": "USB", "rotation": 270, "flip": False, "biases": {"bias_fo": 30}}
    assert (lines["serial_number"], expected.items() <= setup["camera"].items()) == ("00aB", True)
    assert setup["camera"]["unset"] == ["rate_limit_mev_s (this camera has no such control)"]
    assert setup["model"]["name"] == Recognizer().model.manifest.name


@pytest.mark.parametrize(
    ("name", "seconds", "message"),
    [("no/take.raw", 1, "cannot create"), ("take.raw", 0, "above 0"), ("take.csv", 1, "name it take.raw")],
)
def test_record_refuses_bad_arguments(run, plug, tmp_path, name, seconds, message):
    plug()
    status, _, err = run("record", tmp_path / name, "--seconds", seconds)
    assert (status, message in err, (tmp_path / name).exists()) == (2, True, False)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_a_whole_recording(run, hal, plug, buffers, events, path, monkeypatch, number):
    plug(buffers)
    decode = hal.Decoder.decode
    monkeypatch.setattr(
        hal.Decoder, "decode", lambda *arguments: (signal.raise_signal(number), decode(*arguments))
    )
    status, out, _ = run("record", path)
    assert (status, out.startswith("Stopped."), rows(path)) == (0, True, events.tolist())


def test_unplugging_leaves_a_whole_recording(run, hal, plug, buffers, events, path):
    plug([*buffers, (0, hal.OVER)])
    status, _, err = run("record", path)
    assert (status, rows(path)) == (2, events.tolist())
    assert "the camera was lost" in err
    assert "is readable" in err


def test_record_tells_of_a_jump(run, hal, plug, buffers, events, path):
    later = events.copy()
    later["t"] += 90_000_000
    plug([*buffers, (0, hal.Buffer(later, 90_500_000)), (0, hal.OVER)])
    assert "jumps of the sensor's clock: 1" in run("record", path)[2]
    assert len(rows(path)) == 2 * len(events)


def test_a_full_disk_leaves_a_readable_recording(run, plug, buffers, events, path):
    plug(buffers)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_001, limits[1]))
    try:
        status, _, err = run("record", path, "--seconds", 0.5)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    recording = RawRecording(path)
    saved = [row for part in recording for row in part.tolist()]
    assert (status, bool(recording.damage)) == (2, False)
    assert len(saved) > 1000
    assert saved == events[: len(saved)].tolist()
    assert "Free some space" in err
    assert f"holds {len(saved):,} events" in err


@pytest.fixture
def findings(run):
    def findings(*arguments):
        status, out, _ = run("doctor", "--json", "--provider", "cpu", "--port", 0, *arguments)
        failed = {each["check"]: each["detail"] for each in json.loads(out) if each["result"] == "FAIL"}
        assert status == (2 if failed else 0)
        return failed

    return findings


def on_usb(errno=None):
    return SimpleNamespace(idVendor=0x04B4, idProduct=0x00F5, errno=errno)


def test_doctor_passes_a_sound_set_up(run, plug, buffers):
    plug(buffers)
    status, out, _ = run("doctor", "--port", 0)
    assert (status, {line.split()[0] for line in out.splitlines()}) == (0, {"ok"})
    assert "streams from GenX320 00001234" in out


@pytest.mark.parametrize(
    ("devices", "check", "message"),
    [
        ([SimpleNamespace(idVendor=0x04B4, idProduct=0x8613)], "usb", "no camera on USB or MIPI. Plug"),
        ([on_usb(errno.EACCES)], "usb", "no permission to open the camera (USB 04b4:00f5). Install"),
        ([on_usb(errno.EBUSY)], "usb", "is busy. Stop"),
        ([on_usb(errno.EIO)], "usb", "does not answer"),
        ([on_usb(errno.EBUSY), on_usb()], "camera", "OpenEB does not open it"),
    ],
)
def test_doctor_tells_apart_what_openeb_does_not(findings, hal, usb_bus, devices, check, message):
    usb_bus += devices
    [(failed, detail)] = findings().items()
    assert (failed, message in detail) == (check, True)
    assert not any(getattr(device, "claimed", False) for device in devices)


def test_doctor_follows_a_kit_on_mipi_from_no_permission_to_streaming(
    findings, run, hal, plug, machine, buffers
):
    machine.add_mipi_camera()
    for node in ("v4l-subdev2", "media0"):
        machine.forbidden = {node}
        [(check, detail)] = findings().items()
        assert (check, node in detail, "group video" in detail) == ("mipi", True, True)
    machine.forbidden = set()
    assert "on MIPI, but OpenEB does not open it. Check that OpenEB was built" in findings()["camera"]
    plug([(0, RuntimeError("VIDIOC_STREAMON failed"))], buffers, bus="MIPI")
    hal._found_on_mipi.cache_clear()
    assert "set-up script" in findings()["camera"]
    status, out, _ = run("doctor", "--port", 0)
    assert (status, "streams from GenX320 00001234 on MIPI" in out) == (0, True)


def test_doctor_names_a_missing_plugin_path_openeb_and_libusb(findings, hal, usb_bus, monkeypatch, tmp_path):
    usb_bus.append(on_usb())
    monkeypatch.setenv("MV_HAL_PLUGIN_PATH", str(tmp_path))
    assert f"({tmp_path}) holds none" in findings()["plugin"]
    monkeypatch.delenv("MV_HAL_PLUGIN_PATH")
    assert "MV_HAL_PLUGIN_PATH is not set" in findings()["plugin"]

    def no_backend(find_all):
        raise usb.core.NoBackendError

    monkeypatch.setitem(sys.modules, "metavision_hal", None)
    monkeypatch.setattr(usb.core, "find", no_backend)
    failed = findings()
    assert "OpenEB is not installed" in failed["openeb"]
    assert "libusb-1.0-0" in failed["usb"]


def test_doctor_finds_a_silent_camera_a_bad_model_and_a_busy_port(
    findings, plug, usb_bus, tmp_path, monkeypatch
):
    plug()
    usb_bus.append(on_usb())
    monkeypatch.setattr(sys.modules["gestured.cli.doctor"], "LISTEN_S", 0)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        failed = findings("--model", tmp_path, "--port", taken.getsockname()[1])
    assert list(failed) == ["camera", "model", "port"]
    assert "sends nothing" in failed["camera"]
    assert "in use" in failed["port"]


@pytest.mark.timeout(120)
@pytest.mark.parametrize("under_systemd", [False, True])
def test_serve_starts_again_for_a_camera_that_appears_on_mipi(
    start_daemon, fake_folder, tmp_path, monkeypatch, under_systemd
):
    monkeypatch.setenv("PYTHONPATH", str(fake_folder), prepend=os.pathsep)
    monkeypatch.setenv("FAKE_CAMERA", str(camera := tmp_path / "camera.raw"))
    monkeypatch.setenv("FAKE_BUS", "MIPI")
    if under_systemd:
        monkeypatch.setenv("NOTIFY_SOCKET", str(tmp_path / "notify"))
    daemon = start_daemon("serve")
    while "no camera" not in httpx.get(f"{daemon.http}readyz", timeout=None).text:
        pass
    shutil.copy(DEMO_RECORDING, tmp_path / "whole").rename(camera)
    if under_systemd:
        status, errors = daemon.finish()
        assert (status, "appeared on MIPI" in errors, "Traceback" in errors) == (1, True, False)
    else:
        daemon.await_addresses()
        with connect(daemon.ws) as client:
            while json.loads(client.recv())["type"] != "gesture":
                pass


@pytest.mark.timeout(120)
def test_serve_waits_streams_rests_and_stops(start_daemon, fake_folder, demo, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(fake_folder), prepend=os.pathsep)
    monkeypatch.setenv("FAKE_CAMERA", str(camera := tmp_path / "camera.raw"))
    (config := tmp_path / "gestured.toml").write_text("[camera]\nstandby_after_s = 0\nserial = '00001234'")
    daemon = start_daemon("serve", "--config", config)

    def await_message(client, **fields):
        while not fields.items() <= (message := json.loads(client.recv())).items():
            pass
        return message

    with connect(daemon.ws) as client:
        await_message(client, source="waiting")
        assert httpx.get(f"{daemon.http}readyz", timeout=None).status_code == 503
        shutil.copy(DEMO_RECORDING, tmp_path / "whole").rename(camera)
        await_message(client, source="streaming")
        names = {gesture.gesture for gesture in Recognizer().feed(demo)}
        assert await_message(client, type="gesture")["gesture"] in names
    while httpx.get(f"{daemon.http}v1/status", timeout=None).json()["source"] != "standby":
        pass
    with connect(daemon.ws) as client:
        await_message(client, source="streaming")
        camera.unlink()
        assert "the camera was lost" in await_message(client, source="waiting")["detail"]
        assert httpx.get(f"{daemon.http}healthz", timeout=None).status_code == 200
        daemon.terminate()
        assert daemon.finish()[0] == 0
