"""The daemon as users run it: a process, a socket, the shipped model and a stock client."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path

import httpx
import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from gestured.assets import DEMO_RECORDING
from gestured.recognition.models.providers import ProviderError

SERVE = ("serve", "--replay", DEMO_RECORDING)


def without(message, *keys):
    return {key: value for key, value in message.items() if key not in keys}


def subscribe(daemon, query=""):
    return connect(daemon.ws + query, open_timeout=None)


def gestures_in(texts):
    return (without(each, "unix_ms") for each in map(json.loads, texts) if each["type"] == "gesture")


@pytest.fixture(scope="module")
def replayed(run_gestured):
    result = run_gestured("replay", "--json", DEMO_RECORDING)
    gestures = [without(json.loads(line), "file") for line in result.stdout.splitlines()]
    assert gestures, result.stderr
    return gestures


@pytest.mark.parametrize("speed", [5, "inf"])
def test_a_client_gets_the_gestures_of_replay_and_then_the_end(start_daemon, replayed, speed):
    daemon = start_daemon(*SERVE, "--speed", speed, "--wait-for-subscriber")
    with subscribe(daemon) as client:
        texts = list(client)
    assert json.loads(texts[0])["type"] == "hello"
    assert list(gestures_in(texts)) == replayed
    assert (json.loads(texts[-1])["source"], client.close_code) == ("ended", 1000)
    assert daemon.finish()[0] == 0


def test_without_double_pinch_each_pinch_comes_sooner(start_daemon, replayed):
    daemon = start_daemon(*SERVE, "--speed", "inf", "--wait-for-subscriber")
    with subscribe(daemon, "?gestures=pinch") as client:
        pinches = list(gestures_in(client))
    names = [each["gesture"] for each in replayed]
    assert [each["gesture"] for each in pinches] == ["pinch"] * (
        names.count("pinch") + 2 * names.count("double_pinch")
    )
    assert pinches[0]["t_us"] <= next(each["t_us"] for each in replayed if "pinch" in each["gesture"])


def test_a_loop_repeats_the_gestures_while_time_keeps_rising(start_daemon, replayed):
    daemon = start_daemon(*SERVE, "--speed", 50, "--loop", "--wait-for-subscriber")
    with connect(daemon.ws, open_timeout=None, max_queue=None) as client:
        gestures = list(islice(gestures_in(client), 2 * len(replayed)))
    assert [each["gesture"] for each in gestures] == [each["gesture"] for each in replayed] * 2
    times = [each["t_us"] for each in gestures]
    assert times == sorted(times)


def test_with_no_subscriber_it_plays_to_the_end(run_gestured):
    result = run_gestured(*SERVE, "--speed", "inf", "--port", 0)
    assert result.returncode == 0
    assert "ended" in result.stderr


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_with_clients_attached_is_a_clean_exit(start_daemon, number):
    daemon = start_daemon(*SERVE, "--speed", 1e-6)
    with subscribe(daemon) as client, socket.create_connection(client.remote_address):
        client.recv()
        daemon.send_signal(number)
        with pytest.raises(ConnectionClosed, match="1012"):
            list(client)
        code, errors = daemon.finish()
    assert (code, "Traceback" in errors) == (0, False)


def test_the_demo_says_it_is_simulated_and_prints_gestures_as_they_come(start_daemon, replayed):
    daemon = start_daemon("demo", "--speed", 20)
    assert "simulated" in daemon.banner
    assert without(daemon.next_printed(), "unix_ms") == replayed[0]
    status = httpx.get(f"{daemon.http}v1/status", timeout=None).json()
    assert (status["source"], status["provider"]) == ("streaming", "cpu")


def test_settings_reach_the_recognizer(start_daemon, tmp_path):
    config = tmp_path / "gestured.toml"
    config.write_text("threshold = 0.9")
    daemon = start_daemon(*SERVE, "--wait-for-subscriber", "--config", config)
    assert httpx.get(f"{daemon.http}v1/status", timeout=None).json()["threshold"] == 0.9
    daemon.terminate()
    assert daemon.finish()[0] == 0


def assert_refused(result, cause):
    assert result.returncode == 2
    assert cause in result.stderr
    assert "Traceback" not in result.stderr


def test_a_port_in_use_is_named(run_gestured):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert_refused(run_gestured(*SERVE, "--port", port), f"port {port} on 127.0.0.1 is already in use")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["serve", "--loop"], "Add --replay FILE"),
        (["serve", "--replay", "missing.raw"], "missing.raw"),
        ([*SERVE, "--speed", 0], "--speed"),
        (["demo", 1], "Add --webcam"),
        (["demo", "--webcam", "--speed", 2], "--speed is for the recording"),
        (["serve", "--host", "0.0.0.0"], "only on loopback"),
    ],
)
def test_bad_usage_exits_2_with_the_cause(run_gestured, arguments, cause):
    assert_refused(run_gestured(*arguments, "--port", 0), cause)


def test_another_sensor_is_refused_before_the_port_opens(run_gestured, tmp_path):
    path = tmp_path / "vga.raw"
    path.write_bytes(b"% format EVT2;height=480;width=640\n% end\n")
    result = run_gestured("serve", "--replay", path, "--port", 0)
    assert_refused(result, "640x480")
    assert result.stdout == ""


def test_a_recording_that_vanishes_ends_the_daemon_with_the_cause(start_daemon, tmp_path):
    path = tmp_path / "gone.raw"
    path.symlink_to(DEMO_RECORDING)
    daemon = start_daemon("serve", "--replay", path, "--wait-for-subscriber")
    path.unlink()
    with subscribe(daemon) as client, pytest.raises(ConnectionClosed, match="1011"):
        list(client)
    code, errors = daemon.finish()
    assert (code, "gone.raw" in errors, "Traceback" in errors) == (2, True, False)


def test_an_explicit_qnn_is_refused_rather_than_run_on_the_cpu(run, monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    monkeypatch.setattr("gestured.server.signals.cover_start_up", lambda: None)
    status, printed, error = run(*SERVE, "--provider", "qnn", "--port", 0)
    assert (status, printed, "no Hexagon NPU" in error) == (2, "", True)


def test_an_npu_that_fails_later_exits_1_so_that_systemd_restarts(run, monkeypatch):
    def fail(*_):
        raise ProviderError("the DSP restarted")

    monkeypatch.setattr("gestured.server.run.run", fail)
    monkeypatch.setattr("gestured.server.signals.cover_start_up", lambda: None)
    status, _, error = run(*SERVE, "--port", 0)
    assert (status, error) == (1, "gestured: the DSP restarted\n")


def test_with_no_camera_it_stays_up_and_says_why(start_daemon, monkeypatch):
    monkeypatch.setenv("GESTURED_CAMERA__SERIAL", "none-such")
    daemon = start_daemon("serve")
    while (ready := httpx.get(f"{daemon.http}readyz", timeout=None)).json()["reason"] == "starting":
        pass
    assert (ready.status_code, httpx.get(f"{daemon.http}healthz", timeout=None).status_code) == (503, 200)
    daemon.terminate()
    code, errors = daemon.finish()
    assert (code, ready.json()["reason"] in errors) == (0, True)


def test_the_demo_prints_injected_gestures(start_daemon):
    daemon = start_daemon("demo", "--speed", 1e-6)
    httpx.post(f"{daemon.http}v1/inject", json={"gesture": "swipe_left"}, timeout=None)
    printed = daemon.next_printed()
    assert (printed["seq"], printed["gesture"], printed["injected"]) == (1, "swipe_left", True)


def test_a_name_that_is_not_utf_8_is_served(start_daemon, tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.raw")
    path.symlink_to(DEMO_RECORDING)
    daemon = start_daemon("serve", "--replay", path, "--speed", 1e-6, "--wait-for-subscriber")
    with subscribe(daemon) as client:
        status = next(each for each in map(json.loads, client) if each["source"] == "streaming")
        assert httpx.get(f"{daemon.http}v1/status", timeout=None).json()["detail"] == status["detail"]
    assert status["detail"] == r"playing caf\udce9.raw"


def test_a_video_is_served_like_any_recording(run_gestured, tmp_path):
    cv2 = pytest.importorskip("cv2")
    writer = cv2.VideoWriter(
        str(video := tmp_path / "bar.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 30, (64, 64)
    )
    for left in range(10):
        writer.write(
            cv2.rectangle(np.full((64, 64, 3), 40, np.uint8), (left, 9), (left + 9, 50), (255,) * 3, -1)
        )
    writer.release()
    result = run_gestured("serve", "--replay", video, "--speed", "inf", "--port", 0)
    assert (result.returncode, "playing bar.mp4" in result.stderr) == (0, True), result.stderr


def start_and_await_handlers():
    """The daemon, at the first moment at which it has a say in SIGHUP."""
    command = [sys.executable, "-m", "gestured", *map(str, SERVE), "--loop", "--port", "0"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    status = Path(f"/proc/{process.pid}/status")
    while not int(re.search(r"SigCgt:\s*(\w+)", status.read_text())[1], 16) >> (signal.SIGTERM - 1) & 1:
        pass
    return process


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_stop_during_the_start_is_a_clean_exit(number):
    with start_and_await_handlers() as process:
        process.send_signal(number)
        assert (process.communicate()[1], process.returncode) == ("", 0)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_sighup_reloads_if_it_comes_during_the_start_and_is_harmless_during_the_stop():
    with start_and_await_handlers() as process:
        process.send_signal(signal.SIGHUP)
        assert any("reloaded" in line for line in process.stderr)
        process.terminate()
        while process.poll() is None:
            process.send_signal(signal.SIGHUP)
            time.sleep(0.001)
        assert (process.returncode, "Traceback" in process.stderr.read()) == (0, False)
