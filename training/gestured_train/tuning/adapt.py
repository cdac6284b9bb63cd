"""Moves stage 5 toward some lessons, and holds it near the weights that it came with."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch
from pydantic import ValidationError
from torch import Tensor

from gestured.errors import ModelError
from gestured.recognition.models.bundle import Bundle
from gestured_train.learning.fit import fit
from gestured_train.learning.head import RecurrentHead
from gestured_train.learning.losses import surprise
from gestured_train.learning.traces import Traces
from gestured_train.recipe import Head, Schedule
from gestured_train.simulation.geometry import Array, Rng
from gestured_train.tuning.lessons import Lesson, align, share_labels

ROUNDS = 3
"""How many times the strokes are placed afresh, each time by a better stage 5."""

LEARNING_RATE, BATCH = 1e-3, 16
STROKE_WEIGHT = 3.0
"""A stroke is learnt from one step, which must pass a threshold above a half."""


class Adapter:
    """A bundle's stage 5, trainable again."""

    def __init__(self, bundle: Bundle) -> None:
        self._bundle, manifest = bundle, bundle.manifest
        if manifest.design != "tracked":
            raise ModelError(
                f"the model {manifest.name!r} is of the {manifest.design} design, which has no recurrent "
                "stage 5 to tune: fine-tune one of the tracked design, such as the shipped model"
            )
        classes = manifest.classes
        self._in_mirror = manifest.in_mirror
        try:
            settings = Head.model_validate(manifest.recipe["head"])
            scale = _output_scale(bundle.feature_graph)
            self._head = RecurrentHead(len(bundle.layers["embed.weight"]), scale, settings, len(classes))
            self._head.load_layers(bundle.layers)
        except (LookupError, ValidationError, RuntimeError) as error:
            raise ModelError(
                f"stage 5 of the model {manifest.name!r} is not as its manifest's recipe describes it: "
                "fine-tune a bundle that this release of gestured-train made"
            ) from error
        self._start = [weight.detach().clone() for weight in self._head.parameters()]

    def learn(self, clips: Sequence[Sequence[Lesson]], updates: int, anchor: float, seed: int) -> int:
        """Returns how many labels taught nothing, because no hand was found during them.

        The anchor is weighed against all the steps together, so more recordings may move the weights more.
        """
        traces = Traces.join([lesson.traces for hands in clips for lesson in hands])
        schedule = Schedule(
            updates=-(-updates // ROUNDS), learning_rate=LEARNING_RATE, batch=BATCH, weight_decay=0
        )
        with TemporaryDirectory() as folder:
            for number in range(ROUNDS):
                aligned = [each for hands in clips for each in self._aligned(hands)]
                allowed = np.concatenate([targets for targets, _ in aligned])
                checkpoint = Path(folder) / f"tuning-{number}.pt"
                self._fit(traces, allowed, anchor, schedule, checkpoint, seed * ROUNDS + number)
        return sum(unseen for _, unseen in aligned)

    def bundle(self) -> Bundle:
        return replace(self._bundle, layers=self._bundle.layers | self._head.as_layers())

    def _aligned(self, hands: Sequence[Lesson]) -> list[tuple[Array, int]]:
        manifest, scores = self._bundle.manifest, [self._scores(each.traces) for each in hands]
        shared = share_labels(hands, scores, manifest.classes)
        return [align(lesson, each, manifest) for lesson, each in zip(shared, scores, strict=True)]

    def _fit(
        self, traces: Traces, allowed: Array, anchor: float, schedule: Schedule, checkpoint: Path, seed: int
    ) -> None:
        # A score is scaled by presence, so a step matters as far as a hand is there.
        weights = (
            traces.seen * traces.truth["presence"] * np.where(allowed.sum(axis=1) == 1, STROKE_WEIGHT, 1)
        )
        pull, weights = anchor / float(weights.sum()), weights / weights[traces.seen].mean()

        def losses(rng: Rng, count: int, progress: float) -> dict[str, Tensor]:
            rows = traces.runs(rng, count)
            pairs = zip(self._head.parameters(), self._start, strict=True)
            drift = torch.stack([(weight - start).square().sum() for weight, start in pairs]).sum()
            logits, rows = self._logits(traces, rows).flatten(0, 1), rows.ravel()
            errors = surprise(logits, torch.from_numpy(allowed[rows])) * torch.from_numpy(weights[rows])
            return {"gesture": errors.mean(), "anchor": pull * drift}

        fit(self._head, losses, schedule, checkpoint, seed)

    def _logits(self, traces: Traces, rows: Array) -> Tensor:
        """Of the classes as the wearer names them, though a left hand's crop is mirrored."""
        logits = self._head(torch.from_numpy(traces.features[rows]))
        left = torch.from_numpy(traces.truth["left"][rows])
        return torch.where(left[..., None], logits[..., self._in_mirror], logits)

    @torch.no_grad()
    def _scores(self, traces: Traces) -> Array:
        self._head.eval()
        scores = np.zeros((len(traces.seen), len(self._in_mirror)), np.float32)
        if len(rows := np.flatnonzero(traces.seen)):
            chances = self._logits(traces, rows[None])[0].softmax(dim=1).numpy()
            scores[rows] = chances * traces.truth["presence"][rows, None]
        return scores


def _output_scale(graph: bytes) -> float:
    """The real value of one step of a graph's uint8 features."""
    parsed = onnx.load_from_string(graph).graph
    constants = {each.name: each for each in parsed.initializer}
    return float(onnx.numpy_helper.to_array(constants[parsed.node[-1].input[1]]))
