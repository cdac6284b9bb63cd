"""A real server on a real socket, in a thread, whose source and scores the test dictates."""

import asyncio
import queue
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace

import httpx
import pytest
from websockets.sync.client import connect

from gestured.recognition.stopwatch import Stopwatch
from gestured.server.run import Server
from gestured.server.runtime.daemon import Daemon
from gestured.server.web.listener import authority, listen
from gestured.settings import Settings
from gestured.sources.source import Opened
from tests.scripts import MANIFEST, steps


class EchoReader:
    """Takes ready-made steps in place of events."""

    def __init__(self):
        manifest = SimpleNamespace(**vars(MANIFEST))
        self.model = SimpleNamespace(
            manifest=manifest, spec=manifest, provider="cpu", fallback=None, stopwatch=Stopwatch()
        )

    def check_sensor(self, width, height):
        pass

    def steps(self, steps):
        return steps

    def last_steps(self):
        return []


class Rig:
    def __init__(self, pool, *, opened=True, wait_for_subscriber=False, **settings):
        self._items = queue.Queue()
        self._next_step = 1
        self.daemon = Daemon(
            Settings(**settings), self, EchoReader(), wait_for_subscriber=wait_for_subscriber
        )
        self._listener = listen("127.0.0.1", 0)
        self.address = self._listener.getsockname()
        self._url = f"ws://{authority(self._listener)}/v1/gestures"
        self.http = httpx.Client(base_url=f"http://{authority(self._listener)}", timeout=None)
        self._server = Server(self.daemon)
        self.outcome = pool.submit(asyncio.run, self._serve())
        if opened:
            self.open()
            if not wait_for_subscriber:
                self.settle()
        self.http.get("/healthz")

    async def _serve(self):
        self._loop = asyncio.get_running_loop()
        with self._listener:
            await self._server.serve([self._listener])

    def stream(self, clock):
        while True:
            clock.beat(rest_s=3600)
            item = self._items.get()
            if item is None:
                return
            if isinstance(item, Exception):
                raise item
            yield item
            self._items.task_done()

    def open(self):
        self._items.put(Opened(320, 320, "open"))

    def play(self, *hands):
        """The next steps, from a script for each hand."""
        self.give(played := steps(*hands, first=self._next_step))
        self._next_step += len(played)

    def give(self, item):
        self._items.put(item)

    def reload(self, reader=None, **settings):
        async def adopt():
            self.daemon.adopt(Settings(**settings), reader or self.daemon.pipeline.reader)

        asyncio.run_coroutine_threadsafe(adopt(), self._loop).result()

    def settle(self):
        self._items.join()

    def end(self, error=None):
        self._items.put(error)

    def stop(self):
        self._loop.call_soon_threadsafe(self._server.stop)

    def connect(self, query="", **options):
        return connect(self._url + query, open_timeout=None, **options)

    def metric(self, name, **labels):
        return self.daemon.metrics.registry.get_sample_value(name, labels)


@pytest.fixture
def start_rig():
    rigs = []

    def start(**options):
        rigs.append(Rig(pool, **options))
        return rigs[-1]

    with ThreadPoolExecutor() as pool:
        yield start
        for rig in rigs:
            rig.http.close()
            rig.end()
            with suppress(RuntimeError):
                rig.stop()


@pytest.fixture
def rig(start_rig):
    return start_rig()
