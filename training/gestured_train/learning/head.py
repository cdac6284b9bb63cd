"""Stage 5, and how it learns from the features of finished earlier stages."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gestured.errors import GesturedError
from gestured.recognition.models.bundle import Floats
from gestured_train.learning.data import Mined
from gestured_train.learning.fit import fit
from gestured_train.learning.losses import run_losses
from gestured_train.learning.traces import Traces
from gestured_train.recipe import Head, Schedule
from gestured_train.run import Run, shard_names
from gestured_train.simulation.geometry import Array, Rng
from gestured_train.simulation.gestures import CLASSES

MINED_SHARE = 0.25
"""Of the runs in a batch, those that lead to a first round's false gesture."""

TAUGHT_WEIGHT = 4.0
"""A stroke's weight until calibration, which gives it the recipe's."""

_BUNDLE_NAMES = {
    "memory.weight_ih_l0": "input.weight",
    "memory.bias_ih_l0": "input.bias",
    "memory.weight_hh_l0": "recurrent.weight",
    "memory.bias_hh_l0": "recurrent.bias",
}


class RecurrentHead(nn.Module):
    """Stage 5: from `(batch, time, n)` uint8 features, a step of which is worth `scale`, to class logits."""

    def __init__(self, features: int, scale: float, head: Head, classes: int) -> None:
        super().__init__()
        self.settings, self._scale = head, scale
        self.embed = nn.Linear(features, head.embedding)
        self.memory = nn.GRU(head.embedding, head.hidden, batch_first=True)
        self.classes = nn.Linear(head.hidden, classes)

    def forward(self, features: Tensor) -> Tensor:
        vectors = self.embed(functional.dropout(features * self._scale, 0.1, self.training)).relu()
        logits: Tensor = self.classes(functional.dropout(self.memory(vectors)[0], 0.15, self.training))
        return logits

    def as_layers(self) -> dict[str, Floats]:
        """The weights as a bundle holds them."""
        layers = {
            _BUNDLE_NAMES.get(name, name): weights.numpy().T.copy()
            for name, weights in self.state_dict().items()
        }
        layers["embed.weight"] *= self._scale
        return layers

    def load_layers(self, layers: dict[str, Floats]) -> None:
        layers = layers | {"embed.weight": layers["embed.weight"] / np.float32(self._scale)}
        self.load_state_dict(
            {name: torch.from_numpy(layers[_BUNDLE_NAMES.get(name, name)].T) for name in self.state_dict()}
        )


def teach_head(
    run: Run, patches: Traces, scale: float, makers: Sequence[str], mined: Mined | None = None
) -> RecurrentHead:
    """`makers` name the checkpoints that gave the features. Some runs end at a step that was mined."""
    settings = run.recipe.head
    assert settings
    torch.manual_seed(run.recipe.seed)
    head = RecurrentHead(patches.features.shape[1], scale, settings, len(CLASSES))
    misread = np.flatnonzero(mined.misread & patches.seen) if mined else np.zeros(0, int)

    def draw(rng: Rng, count: int) -> Array:
        hard = round(count * MINED_SHARE) if len(misread) else 0
        return np.concatenate([patches.runs(rng, count - hard), patches.runs_to(rng.choice(misread, hard))])

    schedule = (mined and settings.mined) or settings.taught
    _learn(
        run,
        head,
        patches,
        draw,
        schedule,
        TAUGHT_WEIGHT,
        run.path("head", makers, settings.first_round, schedule),
    )
    return head


def calibrate_head(run: Run, head: RecurrentHead, streams: Traces, makers: Sequence[str]) -> None:
    """Steps are drawn as often as they occur, so that a score is a probability in ordinary wear."""
    settings = run.recipe.head
    assert settings
    if not streams.seen.any():
        raise GesturedError("the locator finds no hand in data.streams: give it more data.frames or updates")
    path = run.path("calibration", makers, settings, shard_names(run.shard_folders("streams")))
    _learn(run, head, streams, streams.runs, settings.calibrated, settings.gesture_weight, path)


def _learn(
    run: Run,
    head: RecurrentHead,
    traces: Traces,
    draw: Callable[[Rng, int], Array],
    schedule: Schedule,
    weight: float,
    path: Path,
) -> None:
    def losses(rng: Rng, count: int, progress: float) -> dict[str, Tensor]:
        rows = draw(rng, count)
        logits = head(torch.from_numpy(traces.features[rows]))
        return run_losses(logits, traces.truth[rows], run.recipe.surface.step_us, weight, head.settings.haste)

    fit(head, losses, schedule, path.with_suffix(".pt"), run.recipe.seed)
