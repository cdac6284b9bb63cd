"""The testers' commands on small and large inputs, start-up included."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.processes import GESTURED, run
from benchmarks.scenes import Scenes
from benchmarks.table import Row, at_most
from gestured.sources.codecs.decoder import TIME_HIGH
from gestured.sources.codecs.evt2 import COUNTER_MASK, TYPE_SHIFT
from gestured.sources.raw_writer import RawWriter
from gestured.tools.labels import labels_path, write_labels

SMALL_US = 2_000_000
HUGE_BYTES = 5_000_000_000


def command_rows(scenes: Scenes) -> Iterator[Row]:
    yield at_most(
        "`gestured --help`, median of 5", median(run(*GESTURED, "--help").wall_s for _ in range(5)), 0.2, " s"
    )
    with tempfile.TemporaryDirectory() as folder:
        events = scenes.events("hand")
        with RawWriter(small := Path(folder, "small.raw")) as writer:
            writer.write(events[events["t"] < SMALL_US])
        write_labels(labels_path(small), [])
        files = [small, scenes.path("hand"), scenes.path("busy")]
        sizes = "; ".join(f"{file.stat().st_size / 1e6:.0f} MB" for file in files)
        commands: dict[str, tuple[object, ...]] = {
            "`info`": ("info",),
            "`score`": ("score",),
            "`render` to a sheet": ("render", "--force", "-o", Path(folder, "sheet.png")),
            "`render` to a GIF": ("render", "--force", "-o", Path(folder, "film.gif")),
        }
        for title, arguments in commands.items():
            times = "; ".join(f"{run(*GESTURED, *arguments, file).wall_s:.2g} s" for file in files)
            yield Row(f"{title}: {sizes}", times)


def huge_rows(scenes: Scenes) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        _repeat(scenes.path("busy"), huge := Path(folder, "huge.raw"))
        replay = run(*GESTURED, "replay", "--json", huge)
    measure = f"Peak resident memory of `replay` on {HUGE_BYTES / 1e9:g} GB"
    yield at_most(measure, replay.peak_mb, 100, " MB", f"in {replay.wall_s:.0f} s")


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
