"""The benchmarks' recordings: simulated from a seed, and kept in a folder for the next run."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np

from benchmarks.evt3_writer import write_evt3
from gestured.events import EVENT_DTYPE, SENSOR_SIDE, Events
from gestured.sources.raw import read_raw
from gestured.sources.raw_writer import RawWriter
from gestured.tools.labels import Label, labels_path, write_labels

CACHE = Path(__file__).parents[1] / "build" / "benchmarks"
TUNING_SEED, REPORTING_SEED = 1, 2
STEP_US = 80_000
HOT_PIXELS = 20

Scene = tuple[list[Events], list[Label]]


def noise(seed: int, hz_per_pixel: float, seconds: float) -> Scene:
    """A still scene. Each pixel has its own rate, and 20 hot ones fire 10 to 1,000 times a second."""
    rng = np.random.default_rng([seed, round(1000 * hz_per_pixel)])
    rates = rng.lognormal(0, 0.5, SENSOR_SIDE**2)
    rates *= hz_per_pixel / rates.mean()
    rates[rng.integers(len(rates), size=HOT_PIXELS)] = np.geomspace(10, 1000, HOT_PIXELS)
    chunks = []
    for start_us in range(0, round(seconds * 1e6), 10 * STEP_US):
        pixels = rng.permutation(np.arange(len(rates)).repeat(rng.poisson(rates * 10 * STEP_US / 1e6)))
        events = np.zeros(len(pixels), EVENT_DTYPE)
        events["y"], events["x"] = np.divmod(pixels, SENSOR_SIDE)
        events["p"] = rng.integers(2, size=len(events))
        events["t"] = start_us + np.sort(rng.integers(10 * STEP_US, size=len(events)))
        chunks.append(events)
    return chunks, []


def gesturing(seed: int, mev_s: float, seconds: float, episode_s: float) -> Scene:
    """One wearer after another, each within a factor of two of this rate, and together close to it."""
    chunks: list[Events] = []
    labels: list[Label] = []
    excess = 0.0
    for steps, spans in _episodes(seed, mev_s > 1, episode_s):
        share = sum(map(len, steps)) / (len(steps) * STEP_US) / mev_s
        if not 0.5 < share < 2 or abs(excess + share - 1) > 0.35:
            continue
        excess += share - 1
        start_us = len(chunks) * STEP_US
        for events in steps:
            events["t"] += start_us
        chunks += steps
        labels += (Label(span.gesture, span.start_us + start_us, span.end_us + start_us) for span in spans)
        if len(chunks) * STEP_US >= seconds * 1e6:
            break
    return chunks, labels


def _episodes(seed: int, busy: bool, seconds: float) -> Iterator[Scene]:
    """A busy scene is a walk, seen by a sensor that is set far too keen."""
    from gestured_train.simulation.episode import Episode
    from gestured_train.simulation.settings import SensorRanges, World

    sensor = SensorRanges(
        contrast_threshold=(0.035, 0.06) if busy else (0.18, 0.3),
        noise_hz_per_pixel=(0.1, 0.5),
        refractory_us=(50, 200),
        flicker_chance=0,
        lossy_link_chance=0,
    )
    world = World(sensor=sensor, lux=(200, 2000), walking_chance=busy, heedless_chance=0, video_chance=0)
    for number in count():
        episode = Episode(world, [0xBE7C, seed, busy, number], seconds, "gesturing")
        yield list(episode.events()), [Label(*span) for span in episode.gestures]


SCENES: dict[str, Callable[[int], Scene]] = {
    "hand": partial(gesturing, mev_s=0.2, seconds=32, episode_s=4),
    "busy": partial(gesturing, mev_s=7, seconds=4.8, episode_s=1.6),
    "still": partial(noise, hz_per_pixel=0.1, seconds=48),
    "dim": partial(noise, hz_per_pixel=3.5, seconds=24),
}

TITLES = {
    "hand": "a hand in view",
    "busy": "a hand in view while walking",
    "still": "a still scene with little noise",
    "dim": "a still scene with noise of 3.5 Hz a pixel",
}


@dataclass(frozen=True)
class Scenes:
    seed: int = REPORTING_SEED
    cache: Path = CACHE

    def path(self, name: str, format: str = "evt21") -> Path:
        """The scene's file, with labels beside it. Every format holds the same events."""
        folder = self.cache / f"seed-{self.seed}"
        formats = {each: folder / f"{name}-{each}.raw" for each in ("evt2", "evt21", "evt3")}
        # Labels are written last, so they mark a file as whole.
        if not labels_path(formats[format]).exists():
            folder.mkdir(parents=True, exist_ok=True)
            chunks, labels = SCENES[name](self.seed)
            write_evt3(formats["evt3"], chunks)
            for each in ("evt2", "evt21"):
                with RawWriter(formats[each], each) as writer:
                    for events in chunks:
                        writer.write(events)
            for path in formats.values():
                write_labels(labels_path(path), labels)
        return formats[format]

    def events(self, name: str) -> Events:
        return np.concatenate([events.view("V16") for events in read_raw(self.path(name))]).view(EVENT_DTYPE)
