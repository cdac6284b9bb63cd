"""Daemons in processes of their own, and a browser."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import httpx
import pytest

from gestured.assets import DEMO_RECORDING
from gestured.sources.raw_writer import RawWriter

EXAMPLES = Path(__file__).parents[2] / "examples"
FAKE_HAL = Path(__file__).parents[1] / "camera" / "fake"
PATIENCE_MS = 120_000


class Service:
    """A daemon that can come back on the same port."""

    def __init__(self, *arguments):
        self._command = [sys.executable, "-m", "gestured", *map(str, arguments)]
        self.port = 0

    def __enter__(self):
        self.process = subprocess.Popen(
            [*self._command, "--port", str(self.port)], stdout=subprocess.PIPE, text=True
        )
        found = next(filter(None, (re.search(r"http://[\d.]+:(\d+)", line) for line in self.process.stdout)))
        self.url, self.port = found[0], int(found[1])
        self.ws = self.url.replace("http", "ws")
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.kill()

    def restart(self):
        with self.process:
            self.process.terminate()
        self.__enter__()

    def await_clients(self, count):
        while httpx.get(f"{self.url}/v1/status", timeout=None, trust_env=False).json()["clients"] != count:
            time.sleep(0.02)


class CameraService(Service):
    """On the fake camera, which shows the demo while it is plugged in."""

    def __init__(self, folder):
        self._config, self.camera = folder / "gestured.toml", folder / "camera.raw"
        super().__init__("serve", "--config", self._config)

    def configure(self, **settings):
        self._config.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items()))
        return self

    def reload(self, **settings):
        self.configure(**settings)
        self.process.send_signal(signal.SIGHUP)

    def plug(self):
        self.camera.symlink_to(DEMO_RECORDING)

    def unplug(self):
        self.camera.unlink()


@pytest.fixture
def camera_service(tmp_path, monkeypatch):
    daemon = CameraService(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(FAKE_HAL), prepend=os.pathsep)
    monkeypatch.setenv("FAKE_CAMERA", str(daemon.camera))
    return daemon


@pytest.fixture(scope="session")
def silence(tmp_path_factory):
    path = tmp_path_factory.mktemp("silence") / "silence.raw"
    RawWriter(path).close()
    return path


@pytest.fixture(scope="session")
def service():
    return Service


@pytest.fixture(scope="session")
def quiet_service(silence):
    """Publishes only what is injected."""
    return partial(Service, "serve", "--replay", silence, "--loop", "--inject")


@pytest.fixture(scope="module")
def quiet(quiet_service):
    with quiet_service() as daemon:
        yield daemon


@pytest.fixture(scope="session")
def busy_service():
    return partial(Service, "serve", "--replay", DEMO_RECORDING, "--loop", "--speed", 4)


@pytest.fixture(scope="module")
def browser():
    """One for each module, since Playwright keeps an event loop running in this thread."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("no chromium on PATH")
    sync_api = pytest.importorskip("playwright.sync_api")
    sync_api.expect.set_options(timeout=PATIENCE_MS)
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, timeout=PATIENCE_MS)


@pytest.fixture
def page(browser):
    """A page that fails its test on an uncaught error, or on a request to another machine."""
    faults = []
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: "//127.0.0.1:" in request.url or faults.append(request.url))
        yield page
    assert not faults


@pytest.fixture
def set_hidden(page):
    """Headless Chromium never hides a tab by itself."""
    script = """(hidden) => {
        Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    return partial(page.evaluate, script)


@pytest.fixture(scope="session")
def examples_url():
    handler = partial(SimpleHTTPRequestHandler, directory=EXAMPLES)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
