"""The testers' commands on small and large inputs, start-up included."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.files import EXPORTED_EVENTS, write_csv
from benchmarks.processes import GESTURED, run
from benchmarks.scenes import Scenes
from benchmarks.table import Row
from gestured.sources.codecs.decoder import TIME_HIGH
from gestured.sources.codecs.evt2 import COUNTER_MASK, TYPE_SHIFT
from gestured.sources.raw_writer import RawWriter
from gestured.tools.labels import labels_path, write_labels

SMALL_US = 2_000_000
HUGE_BYTES = 5_000_000_000


def command_rows(scenes: Scenes) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        events = scenes.events("hand")
        with RawWriter(small := Path(folder, "small.raw")) as writer:
            writer.write(events[events["t"] < SMALL_US])
        table = write_csv(Path(folder, "table.csv"), events[:EXPORTED_EVENTS])
        for file in (small, table):
            write_labels(labels_path(file), [])
        files = [small, scenes.path("hand"), scenes.path("busy"), table]
        sizes = (f"{file.stat().st_size / 1e6:.0f} MB of {file.suffix}" for file in files)
        yield Row("CPU time of a command, with its start, on", "; ".join(sizes))
        commands: dict[str, tuple[object, ...]] = {
            "`info`": ("info",),
            "`score`": ("score",),
            "`convert`": ("convert", Path(folder, "converted.raw"), "--force"),
            "`render` to a sheet": ("render", "--force", "-o", Path(folder, "sheet.png")),
            "`render` to a GIF": ("render", "--force", "-o", Path(folder, "film.gif")),
        }
        for title, (name, *options) in commands.items():
            best_s = (min(run(*GESTURED, name, file, *options).cpu_s for _ in range(2)) for file in files)
            yield Row(title, "; ".join(f"{seconds:.2g} s" for seconds in best_s))


def huge_rows(scenes: Scenes) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        _repeat(scenes.path("busy"), huge := Path(folder, "huge.raw"))
        replay = run(*GESTURED, "replay", "--json", huge)
    figure = f"{replay.cpu_s:.2g} s of CPU time, and {replay.peak_mb:.0f} MB resident at its peak"
    yield Row(f"`replay` on {HUGE_BYTES / 1e9:g} GB", figure)


def _repeat(source: Path, target: Path) -> None:
    """An EVT2.1 recording again and again, with its clock running on."""
    header, end, data = source.read_bytes().partition(b"% end\n")
    halves = np.frombuffer(data, "<u4").copy()
    words = halves[1::2]
    time_at = np.flatnonzero(words >> TYPE_SHIFT == TIME_HIGH)
    ticks = (words[time_at[-1]] & COUNTER_MASK) + 1
    with target.open("wb") as file:
        file.write(header + end)
        while file.tell() < HUGE_BYTES:
            file.write(halves.data)
            words[time_at] += ticks
