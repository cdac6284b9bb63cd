"""Stage 5, and how it learns from the features of finished earlier stages."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from gestured.recognition.bundle import Bundle
from gestured_train.learning.data import Sampler, Steps
from gestured_train.learning.fit import fit
from gestured_train.learning.history import Traces, trace_patches, trace_recording
from gestured_train.learning.losses import gesture_losses
from gestured_train.recipe import Head, Schedule
from gestured_train.run import Run, shard_names
from gestured_train.simulation.geometry import Rng
from gestured_train.simulation.gestures import CLASSES


class HistoryHead(nn.Module):
    """Stage 5: class logits, from the last steps' features."""

    def __init__(self, features: int, head: Head, classes: int) -> None:
        super().__init__()
        self.embed = nn.Linear(features, head.embedding)
        self.hidden = nn.Linear(head.embedding * head.history, head.hidden)
        self.classes = nn.Linear(head.hidden, classes)
        self.dropout = nn.Dropout(0.1)

    def forward(self, features: Tensor, seen: Tensor) -> Tensor:
        """`features` are `(batch, history, n)`, newest first; `seen` is false where stage 4 did not run."""
        history = self.embed(features) * seen[..., None]
        logits: Tensor = self.classes(self.dropout(self.hidden(history.flatten(1)).relu()))
        return logits


def train_head(
    run: Run, bundle: Bundle, width: int, scale: float, locator: Path, features: Path
) -> HistoryHead:
    """Stage 5: taught on the patches, then calibrated on streams that no earlier stage has seen.

    Steps are drawn as often as they occur, so that a score is a probability in ordinary wear.
    """
    recipe, settings = run.recipe, run.recipe.head

    def patch_traces() -> list[Traces]:
        rng = np.random.default_rng(recipe.seed)
        shards = tqdm(run.simulate("patches"), "patch features")
        return [trace_patches(rng, Steps.read([shard], recipe.surface), bundle) for shard in shards]

    def stream_traces() -> list[Traces]:
        paths = tqdm(run.recordings("streams"), "stream features")
        return [trace_recording(path, bundle, flipped) for path in paths for flipped in (False, True)]

    patches = _cached(run.path("patch-features", features.name), patch_traces)
    streams_file = run.path(
        "stream-features", features.name, locator.name, shard_names(run.shard_folders("streams"))
    )
    streams = _cached(streams_file, stream_traces)

    torch.manual_seed(recipe.seed)
    head = HistoryHead(width, settings, len(CLASSES))

    def learn(name: str, traces: Traces, schedule: Schedule) -> None:
        sample = Sampler(traces.seen)

        def losses(rng: Rng, count: int, progress: float) -> dict[str, Tensor]:
            rows = sample(rng, count)
            history, seen = traces.histories(rows, settings.history)
            return gesture_losses(head(history * scale, seen), traces.truth[rows], settings.gesture_weight)

        fit(
            head,
            losses,
            schedule,
            run.path(name, streams_file.name, settings).with_suffix(".pt"),
            recipe.seed,
        )

    learn("head", patches, settings.taught)
    learn("calibration", streams, settings.calibrated)
    return head


def _cached(path: Path, compute: Callable[[], list[Traces]]) -> Traces:
    path, partial = path.with_suffix(".npz"), path.with_suffix(".partial.npz")
    if not path.exists():
        np.savez(partial, **vars(Traces.join(compute())))
        partial.replace(path)
    with np.load(path) as arrays:
        return Traces(**arrays)
