"""CPU time from events to gestures, without start-up. Rivals take turns, and each gives its best round."""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.processes import run
from benchmarks.scenes import STEP_US, TITLES, Scenes
from benchmarks.table import Row
from gestured.decisions.recognizer import Recognizer
from gestured.sources.raw import RawRecording
from gestured.tools.replay import recognize

ROUNDS = 5

_OTHER_FORMATS = {"evt21": "EVT2.1", "evt3": "EVT3"}


def step_rows(scenes: Scenes, peer: Path | None) -> Iterator[Row]:
    recognizer = Recognizer()
    for name, title in TITLES.items():
        formats = ["evt2", *_OTHER_FORMATS] if name in ("hand", "busy") else ["evt2"]
        recording = RawRecording(scenes.path(name, "evt2"))
        rate = f"{sum(map(len, recording)) / recording.end_us:.2g} Mev/s"
        own: dict[str, list[float]] = {format: [] for format in formats}
        peers = []
        for _ in range(ROUNDS):
            for format in formats:
                own[format].append(_ms_per_step(RawRecording(scenes.path(name, format)), recognizer))
            if peer:
                peers.append(json.loads(run(sys.executable, peer, recording.path).output)["cpu_ms_per_step"])
        best = min(own["evt2"])
        against = f", which is {best / min(peers):.1%} of the peer's {min(peers):.3g} ms" if peers else ""
        yield Row(f"CPU time for a step: {title} ({rate})", f"{best:.3g} ms{against}")
        if others := [f"{_OTHER_FORMATS[each]} {min(own[each]) / best:.2f} times" for each in formats[1:]]:
            yield Row("The same from other formats, against EVT2", "; ".join(others))


def _ms_per_step(recording: RawRecording, recognizer: Recognizer) -> float:
    start_s = time.process_time()
    list(recognize(recording, recognizer))
    return 1000 * (time.process_time() - start_s) / (recording.end_us / STEP_US)
