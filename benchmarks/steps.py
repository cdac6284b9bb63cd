"""CPU time from events to gestures, without start-up. Rivals take turns, and each gives its best round."""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.fake_camera import HurriedPulse, load_fake, play
from benchmarks.processes import run
from benchmarks.scenes import STEP_US, Scenes
from benchmarks.table import Row, at_most
from gestured.decisions.recognizer import Recognizer
from gestured.sources.camera import CameraSource
from gestured.sources.camera_settings import CameraSettings
from gestured.sources.raw import RawRecording
from gestured.sources.source import Interrupted, Reached
from gestured.tools.replay import recognize

ROUNDS = 3
LIVE_MEV_S = 10

_SHARES_OF_PEER = {
    "hand": ("hand in view", 1 / 3),
    "busy": ("hand in view", 1 / 4),
    "still": ("still scene, noise of 0.1 Hz a pixel", 1 / 10),
    "dim": ("still scene, noise of 3.5 Hz a pixel", 1 / 10),
}
_FORMAT_LIMITS = {"evt21": ("EVT2.1", 1.5), "evt3": ("EVT3", 3.0)}


def file_rows(scenes: Scenes, peer: Path | None) -> Iterator[Row]:
    recognizer, format_rows = Recognizer(), []
    for name, (title, limit) in _SHARES_OF_PEER.items():
        formats = ["evt2", *_FORMAT_LIMITS] if name in ("hand", "busy") else ["evt2"]
        recording = RawRecording(scenes.path(name, "evt2"))
        rate = f"{sum(map(len, recording)) / recording.end_us:.2g} Mev/s"
        own: dict[str, list[float]] = {format: [] for format in formats}
        peers = []
        for _ in range(ROUNDS):
            for format in formats:
                own[format].append(_ms_per_step(RawRecording(scenes.path(name, format)), recognizer))
            if peer:
                peers.append(json.loads(run(sys.executable, peer, recording.path).output)["cpu_ms_per_step"])
        measure, best = f"CPU a step, file to gestures: {title}, {rate}", min(own["evt2"])
        if peers:
            detail = f"{best:.3g} ms against {min(peers):.3g} ms"
            yield at_most(measure, best / min(peers), limit, " of the peer", detail)
        else:
            yield Row(measure, f"{best:.3g} ms")
        for format in formats[1:]:
            spelled, times = _FORMAT_LIMITS[format]
            ratio = min(own[format]) / best
            format_rows.append(
                at_most(f"{spelled} against EVT2, file to gestures, {rate}", ratio, times, " times")
            )
    yield from format_rows


def live_rows(scenes: Scenes) -> Iterator[Row]:
    """The busy scene, with its time squeezed to raise the rate."""
    events = scenes.events("busy")
    end_us = len(events) // LIVE_MEV_S
    events["t"] = events["t"] * end_us // (events["t"][-1] + 1)
    hal, recognizer, shares = load_fake(), Recognizer(), []
    for _ in range(ROUNDS):
        pulse = HurriedPulse()
        script = list(play(events, 0, end_us, buffer_us=2000))
        last_us = script[-1][1].last_us
        hal.PLUGGED[:] = [
            hal.Sensor([[(at_s, hal.Buffer(b.pattern, b.last_us)) for at_s, b in script]], now=pulse.now)
        ]
        start_s = time.process_time()
        for item in CameraSource(CameraSettings()).stream(pulse):
            if isinstance(item, np.ndarray):
                recognizer.feed(item)
            elif isinstance(item, Interrupted) and item.dropped_us:
                raise RuntimeError("events were dropped, so the figure would flatter")
            elif isinstance(item, Reached) and item.t_us >= last_us:
                break
        shares.append((time.process_time() - start_s) / (last_us / 1e6))
        recognizer.flush()
    measure = f"Live path at {LIVE_MEV_S} Mev/s in callbacks of 320, with the fake's own cost"
    yield at_most(
        measure, 100 * min(shares), 50, "% of a core", f"{1000 * min(shares) / LIVE_MEV_S:.0f} ns an event"
    )


def _ms_per_step(recording: RawRecording, recognizer: Recognizer) -> float:
    start_s = time.process_time()
    list(recognize(recording, recognizer))
    return 1000 * (time.process_time() - start_s) / (recording.end_us / STEP_US)
