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
from gestured.recognition.providers import Graph
from gestured.recognition.recognizer import Recognizer
from gestured.recognition.stages import Model
from gestured.sources.raw import read_raw
from gestured_train.learning.data import Steps, mirror_truth
from gestured_train.simulation.geometry import Array, Rng
from gestured_train.simulation.recordings import read_truth


@dataclass(frozen=True)
class Traces:
    """One row for each step. `seen` is false where the locator found no hand and stage 4 did not run."""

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


def trace_patches(rng: Rng, steps: Steps, graph: Graph, size: int) -> Traces:
    """Features at the true boxes. The locator is imitated: it loses hands that are still or gone."""
    truth = steps.truth
    images, _ = steps.crops(rng, np.arange(len(truth)), size)
    found = np.where(truth["in_view"], np.where(truth["moving"], 0.99, 0.6), 0.25)
    features = np.stack([graph(image).ravel() for image in images])
    return Traces(features, rng.random(len(truth)) < found, truth)


def trace_recording(path: Path, bundle: Bundle, width: int, mirrored: bool) -> Traces:
    """Features as the real recognizer gets them, through the bundle's own locator."""
    recognizer = Recognizer(_passing_features_through(bundle, width))
    truth = read_truth(path)
    traces = Traces(np.zeros((len(truth), width), np.uint8), np.zeros(len(truth), bool), truth)
    for events in _events(path, mirrored):
        for step in recognizer.steps(events):
            row = step.t_us // bundle.manifest.step_us - 1
            traces.features[row], traces.seen[row] = (
                recognizer.stages.history[0],
                step.reading.box is not None,
            )
    return replace(traces, truth=mirror_truth(truth)) if mirrored else traces


def _passing_features_through(bundle: Bundle, width: int) -> Model:
    """The bundle with a stage 5 that remembers stage 4's features unchanged, and decides nothing."""
    outputs = len(bundle.manifest.classes) + 1
    layers = {
        "embed.weight": np.eye(width, dtype=np.float32),
        "embed.bias": np.zeros(width, np.float32),
        "hidden.weight": np.zeros((width, 1), np.float32),
        "hidden.bias": np.zeros(1, np.float32),
        "classes.weight": np.zeros((1, outputs), np.float32),
        "classes.bias": np.zeros(outputs, np.float32),
    }
    manifest = bundle.manifest.model_copy(update={"history": 1})
    return Model(replace(bundle, manifest=manifest, layers=bundle.layers | layers), "cpu")


def _events(path: Path, mirrored: bool) -> Iterator[Events]:
    for events in read_raw(path):
        if mirrored:
            events["x"] = SENSOR_SIDE - 1 - events["x"]
        yield events
