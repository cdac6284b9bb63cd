"""Put the daemon through a day, lost cameras, fickle clients and floods, on loopback. Needs Linux."""

import argparse
import json
import os
import socket
import struct
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from benchmarks import rig
from benchmarks.clients import Audience, Client
from benchmarks.processes import GESTURED, RIG, Served, run, wait_until
from benchmarks.scenes import STEP_US, Scenes
from benchmarks.table import Row, print_table
from gestured.decisions.decider import Decider
from gestured.decisions.dispatcher import SETTLE_US
from gestured.decisions.trigger import DOUBLE_PINCH
from gestured.events import Events
from gestured.protocol import Subscription
from gestured.recognition.models.model import Model
from gestured.recognition.reader import HandReader
from gestured.sources.raw_writer import RawWriter

HOUR_US = 3_600_000_000
WRAP_US = 1 << 34
STRAY_EVENT_US = 9_000_000
MAX_GROWTH_MB = 3.0
CAUGHT_UP_S = 0.15


class Footprint:
    """A daemon's memory and descriptors over a run, of which the first quarter is its warm-up."""

    def __init__(self, daemon: Served) -> None:
        self._daemon = daemon
        self._samples: list[tuple[float, int]] = []

    def sample(self) -> None:
        self._samples.append((self._daemon.resident_mb, self._daemon.descriptors))

    def row(self, title: str) -> Row:
        """Medians, since a sample may catch a chunk's arrays or a connection that is closing."""
        _, early, _, late = (np.median(part, axis=0) for part in np.array_split(self._samples, 4))
        return Row(
            f"{title}: memory and descriptors, second quarter to last",
            f"{early[0]:.1f} to {late[0]:.1f} MB; {early[1]:.0f} to {late[1]:.0f}",
            f"under {MAX_GROWTH_MB:g} MB more; no more",
            bool(late[0] - early[0] < MAX_GROWTH_MB and late[1] <= early[1]),
        )


