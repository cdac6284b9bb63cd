"""How true converted video is, and what converting costs: `python -m benchmarks.video`.

Simulated scenes are converted from all of their 125 frames a second, and from every fourth.
"""

import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from tabulate import tabulate

from gestured.events import SENSOR_SIDE
from gestured.sources.placement import Placement
from gestured.sources.recording import open_recording
from gestured.sources.video.converter import Converter
from gestured.sources.video.event_model import FRAME_US
from gestured.sources.video.framing import Framing
from gestured.sources.video.interpolation import Picture
from gestured_train.simulation.episode import Episode
from gestured_train.simulation.settings import World

SCENES, FIRST_FRAME, FRAMES = 16, 60, 121
SLICE_US = 20_000
FORMATS = [(640, 480, 30), (1920, 1080, 30), (1920, 1080, 60), (3840, 2160, 30)]


def scene(seed: int) -> list[Picture]:
    """As a colour camera with the right exposure would store it."""
    renderer = Episode(World(), [78, seed], 2, "fidgeting" if seed % 2 else "gesturing").renderer
    radiance = np.array([renderer.draw(FIRST_FRAME + frame).copy() for frame in range(FRAMES)])
    grey = 255 * np.clip(radiance / np.percentile(radiance[::20], 98), 0, 1) ** (1 / 2.2)
    return [cv2.cvtColor(each, cv2.COLOR_GRAY2BGR) for each in grey.round().astype(np.uint8)]


def event_counts(frames: list[Picture], stride: int) -> Picture:
    """For each slice of time, polarity and pixel."""
    counts = np.zeros((FRAMES * FRAME_US // SLICE_US + 1, 2, SENSOR_SIDE, SENSOR_SIDE), np.uint8)
    converter = Converter(Framing(SENSOR_SIDE, SENSOR_SIDE, Placement()))
    for number in range(0, len(frames), stride):
        for events in converter.events(frames[number], number * FRAME_US):
            np.add.at(counts, (events["t"] // SLICE_US, events["p"], events["y"], events["x"]), 1)
    return counts


def agreement(frames: list[Picture]) -> tuple[float, float]:
    """The ratio of the counts of events, and the F1 of which pixels fire in each slice."""
    true, found = event_counts(frames, 1), event_counts(frames, 4)
    both = np.count_nonzero(np.minimum(true, found))
    return found.sum() / true.sum(), 2 * both / (np.count_nonzero(true) + np.count_nonzero(found))


def cpu_share(frames: list[Picture], path: Path, width: int, height: int, fps: int) -> float:
    """CPU seconds for each second of an MPEG-4 video, with the decoding."""
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), fps, (width, height))
    for frame in frames:
        writer.write(cv2.resize(frame, (width, height)))
    writer.release()
    recording, start_s = open_recording(path), time.process_time()
    for _ in recording:
        pass
    return (time.process_time() - start_s) / (recording.duration_us / 1e6)


def main() -> None:
    results = np.array([agreement(scene(seed)) for seed in range(SCENES)])
    rows = zip(("lowest", "median", "highest"), *np.percentile(results, (0, 50, 100), axis=0).T, strict=True)
    print(tabulate(rows, (f"{SCENES} scenes", "events, against true", "F1"), floatfmt=".2f"), end="\n\n")
    with tempfile.TemporaryDirectory() as folder:
        frames, path = scene(0), Path(folder) / "a.mp4"
        costs = [(*each, cpu_share(frames, path, *each)) for each in FORMATS]
    print(tabulate(costs, ("width", "height", "frames a second", "share of a core"), floatfmt=".2f"))


if __name__ == "__main__":
    main()
