"""Trains a recipe's three networks in turn, and assembles the bundle."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from gestured.recognition.bundle import Bundle, Manifest
from gestured.recognition.providers import Graph
from gestured.recognition.surface import COARSE_SIDE
from gestured_train.learning.data import CoarseBatches, CropBatches, Sampler, Steps
from gestured_train.learning.export import float_layer, int8_graph, quantised_layers
from gestured_train.learning.fit import fit
from gestured_train.learning.history import Traces, trace_patches, trace_recording
from gestured_train.learning.losses import gesture_losses
from gestured_train.learning.network import Backbone, Features, HistoryHead, Locator
from gestured_train.recipe import Convolutions, Schedule
from gestured_train.run import Run
from gestured_train.simulation.geometry import Array, Rng
from gestured_train.simulation.gestures import CLASSES, GESTURES
from gestured_train.simulation.shards import Shard


def train(run: Run) -> Bundle:
    """Simulate and train whatever the run's folder does not hold yet."""
    recipe, channels = run.recipe, run.recipe.surface.input_channels
    (locator, locator_file), (features, features_file) = train_locator(run), train_features(run)
    manifest = Manifest(
        name=recipe.name,
        window_us=recipe.surface.window_us,
        step_us=recipe.surface.step_us,
        decay=recipe.surface.decay,
        channels=2 * recipe.surface.depth,
        crop_size=recipe.crop_size,
        history=recipe.head.history,
        classes=CLASSES,
        published=tuple(GESTURES),
        threshold=recipe.threshold,
        mount=recipe.world.mount.model_dump(),
        recipe=recipe.model_dump(mode="json"),
        seed=recipe.seed,
        sha256={},
    )
    bundle = Bundle(
        manifest,
        int8_graph(locator, COARSE_SIDE, channels),
        int8_graph(features, recipe.crop_size, channels),
        float_layer("box", locator.dense, quantised_layers(locator)[-1].output_scale),
    )
    scale = quantised_layers(features)[-1].output_scale
    head = train_head(run, bundle, features.width, scale, locator_file, features_file)
    layers = float_layer("embed", head.embed, scale)
    layers |= float_layer("hidden", head.hidden) | float_layer("classes", head.classes)
    return replace(bundle, layers=bundle.layers | layers)


def train_locator(run: Run) -> tuple[Locator, Path]:
    recipe, folders = run.recipe, run.simulate("frames")
    torch.manual_seed(recipe.seed)
    network = Locator(2 * recipe.surface.depth, recipe.locator.layers)
    batches = CoarseBatches(_steps(run, folders))
    return network, _fit_backbone(run, "locator", network, recipe.locator, batches, _names(folders))


def train_features(run: Run) -> tuple[Features, Path]:
    recipe, folders = run.recipe, run.simulate("patches")
    torch.manual_seed(recipe.seed)
    network = Features(2 * recipe.surface.depth, recipe.crop_size, recipe.features.layers)
    batches = CropBatches(_steps(run, folders), recipe.crop_size)
    inputs = [*_names(folders), recipe.crop_size]
    return network, _fit_backbone(run, "features", network, recipe.features, batches, inputs)


def train_head(
    run: Run, bundle: Bundle, width: int, scale: float, locator: Path, features: Path
) -> HistoryHead:
    """Stage 5: taught on the patches, then calibrated on streams that no earlier stage has seen.

    Steps are drawn as often as they occur, so that a score is a probability in ordinary wear.
    """
    recipe, settings = run.recipe, run.recipe.head
    graph = Graph(bundle.feature_graph, "cpu")

    def patch_traces() -> list[Traces]:
        rng = np.random.default_rng(recipe.seed)
        shards = tqdm(run.simulate("patches"), "patch features")
        return [trace_patches(rng, _steps(run, [shard]), graph, recipe.crop_size) for shard in shards]

    def stream_traces() -> list[Traces]:
        paths = tqdm(run.recordings("streams"), "stream features")
        return [
            trace_recording(path, bundle, width, mirrored) for path in paths for mirrored in (False, True)
        ]

    patches = _cached(run.path("patch-features", features.name), patch_traces)
    streams_file = run.path(
        "stream-features", features.name, locator.name, _names(run.shard_folders("streams"))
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


def _fit_backbone(
    run: Run,
    name: str,
    network: Backbone,
    settings: Convolutions,
    batches: Callable[[Rng, int, float], tuple[Array, Array]],
    inputs: object,
) -> Path:
    """Train in float, then with fake quantisation. Returns the last checkpoint."""

    def losses(rng: Rng, count: int, progress: float) -> dict[str, Tensor]:
        images, truth = batches(rng, count, progress)
        return network.losses(
            torch.from_numpy(images[..., : 2 * run.recipe.surface.depth].copy()), truth, progress
        )

    in_float = run.path(f"{name}-float", inputs, settings.layers, settings.in_float).with_suffix(".pt")
    fit(network, losses, settings.in_float, in_float, run.recipe.seed)
    network.quantise()
    quantised = run.path(f"{name}-int8", inputs, settings).with_suffix(".pt")
    fit(
        network, lambda rng, count, _: losses(rng, count, 1.0), settings.quantised, quantised, run.recipe.seed
    )
    return quantised


def _steps(run: Run, folders: list[Path]) -> Steps:
    return Steps([Shard(folder) for folder in folders], run.recipe.surface)


def _names(folders: list[Path]) -> list[str]:
    return [f"{folder.parent.name}/{folder.name}" for folder in folders]


def _cached(path: Path, compute: Callable[[], list[Traces]]) -> Traces:
    path, partial = path.with_suffix(".npz"), path.with_suffix(".partial.npz")
    if not path.exists():
        np.savez(partial, **vars(Traces.join(compute())))
        partial.replace(path)
    with np.load(path) as arrays:
        return Traces(**arrays)
