"""Teaches stages 4 and 5 a user's labels, while they keep the starting model's answers on simulated hands."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import torch
from scipy.special import logit
from torch import Tensor, nn
from torch.nn import functional

from gestured.errors import ModelError
from gestured.recognition.models.bundle import FEATURE_GRAPH, HEAD_GRAPH, Bundle
from gestured_train.designs.tracked.clips import cut_clips, read_episodes
from gestured_train.designs.tracked.crops import Cropper
from gestured_train.designs.tracked.head import Outputs
from gestured_train.designs.tracked.network import TrackedNetwork
from gestured_train.designs.tracked.rollout import roll_out
from gestured_train.learning.export import export
from gestured_train.learning.fit import fit
from gestured_train.learning.network import Batch, Losses
from gestured_train.learning.tensors import huber, masked_mean
from gestured_train.recipe import Schedule, recipe_of
from gestured_train.run import Run
from gestured_train.simulation.geometry import Rng
from gestured_train.tuning.levels import with_levels
from gestured_train.tuning.runs import RUN_STEPS, RunCutter
from gestured_train.tuning.traces import Traces
from gestured_train.tuning.variation import varied
from gestured_train.tuning.weights import check_format, load_weights
from gestured_train.tuning.windows import window_loss

LEARNING_RATE = 6e-4

KEPT_SHARE = 0.5
"""Of each weight's change. A model halfway does better on new wearers than the one at either end."""

FIRING_CHANCE = 0.35
"""The true chance of a gesture that is to score the threshold. F1 is highest at about half of F1."""

OWN_RUNS, SIMULATED_RUNS = 6, 2
"""In each batch."""

ANCHOR_UNIT = 600
"""The anchor at which a simulated step weighs as much as one of the user's."""

_BATCHES_AT_ONCE = 16
_SHARDS, _MOST_PER_SHARD, _EPISODE_SECONDS = 2, 32, 4.0


class Tuner(nn.Module):
    """A bundle's stages 4 and 5, trainable again, with int8 rounding on throughout."""

    def __init__(self, bundle: Bundle, anchor: float, seed: int) -> None:
        super().__init__()
        check_format(bundle)
        manifest = bundle.manifest
        if manifest.design != "tracked":
            raise ModelError(
                f"the model {manifest.name!r} is of the {manifest.design} design, which follows no hand: "
                "fine-tune one of the tracked design, such as the shipped model"
            )
        self._bundle, self._recipe, self._anchor, self._seed = bundle, recipe_of(manifest), anchor, seed
        if manifest.classes != self._recipe.classes:
            raise ModelError(
                f"the model {manifest.name!r} has the classes {', '.join(manifest.classes)}, which are "
                "not this simulator's: fine-tune it with the gestured-train that trained it"
            )
        lift = float(logit(manifest.threshold) - logit(FIRING_CHANCE))
        self._lift = torch.tensor([lift * (name in manifest.published) for name in manifest.classes])
        torch.manual_seed(seed)
        # In a tuple, the starting network is none of this module's parameters.
        self._networks = start, tuned = TrackedNetwork(self._recipe), TrackedNetwork(self._recipe)
        for network in (start, tuned):
            load_weights(network.eval(), bundle, "features", manifest.classes, quantised=True)
        self.stages = nn.ModuleList([tuned.backbone, tuned.head])

    def learn(self, traces: Traces, updates: int, folder: Path, workers: int) -> Bundle:
        """`folder` takes the simulated shards and the checkpoint."""
        recipe, cut_runs = self._recipe, RunCutter(traces)
        step_us = recipe.surface.step_us
        amount = {
            "shards": _SHARDS,
            "per_shard": min(updates // 8 + 1, _MOST_PER_SHARD),
            "seconds": max(_EPISODE_SECONDS, (RUN_STEPS + 2) * step_us / 1e6),
        }
        data = recipe.data.model_copy(update={"patches": recipe.data.patches.model_copy(update=amount)})
        folders = Run(recipe.model_copy(update={"data": data}), folder, workers).simulate("patches")
        shards = [read_episodes(each, "cpu") for each in folders]

        def batches(rng: Rng, count: int, progress: float) -> Iterator[Batch]:
            clips = cut_clips(shards, SIMULATED_RUNS * _BATCHES_AT_ONCE, RUN_STEPS, step_us)
            cropper = Cropper(clips, recipe.crop_size, recipe.crop_palms)
            simulated = roll_out(clips, cropper, self._networks[0].follow, guidance=0)
            for images, motion in zip(
                *(simulated[name].chunk(_BATCHES_AT_ONCE, dim=1) for name in ("images", "motion")),
                strict=True,
            ):
                own = cut_runs(rng, count)
                yield own | {
                    "images": torch.cat([varied(own["images"]), images], dim=1),
                    "motion": torch.cat([own["motion"], motion], dim=1),
                }

        schedule = Schedule(updates=updates, learning_rate=LEARNING_RATE, batch=OWN_RUNS, weight_decay=0)
        start, tuned = self._networks
        with with_levels(tuned):
            fit(self, batches, schedule, folder / f"tuning-{self._seed}.pt", self._seed)
        learnt = tuned.state_dict()
        tuned.load_state_dict(
            {key: old.lerp(learnt[key], KEPT_SHARE) for key, old in start.state_dict().items()}
        )
        graphs = dict(zip((FEATURE_GRAPH, HEAD_GRAPH), export(tuned), strict=True))
        return replace(self._bundle, graphs=self._bundle.graphs | graphs)

    def forward(self, batch: Batch, progress: float) -> Losses:
        """The user's runs come first in a batch. They have no true poses, so tracking must stay as it was."""
        with torch.no_grad():
            before = _outputs(self._networks[0], batch)
        now = _outputs(self._networks[1], batch)
        logits, presence, sure = (
            each[:, :OWN_RUNS].transpose(0, 1).flatten(0, 1)
            for each in (
                self._networks[1].head.cautious(now.classes) - self._lift,
                now.hand[..., 0],
                batch["sure"],
            )
        )
        new, old = (each.classes[:, OWN_RUNS:].log_softmax(dim=-1) for each in (now, before))
        classes = functional.kl_div(new, old, reduction="none", log_target=True)
        filled = functional.pad(batch["filled"], (0, SIMULATED_RUNS), value=True)
        return {
            "labels": window_loss(logits, presence, batch["windows"], sure),
            "simulated": self._anchor / ANCHOR_UNIT * classes.sum(dim=-1).mean(),
            "tracking": masked_mean(_tracking_drift(now, before), filled),
        }


def _outputs(network: TrackedNetwork, batch: Batch) -> Outputs:
    """With no dropout, and with the ranges of the activations held as they are."""
    maps = network.eval().backbone(batch["images"])
    return network.head.read(maps[-1].flatten(2), batch["motion"])[0]


def _tracking_drift(now: Outputs, before: Outputs) -> Tensor:
    hand = functional.binary_cross_entropy_with_logits(now.hand, before.hand.sigmoid(), reduction="none")
    pose = [
        huber(getattr(now, name) - getattr(before, name), 0.05).sum(dim=-1)
        for name in ("shift", "speed_up", "log_scale", "top_edge")
    ]
    return 0.3 * hand.sum(dim=-1) + torch.stack(pose).sum(dim=0)
