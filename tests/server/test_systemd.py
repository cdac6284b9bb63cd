"""sd_notify over a real datagram socket, as systemd provides it."""

import asyncio
import math
import os
import socket
import subprocess
import sys
import uuid

import httpx
import pytest

from gestured.assets import DEMO_RECORDING
from gestured.server.runtime import systemd

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="systemd is for Linux")


@pytest.fixture
def manager(request, tmp_path_factory, monkeypatch):
    abstract = getattr(request, "param", None) == "abstract"
    address = f"@{uuid.uuid4()}" if abstract else str(tmp_path_factory.mktemp("run") / "notify")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as receiver:
        receiver.bind("\0" + address[1:] if abstract else address)
        receiver.settimeout(120)
        monkeypatch.setenv("NOTIFY_SOCKET", address)
        monkeypatch.setenv("WATCHDOG_USEC", "600000")
        yield receiver


def heard(manager):
    return dict(line.split("=", 1) for line in manager.recv(4096).decode().splitlines())


def until(manager, key):
    while key not in (message := heard(manager)):
        pass
    return message


@pytest.mark.parametrize("manager", ["path", "abstract"], indirect=True)
def test_ready_then_fed_then_stopping(manager, start_daemon):
    daemon = start_daemon("serve", "--replay", DEMO_RECORDING, "--wait-for-subscriber")
    assert "on cpu" in until(manager, "READY")["STATUS"]
    assert httpx.get(f"{daemon.http}healthz", timeout=120).status_code == 200
    assert [until(manager, "WATCHDOG")["WATCHDOG"] for _ in range(2)] == ["1", "1"]
    daemon.terminate()
    assert until(manager, "STOPPING")
    assert daemon.finish()[0] == 0


def test_a_daemon_that_cannot_bind_is_never_ready(manager, run_gestured):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run_gestured("serve", "--replay", DEMO_RECORDING, "--port", taken.getsockname()[1])
    assert result.returncode == 2
    manager.setblocking(False)
    with pytest.raises(BlockingIOError):
        manager.recv(4096)


def test_a_stuck_pipeline_starves_the_watchdog(rig, manager, monkeypatch):
    monkeypatch.setattr(rig.daemon.pipeline.pulse, "now", lambda: math.inf)

    async def listen():
        feeder = asyncio.create_task(systemd.feed_watchdog(rig.daemon))
        messages = [await asyncio.to_thread(heard, manager) for _ in range(3)]
        feeder.cancel()
        return messages

    for message in asyncio.run(listen()):
        assert list(message) == ["STATUS"]
        assert "stuck" in message["STATUS"]


def test_another_process_s_watchdog_is_left_alone(rig, manager, monkeypatch):
    monkeypatch.setenv("WATCHDOG_PID", str(os.getppid()))
    asyncio.run(asyncio.wait_for(systemd.feed_watchdog(rig.daemon), 120))
    manager.setblocking(False)
    with pytest.raises(BlockingIOError):
        manager.recv(4096)


def test_a_socket_that_has_gone_is_only_a_warning(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("NOTIFY_SOCKET", str(tmp_path / "gone"))
    systemd.notify("READY=1")
    assert "cannot notify systemd" in caplog.text


def test_under_journald_each_line_begins_with_its_priority(tmp_path, monkeypatch):
    journal = tmp_path / "journal"
    command = ["-m", "gestured", "serve", "--replay", DEMO_RECORDING, "--speed", "inf", "--port", "0"]
    with journal.open("w") as stream:
        monkeypatch.setenv("JOURNAL_STREAM", f"{journal.stat().st_dev}:{journal.stat().st_ino}")
        subprocess.run([sys.executable, *command], stderr=stream, check=True)
    lines = journal.read_text().splitlines()
    assert {line[:3] for line in lines} == {"<6>"}
    assert "runs on cpu, as " in lines[0]