def day(scenes: Scenes, folder: Path, hours: int = 24) -> Iterator[Row]:
    """Gestures come every 20 minutes and across each wrap. Between them is one event every 9 s."""
    clip, gestures = _clip(scenes)
    end_us = hours * HOUR_US
    wraps_us = range(WRAP_US, end_us, WRAP_US)
    across_us = [(wrap_us - rig.CLIP_US // 2) // STEP_US * STEP_US for wrap_us in wraps_us]
    starts_us = sorted([*range(0, end_us, HOUR_US // 3), *across_us, end_us])
    with RawWriter(path := folder / "day.raw") as writer:
        for start_us, next_us in pairwise([*starts_us, end_us + 2 * STRAY_EVENT_US]):
            times_us = np.arange(start_us + STRAY_EVENT_US, next_us, STRAY_EVENT_US)
            events = np.concatenate((clip, clip[:1].repeat(len(times_us))))
            events["t"] = np.concatenate((clip["t"] + start_us, times_us))
            writer.write(events)
    replayed = [json.loads(line) for line in run(*GESTURED, "replay", "--json", path).output.splitlines()]
    command = (*GESTURED, "serve", "--replay", path, "--speed", "inf", "--wait-for-subscriber")
    with Served(*command) as daemon, Audience(daemon.port) as audience:
        footprint = Footprint(daemon)
        while not any(message.get("source") == "ended" for message in audience.first.messages[-1:]):
            footprint.sample()
            audience.listen(0.2)
            if not audience.first.open:
                break
        audience.listen(0.5)
        daemon.process.wait(30)
    keys = ("seq", "gesture", "confidence", "hand", "t_us")
    served, expected = (
        [[each[key] for key in keys] for each in side] for side in (audience.first.gestures, replayed)
    )
    title = f"{hours} h of sensor time, {len(wraps_us)} clock wraps"
    whole = [each[-1] for each in served] == [start + t_us for start in starts_us for _, t_us in gestures]
    yield Row(
        f"{title}: gestures",
        f"{len(served)} served, {len(expected)} replayed",
        "equal",
        whole and served == expected,
    )
    yield footprint.row(title)


def disconnects(scenes: Scenes, folder: Path, count: int = 1000) -> Iterator[Row]:
    """By turns the stream raises, ends, and vanishes from the bus. Gestures come between."""
    path, gestures = _clip_file(scenes, folder)
    with Served(*RIG, "faults", path, count) as daemon, Audience(daemon.port) as audience:
        footprint = Footprint(daemon)
        for share in np.linspace(0, 1, 41)[1:]:
            wait_until(partial(_has_reconnected, daemon, share * count), lambda _: audience.listen(0.3))
            footprint.sample()
        audience.listen(0.3)
    heard, title = [each["gesture"] for each in audience.first.gestures], f"{count:,} camera disconnects"
    expected = [name for name, _ in gestures] * count
    yield Row(f"{title}: gestures", f"{len(heard):,} of {len(expected):,}", "each once", heard == expected)
    yield footprint.row(title)


def clients(scenes: Scenes, folder: Path, count: int = 10_000, stalled: int = 20) -> Iterator[Row]:
    """A gesture is sent at every step, at 20 times real time, so that any gap shows."""
    with Served(*RIG, "chatty", scenes.path("still"), 20) as daemon, Audience(daemon.port) as audience:
        footprint, descriptors = Footprint(daemon), daemon.descriptors
        sleepers = [Client(daemon.port, buffer_bytes=2048) for _ in range(stalled)]
        wait_until(lambda: daemon.metric("clients") == 1 + stalled, audience.listen)
        wait_until(lambda: daemon.metric("clients") == 1, lambda _: audience.listen(0.5))
        for number in range(count):
            _come_and_go(daemon.port, manner=number % 4)
            audience.listen(0)
            if number % 100 == 0:
                footprint.sample()
        wait_until(
            lambda: daemon.metric("clients") == 1 and daemon.descriptors <= descriptors + 1, audience.listen
        )
        slow = daemon.metric("slow_clients_closed_total")
        for sleeper in sleepers:
            sleeper.socket.close()
        made = daemon.metric("steps_total")
        wait_until(lambda: len(audience.first.gestures) >= made or not audience.first.open, audience.listen)
    heard, title = audience.first.gestures, f"{count:,} connects and drops, {stalled} stalled clients"
    in_order = all(a["t_us"] < b["t_us"] and a["seq"] + 1 == b["seq"] for a, b in pairwise(heard))
    figure = f"{len(heard):,} in order" if in_order else "out of order"
    yield Row(f"{title}: a healthy client's gestures", figure, "each once", in_order and len(heard) >= made)
    yield Row(f"{title}: closed for a full queue", f"{slow:.0f}", str(stalled), slow == stalled)
    yield footprint.row(title)


def bursts(scenes: Scenes, folder: Path, count: int = 3) -> Iterator[Row]:
    """In real time. Gestures come before and after each burst."""
    path, gestures = _clip_file(scenes, folder)
    recoveries_s = []
    with Served(*RIG, "bursts", path, count) as daemon, Audience(daemon.port) as audience:
        started_s = float(daemon.await_line(r"started (\S+)"))
        for number in range(1, count + 1):
            over_s = started_s + number * rig.ROUND_US / 1e6
            audience.listen(over_s - time.monotonic())
            wait_until(lambda: daemon.metric("lag_seconds") < CAUGHT_UP_S, audience.listen)
            recoveries_s.append(time.monotonic() - over_s)
        audience.listen(started_s + (count + 1) * rig.ROUND_US / 1e6 - time.monotonic())
        dropped = daemon.metric("steps_dropped_total")
    heard = [(each["gesture"], each["t_us"]) for each in audience.first.gestures]
    outside = [each for each in heard if rig.CALM_US < each[1] % rig.ROUND_US <= rig.CALM_US + rig.CLIP_US]
    expected = [
        (name, n * rig.ROUND_US + rig.CALM_US + t_us) for n in range(count + 1) for name, t_us in gestures
    ]
    title = f"{count} bursts of {rig.BURST_MEV_S} Mev/s for {rig.BURST_US / 1e6:g} s"
    figure = f"{len(outside)} of {len(expected)}; {len(heard) - len(outside)} false in bursts"
    yield Row(f"{title}: gestures between them", figure, "each once", outside == expected)
    figure = f"{max(recoveries_s):.2g} s, with {dropped:.0f} steps dropped"
    yield Row(f"{title}: back to real time", figure, "at most 1 s", max(recoveries_s) <= 1)


def _has_reconnected(daemon: Served, times: float) -> bool:
    return daemon.metric("reconnects_total") >= times


def _come_and_go(port: int, manner: int) -> None:
    """Leave in mid-handshake, or after `hello` with a goodbye, a plain close or a reset."""
    client = Client(port)
    with client.socket:
        if manner:
            client.await_hello()
            if not client.messages:
                raise RuntimeError("the daemon turned a client away")
        if manner == 1:
            client.say_goodbye()
        if manner == 3:
            client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


def _clip(scenes: Scenes) -> tuple[Events, list[tuple[str, int]]]:
    """A part of the hand scene in which the model finds a gesture, and what it finds there."""
    events, reader = scenes.events("hand"), HandReader(model := Model.load())
    at_once = Subscription(gestures=tuple(name for name in model.manifest.published if name != DOUBLE_PINCH))
    length_us = rig.CLIP_US - 10 * STEP_US
    for start_us in range(0, int(events["t"][-1]), 4 * STEP_US):
        clip = events[slice(*events["t"].searchsorted((start_us, start_us + length_us)))].copy()
        clip["t"] -= start_us
        steps = [*reader.steps(clip), *reader.steps_until(rig.CLIP_US - STEP_US)]
        decider = Decider(model.manifest)
        found = [(each.gesture, each.t_us) for each in decider.gestures(steps)]
        strokes = Decider(model.manifest, at_once).gestures(steps)
        too_early = any(each.t_us <= SETTLE_US + STEP_US for each in strokes)
        if not decider.gestures(reader.last_steps()) and found and not too_early:
            return clip, found
    raise RuntimeError("the model finds no gesture in the hand scene")


def _clip_file(scenes: Scenes, folder: Path) -> tuple[Path, list[tuple[str, int]]]:
    clip, gestures = _clip(scenes)
    with RawWriter(path := folder / "clip.raw") as writer:
        writer.write(clip)
    return path, gestures


def main() -> None:
    runs = {each.__name__: each for each in (day, disconnects, clients, bursts)}
    parser = argparse.ArgumentParser("python -m benchmarks.endurance", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list(runs), default=list(runs))
    names = parser.parse_args().only
    os.environ["NUMBA_BOUNDSCHECK"] = "1"  # for the daemons
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not print_table(chain.from_iterable(runs[name](Scenes(), Path(folder)) for name in names)))


if __name__ == "__main__":
    main()
