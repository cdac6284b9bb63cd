"""What stage 5 learns from: stage 4's int8 features, step after step, with the truth for each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor

from gestured.events import SENSOR_SIDE, Events
from gestured.recognition.bundle import Bundle
from gestured.recognition.crop import Aim, with_flow
from gestured.recognition.recognizer import Recognizer
from gestured.recognition.stages import Model
from gestured.recognition.tracker import Tracker
from gestured.sources.raw import read_raw
from gestured_train.learning.aims import jittered_aims, labels_in_crops, mirror_truth, room
from gestured_train.learning.data import Steps
from gestured_train.simulation.geometry import Array, Rng
from gestured_train.simulation.recordings import read_truth


@dataclass(frozen=True)
class Traces:
    """One row for each step. `seen` is false where stage 4 did not run. Labels are as the crop shows them."""

    features: Array
    seen: Array
    truth: Array

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def histories(self, rows: Array, length: int) -> tuple[Tensor, Tensor]:
        """The features and `seen` of each row and those before it in its episode, newest first."""
        ages = np.arange(length)
        earlier = np.maximum(rows[:, None] - ages, 0)
        seen = self.seen[earlier] & (ages <= self.truth["step"][rows, None])
        return torch.from_numpy(self.features[earlier]), torch.from_numpy(seen)


def trace_patches(rng: Rng, steps: Steps, bundle: Bundle) -> Traces:
    """Features as the tracker gets them. The locator is imitated: it finds a hand that was lost."""
    model, truth = passing_features_through(bundle), steps.truth
    found = jittered_aims(rng, truth, steps.reaches, found_share=1).tolist()
    limits = (room(steps.reaches) * truth["box"][:, 2]).tolist()
    features, mirrored = np.zeros((len(truth), model.embedding_size), np.uint8), np.zeros(len(truth), bool)
    seen = rng.random(len(truth)) < np.where(truth["in_view"], np.where(truth["moving"], 1, 0.8), 0.3)
    tracker = Tracker(bundle.manifest.history)
    for row, (x, y, _) in enumerate(truth["box"].tolist()):
        aim = tracker.aim
        if aim is None or not truth["step"][row] or max(abs(aim.x - x), abs(aim.y - y)) > limits[row]:
            aim = tracker.aim = Aim(*found[row])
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
    for events in _events(path, flipped):
        for step in recognizer.steps(events):
            row = step.t_us // bundle.manifest.step_us - 1
            features[row] = recognizer.stages.history[0]
            seen[row], mirrored[row] = step.reading.aim is not None, step.reading.hand == "left"
    return Traces(features, seen, labels_in_crops(truth, mirrored))


def passing_features_through(bundle: Bundle) -> Model:
    """The bundle with a stage 5 that remembers stage 4's features unchanged, and decides nothing."""
    width, outputs = len(bundle.layers["aim.weight"]), len(bundle.manifest.classes)
    layers = {
        "embed.weight": np.eye(width, dtype=np.float32),
        "embed.bias": np.zeros(width, np.float32),
        "hidden.weight": np.zeros((width * bundle.manifest.history, 1), np.float32),
        "hidden.bias": np.zeros(1, np.float32),
        "classes.weight": np.zeros((1, outputs), np.float32),
        "classes.bias": np.zeros(outputs, np.float32),
    }
    return Model(replace(bundle, layers=bundle.layers | layers), "cpu")


def _events(path: Path, flipped: bool) -> Iterator[Events]:
    for events in read_raw(path):
        if flipped:
            events["x"] = SENSOR_SIDE - 1 - events["x"]
        yield events
