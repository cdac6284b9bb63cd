"""What stage 5 learns from: stage 4's int8 features, step after step, with the truth for each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Self

import numpy as np

from gestured.decisions.recognizer import Recognizer, Step
from gestured.events import SENSOR_SIDE, Events
from gestured.recognition.models.bundle import Bundle
from gestured.recognition.models.model import Model
from gestured.recognition.models.stages import TrackedStages
from gestured.recognition.tracking.crop import Aim, with_flow
from gestured.recognition.tracking.tracker import LOCATE_EVERY, Tracker
from gestured.sources.raw import read_raw
from gestured_train.learning.aims import jittered_aims, mirror_truth, room, truth_in_crops
from gestured_train.learning.data import Steps
from gestured_train.run import Run, shard_names
from gestured_train.simulation.geometry import Array, Rng
from gestured_train.simulation.recordings import read_truth

RUN_STEPS = 50

STEP_DTYPE = np.dtype([("t_us", "i8"), ("presence", "f4"), ("left", "?"), ("aim", "f4", len(Aim._fields))])
"""All that is known of a step without the simulator's truth."""

_NOWHERE = Aim(-SENSOR_SIDE, -SENSOR_SIDE, 1.0)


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
        return self._runs_from(rng.integers(len(self._read), size=count))

    def runs_to(self, rows: Array) -> Array:
        """Runs that each have one of these rows near their end."""
        return self._runs_from(self._read.searchsorted(rows) - (RUN_STEPS - 5))

    def _runs_from(self, starts: Array) -> Array:
        rows: Array = self._read.take(starts[:, None] + np.arange(RUN_STEPS), mode="wrap")
        return rows

    def save(self, path: Path) -> None:
        np.savez(path, features=self.features, seen=self.seen, truth=self.truth)


def traces_of(run: Run, bundle: Bundle, purpose: str, makers: Sequence[str]) -> Traces:
    """Of the set `data.<purpose>`, traced once. `makers` name the checkpoints that decide the features."""
    folders, manifest = run.simulate(purpose), bundle.manifest
    path = run.path(f"{purpose}-traces", makers, manifest.memory_steps, manifest.hands, shard_names(folders))
    path, unfinished = path.with_suffix(".npz"), path.with_suffix(".partial.npz")
    if not path.exists():
        parts = run.map(
            f"{purpose}: features", partial(_trace_shard, run, bundle, purpose), range(len(folders))
        )
        Traces.join(parts).save(unfinished)
        unfinished.replace(path)
    with np.load(path) as arrays:
        return Traces(**arrays)


def _trace_shard(run: Run, bundle: Bundle, purpose: str, number: int) -> Traces:
    """A stream is traced twice, once in a mirror."""
    folder, recipe = run.shard_folders(purpose)[number], run.recipe
    if purpose != "streams":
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
    features, aims = np.zeros((len(truth), model.embedding_size), np.uint8), np.zeros_like(found)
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
        (features[row], correction), aims[row] = model.describe(image), aim
        tracker.correct(correction)
    return Traces(features, seen, truth_in_crops(truth, truth, aims))


def trace_recording(path: Path, bundle: Bundle, flipped: bool) -> Traces:
    """Features as the real recognizer gets them. A crop of anything but the labelled hand has no gesture."""
    truth = mirror_truth(read_truth(path)) if flipped else read_truth(path)
    parts = []
    for traces in follow(Recognizer(passing_features_through(bundle)), read_raw(path), flipped):
        steps = truth[traces.truth["t_us"] // bundle.manifest.step_us - 1]
        parts.append(replace(traces, truth=truth_in_crops(steps, steps, traces.truth["aim"])))
    return Traces.join(parts)


def follow(recognizer: Recognizer, chunks: Iterable[Events], flipped: bool) -> list[Traces]:
    """For each hand that the recognizer can follow, its steps, with truth of `STEP_DTYPE`.

    The recognizer must pass stage 4's features through. `flipped` shows it the events in a mirror.
    """
    features, seen, rows = [], [], []
    for step in _steps(recognizer, chunks, flipped):
        assert isinstance(recognizer.stages, TrackedStages)
        for follower in recognizer.stages.followers:
            reading = follower.reading
            features.append(follower.vector.astype(np.uint8))
            seen.append(reading.aim is not None)
            rows.append((step.t_us, reading.presence, reading.hand == "left", reading.aim or _NOWHERE))
    table = np.array(features, np.uint8).reshape(-1, recognizer.model.embedding_size)
    columns, hands = (
        (table, np.array(seen, bool), np.array(rows, STEP_DTYPE)),
        recognizer.model.manifest.hands,
    )
    return [Traces(*(column[hand::hands] for column in columns)) for hand in range(hands)]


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


def _steps(recognizer: Recognizer, chunks: Iterable[Events], flipped: bool) -> Iterator[Step]:
    for events in chunks:
        if flipped:
            events["x"] = SENSOR_SIDE - 1 - events["x"]
        yield from recognizer.steps(events)
    yield from recognizer.last_steps()
