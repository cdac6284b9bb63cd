"""The whole daemon in real time: CPU, memory, start-up and latency."""

import time
from collections.abc import Callable, Iterator
from statistics import median

import numpy as np

from benchmarks.clients import Audience
from benchmarks.processes import GESTURED, RIG, Served, wait_until
from benchmarks.scenes import Scenes
from benchmarks.table import Row, at_most

WARM_UP_S, WATCH_S, LATENCY_S = 2.5, 10.0, 20.0

_CORE_PERCENT = {"hand": ("hand in view", 2.0), "still": ("still scene", 1.0)}


def daemon_rows(scenes: Scenes) -> Iterator[Row]:
    peaks_mb, starts_s = [], []
    for name, (title, limit) in _CORE_PERCENT.items():
        measure, path = f"Daemon with one subscriber, {title}", scenes.path(name)
        with Served(*GESTURED, "serve", "--replay", path) as daemon, Audience(daemon.port) as audience:
            yield at_most(
                f"{measure}, on a recording", core_percent(daemon, audience.listen), limit, "% of a core"
            )
            peaks_mb.append(daemon.peak_mb)
            starts_s.append(daemon.ready_s)
        on_fake = {"FAKE_CAMERA": str(path), "GESTURED_CAMERA__STANDBY_AFTER_S": "2"}
        with Served(*GESTURED, "serve", env=on_fake) as daemon:
            with Audience(daemon.port) as audience:
                percent = core_percent(daemon, audience.listen)
            yield at_most(f"{measure}, on the fake camera", percent, limit, "% of a core")
            if name == "still":
                wait_until(lambda: '"standby"' in daemon.get("/v1/status")[1])
                yield at_most("Daemon in standby", core_percent(daemon, time.sleep), 0.3, "% of a core")
    yield at_most("Peak resident memory of the daemon", max(peaks_mb), 100, " MB")
    for _ in range(3):
        with Served(*GESTURED, "serve", "--replay", scenes.path("hand")) as daemon:
            starts_s.append(daemon.ready_s)
    yield at_most("Start to ready, median of 5", median(starts_s), 1, " s")


def latency_rows(scenes: Scenes) -> Iterator[Row]:
    for count, limit_ms in ((1, 3), (100, 10)):
        with (
            Served(*RIG, "chatty", scenes.path("hand"), 1) as daemon,
            Audience(daemon.port, count) as audience,
        ):
            started_s = float(daemon.await_line(r"started (\S+)"))
            audience.listen(1)
            from_us = (time.monotonic() - started_s) * 1e6
            audience.listen(LATENCY_S)
        delays_ms = [
            1000 * (message["received_s"] - started_s) - message["t_us"] / 1000
            for client in audience.clients
            for message in client.gestures
            if message["t_us"] > from_us
        ]
        measure = f"A step's end to receipt, 99th percentile, {count} subscriber{'s' * (count > 1)}"
        detail = f"median {median(delays_ms):.2g} ms, of {len(delays_ms):,}"
        yield at_most(measure, float(np.percentile(delays_ms, 99)), limit_ms, " ms", detail)


def core_percent(daemon: Served, wait: Callable[[float], object]) -> float:
    wait(WARM_UP_S)
    cpu_s, start_s = daemon.cpu_s, time.monotonic()
    wait(WATCH_S)
    return 100 * (daemon.cpu_s - cpu_s) / (time.monotonic() - start_s)
