"""The whole daemon in real time: CPU, memory, start-up and latency."""

import tempfile
import time
from collections.abc import Callable, Iterator
from statistics import median

import numpy as np

from benchmarks.clients import Audience
from benchmarks.processes import GESTURED, RIG, Served, run, wait_until
from benchmarks.scenes import TITLES, Scenes
from benchmarks.table import Row

WARM_UP_S, WATCH_S, LATENCY_S = 2.5, 10.0, 20.0

BUSY_WARM_UP_S, BUSY_WATCH_S = 0.8, 3.2
"""The busy scene is short, because it is large."""


def daemon_rows(scenes: Scenes) -> Iterator[Row]:
    for name, title in TITLES.items():
        times_s = (BUSY_WARM_UP_S, BUSY_WATCH_S) if name == "busy" else (WARM_UP_S, WATCH_S)
        on_fake = {"FAKE_CAMERA": str(scenes.path(name)), "GESTURED_CAMERA__STANDBY_AFTER_S": "2"}
        with Served(*GESTURED, "serve", env=on_fake) as daemon:
            with Audience(daemon.port) as audience:
                wait_until(lambda: daemon.metric("steps_total"))
                percent = core_percent(daemon, audience.listen, *times_s)
            whole = not daemon.metric("steps_dropped_total")
            yield Row(f"The daemon on the fake camera: {title}", percent, "no dropped steps", whole)
            if name == "dim":
                wait_until(lambda: '"standby"' in daemon.get("/v1/status")[1])
                yield Row("The daemon in standby", core_percent(daemon, time.sleep))
    with (
        Served(*GESTURED, "serve", "--replay", scenes.path("hand")) as daemon,
        Audience(daemon.port) as audience,
    ):
        yield Row("The daemon on a recording: a hand in view", core_percent(daemon, audience.listen))
        memory = f"{daemon.private_mb:.0f} MB private, and {daemon.peak_mb:.0f} MB resident at its peak"
        yield Row("The daemon's memory", memory)


def start_rows(scenes: Scenes) -> Iterator[Row]:
    starts_s = []
    with tempfile.TemporaryDirectory() as cache:
        for _ in range(6):
            start_s, command = time.monotonic(), (*GESTURED, "serve", "--replay", scenes.path("hand"))
            with Served(*command, env={"NUMBA_CACHE_DIR": cache}) as daemon:
                wait_until(lambda: daemon.metric("steps_total"))
                starts_s.append(time.monotonic() - start_s)
    yield Row("From the daemon's start to its first step, median of 5", f"{median(starts_s[1:]):.2g} s")
    yield Row("The same on the very first start, which compiles", f"{starts_s[0]:.2g} s")
    help_s = median(run(*GESTURED, "--help").wall_s for _ in range(5))
    yield Row("`gestured --help`, median of 5", f"{help_s:.2g} s")


def latency_rows(scenes: Scenes) -> Iterator[Row]:
    for count in (1, 100):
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
        measure = f"From a step's end to its message's arrival, {count} subscriber{'s' * (count > 1)}"
        yield Row(
            measure,
            f"median {median(delays_ms):.2g} ms, 99th percentile {np.percentile(delays_ms, 99):.2g} ms",
        )


def core_percent(
    daemon: Served, wait: Callable[[float], object], warm_up_s: float = WARM_UP_S, watch_s: float = WATCH_S
) -> str:
    wait(warm_up_s)
    cpu_s, start_s = daemon.cpu_s, time.monotonic()
    wait(watch_s)
    return f"{100 * (daemon.cpu_s - cpu_s) / (time.monotonic() - start_s):.2g}% of a core"
