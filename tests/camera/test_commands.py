"""`doctor` and `serve`, as users run them."""

import errno
import json
import os
import shutil
import socket
import sys
from types import SimpleNamespace

import httpx
import pytest
import usb.core
from websockets.sync.client import connect

from gestured import Recognizer
from gestured.assets import DEMO_RECORDING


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
