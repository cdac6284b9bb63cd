"""The five stages, from stacked surfaces to class scores."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

import numpy as np

from gestured.assets import DEFAULT_MODEL
from gestured.errors import ModelError
from gestured.events import SENSOR_SIDE
from gestured.recognition.bundle import Bundle, Floats, read_bundle
from gestured.recognition.providers import Fallback, Graph
from gestured.recognition.stopwatch import Stopwatch
from gestured.recognition.surface import COARSE_SIDE, Box, Bytes, crop, downsample, stack

Hand = Literal["left", "right"]

TYPICAL_BOX_SIDE = 52.0
"""Stage 3 gives a box's side as the logarithm of its ratio to this."""

MIN_PRESENCE = 0.1
"""Below this presence no score can come near a threshold, so stages 4 and 5 do not run."""

FAVOUR, FAVOUR_REACH = 3.5, 35
"""The log odds by which cells within so many pixels of the recent boxes are preferred."""


@dataclass(frozen=True, slots=True)
class Reading:
    """What the model made of one step. `scores` follow the manifest's classes, times `presence`."""

    presence: float
    box: Box | None
    scores: Floats
    hand: Hand


class Model:
    """A loaded bundle. It keeps no state between steps, so recognizers can share one."""

    def __init__(self, bundle: Bundle, provider: str = "auto") -> None:
        self.manifest = bundle.manifest
        self.spec = bundle.manifest.surface
        self.stopwatch = Stopwatch()
        self._layers = bundle.layers
        self._locator = Graph(bundle.locator_graph, provider)
        self._features = Graph(bundle.feature_graph, provider)
        self.grid_side = len(
            self._locator(np.zeros((COARSE_SIDE, COARSE_SIDE, self.spec.input_channels), np.uint8))
        )
        self.embedding_size = len(self._layers["embed.bias"])

    @classmethod
    def load(cls, folder: str | Path | None = None, provider: str = "auto") -> Self:
        """Load the bundle in `folder`, or the shipped one, and check that its parts fit together."""
        folder = DEFAULT_MODEL if folder is None else Path(folder)
        bundle = read_bundle(folder)
        try:
            model = cls(bundle, provider)
            model._try_each_stage()
        except ModelError:
            raise
        except Exception as error:
            raise ModelError(f"the model in {folder} does not run ({error}). Export it again") from error
        model.stopwatch = Stopwatch()
        return model

    @property
    def provider(self) -> str:
        """Where stages 2 and 4 really run: `cpu+qnn` if only one of them has fallen back."""
        return "+".join(sorted({self._locator.provider, self._features.provider}))

    @property
    def fallback(self) -> Fallback | None:
        return self._locator.fallback or self._features.fallback

    def locate(self, coarse: Bytes, favour: Floats | float = 0.0) -> tuple[float, Box]:
        """Stages 2 and 3: each cell of a grid bids for the hand, against a fixed bid for no hand.

        `favour` is added to the bids when choosing among the cells, and does not affect presence.
        """
        features = self._locator(coarse)
        self.stopwatch.lap(2)
        side = self.grid_side
        cells = self._dense("box", features.reshape(side * side, -1).astype(np.float32))
        bids = cells[:, 0]
        best, highest = int((bids + favour).argmax()), float(bids.max())
        _, dx, dy, log_side = cells[best].tolist()
        log_odds = highest + math.log(np.exp(bids - highest).sum())
        row, column = divmod(best, side)
        pitch = SENSOR_SIDE / side
        box = Box(
            (column + 0.5 + dx) * pitch,
            (row + 0.5 + dy) * pitch,
            TYPICAL_BOX_SIDE * math.exp(min(log_side, 2.0)),
        )
        return 0.5 + 0.5 * math.tanh(log_odds / 2), box

    def describe(self, image: Bytes) -> Floats:
        """Stage 4: a crop's features, reduced to the short vector that stage 5 remembers."""
        features = self._features(image)
        self.stopwatch.lap(4)
        return self._dense("embed", features.reshape(-1).astype(np.float32))

    def classify(self, history: Floats) -> tuple[Floats, Hand]:
        """Stage 5: class probabilities and handedness from the last steps' vectors, newest first."""
        output = self._dense("classes", np.maximum(self._dense("hidden", history.reshape(-1)), 0))
        odds = np.exp(output[:-1] - output[:-1].max())
        return odds / odds.sum(), "right" if output[-1] >= 0 else "left"

    def _dense(self, name: str, inputs: Floats) -> Floats:
        return inputs @ self._layers[f"{name}.weight"] + self._layers[f"{name}.bias"]

    def _try_each_stage(self) -> None:
        size, channels = self.manifest.crop_size, self.spec.input_channels
        self.locate(np.zeros((COARSE_SIDE, COARSE_SIDE, channels), np.uint8))
        vector = self.describe(np.zeros((size, size, channels), np.uint8))
        scores, _ = self.classify(np.tile(vector, (self.manifest.history, 1)))
        if len(scores) != len(self.manifest.classes) or not np.isfinite(scores).all():
            raise ValueError("its last layer does not give one finite score for each class")


class Stages:
    """Runs a model over one stream's steps, and remembers what each step leaves for the next."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.history = np.zeros((model.manifest.history, model.embedding_size), np.float32)
        self._coarse = [np.zeros((COARSE_SIDE, COARSE_SIDE, 2), np.uint8)] * model.spec.depth
        self._favour = np.zeros((model.grid_side, model.grid_side), np.float32)
        self._no_scores = np.zeros(len(model.manifest.classes), np.float32)

    def read(self, planes: list[Bytes]) -> Reading:
        model, stopwatch = self.model, self.model.stopwatch
        stopwatch.start()
        self._coarse = [downsample(planes[0]), *self._coarse[:-1]]
        coarse = stack(self._coarse, model.spec)
        stopwatch.lap(1)
        presence, box = model.locate(coarse, self._favour.reshape(-1))
        if presence < MIN_PRESENCE:
            stopwatch.lap(3)
            return self._nothing(presence)
        self._follow(box, presence)
        image = crop(planes, box, model.manifest.crop_size, model.spec)
        stopwatch.lap(3)
        self._remember(model.describe(image))
        probabilities, hand = model.classify(self.history)
        stopwatch.lap(5)
        return Reading(presence, box, probabilities * np.float32(presence), hand)

    def skip(self) -> Reading:
        """Pass over a step whose surfaces are known to show nothing."""
        self._coarse = [np.zeros_like(self._coarse[0]), *self._coarse[:-1]]
        self._favour.fill(0)
        return self._nothing(0.0)

    def _follow(self, box: Box, presence: float) -> None:
        """Shift favour toward the cells around `box`, since a hand does not leap across the image."""
        share, pitch = presence / 2, SENSOR_SIDE / len(self._favour)
        rows, columns = (
            slice(
                max(round((centre - FAVOUR_REACH) / pitch), 0), max(round((centre + FAVOUR_REACH) / pitch), 0)
            )
            for centre in (box.y, box.x)
        )
        self._favour *= 1 - share
        self._favour[rows, columns] += share * FAVOUR

    def _nothing(self, presence: float) -> Reading:
        self._remember(0.0)
        return Reading(presence, None, self._no_scores, "right")

    def _remember(self, vector: Floats | float) -> None:
        self.history[1:] = self.history[:-1]
        self.history[0] = vector
