"""Stage 5, and how it learns from the features of finished earlier stages."""

from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from gestured.recognition.bundle import Bundle, Floats
from gestured_train.learning.fit import fit
from gestured_train.learning.losses import gesture_losses
from gestured_train.learning.traces import Traces, trace_shard
from gestured_train.recipe import Head, Schedule
from gestured_train.run import Run, shard_names
from gestured_train.simulation.geometry import Rng
from gestured_train.simulation.gestures import CLASSES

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
        self._scale = scale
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


def train_head(run: Run, bundle: Bundle, scale: float, locator: Path, features: Path) -> RecurrentHead:
    """Stage 5: taught on the patches, then calibrated on streams that no earlier stage has seen.

    Steps are drawn as often as they occur, so that a score is a probability in ordinary wear.
    """
    recipe, settings = run.recipe, run.recipe.head
    patches_file = run.path("patch-features", features.name, settings.memory_steps)
    streams_file = run.path(
        "stream-features", patches_file.name, locator.name, shard_names(run.shard_folders("streams"))
    )
    patches = _traces(run, bundle, "patches", patches_file)
    streams = _traces(run, bundle, "streams", streams_file)
    torch.manual_seed(recipe.seed)
    head = RecurrentHead(patches.features.shape[1], scale, settings, len(CLASSES))

    def learn(name: str, traces: Traces, schedule: Schedule) -> None:
        def losses(rng: Rng, count: int, progress: float) -> dict[str, Tensor]:
            rows = traces.runs(rng, count)
            logits = head(torch.from_numpy(traces.features[rows])).flatten(0, 1)
            return gesture_losses(logits, traces.truth[rows.ravel()], settings.gesture_weight)

        checkpoint = run.path(name, streams_file.name, settings).with_suffix(".pt")
        fit(head, losses, schedule, checkpoint, recipe.seed)

    learn("head", patches, settings.taught)
    learn("calibration", streams, settings.calibrated)
    return head


def _traces(run: Run, bundle: Bundle, purpose: str, path: Path) -> Traces:
    path, unfinished = path.with_suffix(".npz"), path.with_suffix(".partial.npz")
    if not path.exists():
        shards = range(len(run.simulate(purpose)))
        parts = run.map(f"{purpose}: features", partial(trace_shard, run, bundle, purpose), shards)
        Traces.join(parts).save(unfinished)
        unfinished.replace(path)
    with np.load(path) as arrays:
        return Traces(**arrays)
