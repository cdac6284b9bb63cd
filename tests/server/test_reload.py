"""SIGHUP, sent to a real daemon."""

import json
import shutil
import signal
import time
from contextlib import suppress

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families
from websockets.sync.client import connect

from gestured.assets import DEFAULT_MODEL, DEMO_RECORDING
from gestured.recognition.stopwatch import STAGES
from gestured.server.runtime.daemon import Daemon
from gestured.server.runtime.reload import Reloader, load_reader
from gestured.settings import Settings, SettingsError
from gestured.sources.camera import CameraSource

TOKEN = "0123456789abcdef"


class Operator:
    def __init__(self, start_daemon, config):
        self.config = config
        config.write_text("")
        self.daemon = start_daemon(
            "serve", "--replay", DEMO_RECORDING, "--loop", "--speed", 10, "--config", config
        )
        self.get("healthz")

    def get(self, path, token=TOKEN):
        return httpx.get(self.daemon.http + path, params={"token": token}, timeout=120)

    def metrics(self):
        families = text_string_to_metric_families(self.get("metrics").text)
        return {(each.name, *each.labels.values()): each.value for one in families for each in one.samples}

    def reloads(self):
        return sum(value for key, value in self.metrics().items() if key[0] == "gestured_reloads_total")

    def reload(self, text):
        before = self.reloads()
        self.config.write_text(text)
        self.daemon.send_signal(signal.SIGHUP)
        while self.reloads() == before:
            time.sleep(0.05)
        return self.get("v1/status").json()


@pytest.fixture
def operator(start_daemon, tmp_path):
    return Operator(start_daemon, tmp_path / "gestured.toml")


@pytest.fixture
def bundle(tmp_path):
    manifest = shutil.copytree(DEFAULT_MODEL, tmp_path / "bundle") / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"name": "second"}))
    return manifest.parent


def next_gesture(client):
    with suppress(TimeoutError):
        while True:
            client.recv(timeout=0)
    return next(each for each in map(json.loads, client) if each["type"] == "gesture")


def test_a_new_model_and_settings_take_over_and_the_client_stays(operator, bundle):
    with connect(operator.daemon.ws, open_timeout=120, max_queue=None) as client:
        before, counted = next_gesture(client), operator.metrics()
        status = operator.reload("model = 'bundle'\nthreshold = 0.6\nmax_clients = 1")
        assert (status["model"], status["threshold"], status["reload_error"]) == ("second", 0.6, None)
        metrics = operator.metrics()
        assert next_gesture(client)["seq"] > before["seq"]
        with connect(operator.daemon.ws, open_timeout=120) as newcomer:
            assert json.loads(newcomer.recv())["model"] == "second"
    assert metrics["gestured_model_info", "second", "cpu"] == 1
    for stage in STAGES:
        for name in ("gestured_stage_seconds_count", "gestured_stage_seconds_sum"):
            assert metrics[name, stage] >= counted[name, stage] > 0
    operator.daemon.terminate()
    assert "max_clients waits for a restart" in operator.daemon.finish()[1]


def test_bad_settings_or_a_bad_model_change_nothing_until_mended(operator, bundle):
    (bundle / "locator.onnx").write_bytes(b"altered")
    before = operator.get("v1/status").json()
    with connect(operator.daemon.ws, open_timeout=120, max_queue=None) as client:
        for fault, cause in [("prot = 1", "'prot'"), ("model = 'bundle'", "locator.onnx"), ("=", "line 2")]:
            status = operator.reload(f"threshold = 0.99\n{fault}")
            assert cause in status["reload_error"]
            assert (status["model"], status["threshold"]) == (before["model"], before["threshold"])
        assert operator.metrics()["gestured_reload_failed",] == 1
        assert next_gesture(client)
    assert operator.reload("")["reload_error"] is None
    assert operator.metrics()["gestured_reload_failed",] == 0


def test_a_new_token_holds_at_once_and_is_not_logged_even_at_debug(operator):
    operator.reload(f"token = '{TOKEN}'\nlog_level = 'debug'")
    assert [operator.get("healthz", token).status_code for token in ("", TOKEN)] == [401, 200]
    with connect(f"{operator.daemon.ws}?token={TOKEN}", open_timeout=120) as client:
        client.recv()
    operator.daemon.terminate()
    assert TOKEN not in operator.daemon.finish()[1]


def unstarted(**settings):
    settings = Settings(**settings)
    source = CameraSource(settings.camera)
    return Daemon(settings, source, load_reader(settings)), source


def test_the_token_cannot_go_while_the_port_is_open_to_others():
    daemon, _ = unstarted(host="0.0.0.0", token=TOKEN)
    with pytest.raises(SettingsError, match="token cannot go"):
        Reloader(daemon, Settings).prepare()


def test_the_camera_gets_its_settings_and_an_unchanged_reader_goes_on():
    daemon, source = unstarted()
    running = daemon.pipeline.reader
    daemon.adopt(*Reloader(daemon, lambda: Settings(camera={"rotation": 90})).prepare())
    assert (source.settings.rotation, daemon.pipeline.reader) == (90, running)
