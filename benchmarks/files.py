"""CPU time to read and write each kind of file from Python, without start-up."""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.scenes import Scenes
from benchmarks.steps import ROUNDS
from benchmarks.table import Row
from gestured.events import Events
from gestured.sources.raw import read_raw
from gestured.sources.raw_writer import RawWriter

EXPORTED_EVENTS = 2_000_000


def file_rows(scenes: Scenes) -> Iterator[Row]:
    events = scenes.events("hand")[:EXPORTED_EVENTS]
    with tempfile.TemporaryDirectory() as folder:
        raws = {"EVT2": "evt2", "EVT2.1": "evt21", "EVT3": "evt3"}
        files = {title: scenes.path("hand", format) for title, format in raws.items()}
        files |= {
            "DAT": write_dat(Path(folder, "a.dat"), events),
            "CSV": write_csv(Path(folder, "a.csv"), events),
        }
        np.save(files.setdefault("`.npy`", Path(folder, "a.npy")), events)
        costs = (f"{title} {_ns_per_event(partial(_read, path)):.2g}" for title, path in files.items())
        yield Row("`read_raw`, in ns for an event", "; ".join(costs))
        cost = _ns_per_event(partial(_write, Path(folder, "a.raw"), events))
        yield Row("`RawWriter`, in ns for an event", f"{cost:.2g}")


def write_csv(path: Path, events: Events) -> Path:
    with path.open("w") as file:
        file.writelines(f"{x},{y},{p},{t}\n" for x, y, p, t in events.tolist())
    return path


def write_dat(path: Path, events: Events) -> Path:
    x, y, p, t = (events[field].astype("<u4") for field in "xypt")
    path.write_bytes(b"% Version 2\n\x0c\x08" + np.column_stack((t, x | y << 14 | p << 28)).tobytes())
    return path


def _read(path: Path) -> int:
    return sum(map(len, read_raw(path)))


def _write(path: Path, events: Events) -> int:
    with RawWriter(path) as writer:
        for part in np.array_split(events, 100):
            writer.write(part)
    return len(events)


def _ns_per_event(work: Callable[[], int]) -> float:
    costs = []
    for _ in range(ROUNDS):
        start_ns = time.process_time_ns()
        count = work()
        costs.append((time.process_time_ns() - start_ns) / count)
    return min(costs)
