"""What stage 5 learns from: stage 4's int8 features, step after step, with the truth for each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from gestured.events import SENSOR_SIDE, Events
from gestured.recognition.bundle import Bundle
from gestured.recognition.crop import Aim, with_flow
from gestured.recognition.recognizer import Recognizer
from gestured.recognition.stages import Model
from gestured.recognition.tracker import LOCATE_EVERY, Tracker
from gestured.sources.raw import read_raw
from gestured_train.learning.aims import jittered_aims, labels_in_crops, mirror_truth, room
from gestured_train.learning.data import Steps
from gestured_train.run import Run
from gestured_train.simulation.geometry import Array, Rng
from gestured_train.simulation.recordings import read_truth

RUN_STEPS = 50


@dataclass(frozen=True)
class Traces:
    """One row for each step. `seen` is false where stage 4 did not run. Labels are as the crop shows them."""

    features: Array
    seen: Array
    truth: Array

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        columns = zip(*((part.features, part.seen, part.truth) for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    @cached_property
    def _read(self) -> Array:
        return np.flatnonzero(self.seen)

    def runs(self, rng: Rng, count: int) -> Array:
        """`(count, time)` rows, as stage 5 meets them in turn. Some run on into another episode."""
        starts = rng.integers(len(self._read), size=(count, 1))
        rows: Array = self._read.take(starts + np.arange(RUN_STEPS), mode="wrap")
        return rows

    def save(self, path: Path) -> None:
        np.savez(path, features=self.features, seen=self.seen, truth=self.truth)


def trace_shard(run: Run, bundle: Bundle, purpose: str, number: int) -> Traces:
    """Of the set `patches` or `streams`. A stream is traced twice, once in a mirror."""
    folder, recipe = run.shard_folders(purpose)[number], run.recipe
    if purpose == "patches":
        rng = np.random.default_rng([recipe.seed, number])
        return trace_patches(rng, Steps.read([folder], recipe.surface), bundle)
    paths = sorted(folder.glob("*.raw"))
    return Traces.join(
        [trace_recording(path, bundle, flipped) for path in paths for flipped in (False, True)]
    )


def trace_patches(rng: Rng, steps: Steps, bundle: Bundle) -> Traces:
    """Features as the tracker gets them. The locator is imitated: its aims are near the truth."""
    model, truth = passing_features_through(bundle), steps.truth
    found = jittered_aims(rng, truth, steps.reaches, found_share=1).tolist()
    limits = (room(steps.reaches) * truth["box"][:, 2]).tolist()
    features, mirrored = np.zeros((len(truth), model.embedding_size), np.uint8), np.zeros(len(truth), bool)
    seen = rng.random(len(truth)) < np.where(truth["in_view"], np.where(truth["moving"], 1, 0.8), 0.3)
    tracker = Tracker(bundle.manifest.memory_steps)
    for row, (x, y, _) in enumerate(truth["box"].tolist()):
        aim = tracker.aim
        if aim is None or not truth["step"][row] or max(abs(aim.x - x), abs(aim.y - y)) > limits[row]:
            aim = tracker.aim = Aim(*found[row])
        if row % LOCATE_EVERY == 0:
            tracker.offer(Aim(*found[row]), 1.0)
        aim = tracker.aim or aim
        image = with_flow(steps.crop(row, aim, bundle.manifest.crop_size)[None])[0]
        (features[row], correction), mirrored[row] = model.describe(image), aim.left
        tracker.correct(correction)
    return Traces(features, seen, labels_in_crops(truth, mirrored))


def trace_recording(path: Path, bundle: Bundle, flipped: bool) -> Traces:
    """Features as the real recognizer gets them, through the bundle's own locator."""
    recognizer = Recognizer(passing_features_through(bundle))
    truth = mirror_truth(read_truth(path)) if flipped else read_truth(path)
    features = np.zeros((len(truth), recognizer.model.embedding_size), np.uint8)
    seen, mirrored = np.zeros((2, len(truth)), bool)
    for events in maybe_flipped(read_raw(path), flipped):
        for step in recognizer.steps(events):
            row = step.t_us // bundle.manifest.step_us - 1
            features[row] = recognizer.stages.vector
            seen[row], mirrored[row] = step.reading.aim is not None, step.reading.hand == "left"
    return Traces(features, seen, labels_in_crops(truth, mirrored))


def passing_features_through(bundle: Bundle) -> Model:
    """The bundle with a stage 5 that reads stage 4's features unchanged, and decides nothing."""
    width, outputs = len(bundle.layers["aim.weight"]), len(bundle.manifest.classes)
    layers = {
        "embed.weight": np.eye(width, dtype=np.float32),
        "embed.bias": np.zeros(width, np.float32),
        "input.weight": np.zeros((width, 3), np.float32),
        "input.bias": np.zeros(3, np.float32),
        "recurrent.weight": np.zeros((1, 3), np.float32),
        "recurrent.bias": np.zeros(3, np.float32),
        "classes.weight": np.zeros((1, outputs), np.float32),
        "classes.bias": np.zeros(outputs, np.float32),
    }
    return Model(replace(bundle, layers=bundle.layers | layers), "cpu")


def maybe_flipped(chunks: Iterable[Events], flipped: bool) -> Iterator[Events]:
    """The chunks, changed in place to run from right to left if `flipped`."""
    for events in chunks:
        if flipped:
            events["x"] = SENSOR_SIDE - 1 - events["x"]
        yield events
