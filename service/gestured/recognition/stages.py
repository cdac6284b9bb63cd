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
from gestured.recognition.crop import Aim, crop, with_flow
from gestured.recognition.providers import Fallback, Graph
from gestured.recognition.stopwatch import Stopwatch
from gestured.recognition.surface import COARSE_SIDE, Box, Bytes, downsample, stack
from gestured.recognition.tracker import MIN_PRESENCE, Correction, Tracker

Hand = Literal["left", "right"]

TYPICAL_BOX_SIDE = 52.0
"""Stage 3 gives a box's side as the logarithm of its ratio to this."""

FAVOUR = 4.5
"""The log odds by which the locator prefers the cells around a trusted aim."""


@dataclass(frozen=True, slots=True)
class Reading:
    """What the model made of one step. `scores` follow the manifest's classes, times `presence`."""

    presence: float
    aim: Aim | None
    scores: Floats

    @property
    def box(self) -> Box | None:
        return self.aim.box if self.aim else None

    @property
    def hand(self) -> Hand:
        return "left" if self.aim and self.aim.left else "right"


class Model:
    """A loaded bundle. It keeps no state between steps, so recognizers can share one."""

    def __init__(self, bundle: Bundle, provider: str = "auto") -> None:
        self.manifest = bundle.manifest
        self.spec = bundle.manifest.surface
        self.stopwatch = Stopwatch()
        self._layers = bundle.layers
        self._locator = Graph(bundle.locator_graph, provider)
        self._features = Graph(bundle.feature_graph, provider)
        self.embedding_size = len(self._layers["embed.bias"])
        self.state_size = len(self._layers["recurrent.weight"])
        self._in_mirror = np.array(self.manifest.in_mirror)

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

    def locate(self, coarse: Bytes, held: Aim | None = None, trust: float = 0.0) -> tuple[float, Aim]:
        """Stages 2 and 3: each cell of a grid bids for the hand, against a fixed bid for no hand.

        Cells around `held` are preferred as far as it is trusted, which does not affect presence.
        """
        features = self._locator(coarse)
        self.stopwatch.lap(2)
        side, pitch = len(features), SENSOR_SIDE / len(features)
        cells = self._dense("box", features.reshape(side * side, -1).astype(np.float32))
        bids = cells[:, 0].reshape(side, side).copy()
        highest = float(bids.max())
        log_odds = highest + math.log(np.exp(bids - highest).sum())
        if held:
            rows, columns = (
                slice(max(round(centre / pitch - 1.5), 0), round(centre / pitch + 1.5))
                for centre in (held.y, held.x)
            )
            bids[rows, columns] += FAVOUR * trust
        best = int(bids.argmax())
        _, dx, dy, log_side, sine, cosine, left = cells[best].tolist()
        row, column = divmod(best, side)
        found = Aim(
            (column + 0.5 + dx) * pitch,
            (row + 0.5 + dy) * pitch,
            TYPICAL_BOX_SIDE * math.exp(min(log_side, 2.0)),
            math.atan2(sine, cosine),
            left > 0,
        )
        return 0.5 + 0.5 * math.tanh(log_odds / 2), found

    def describe(self, image: Bytes) -> tuple[Floats, Correction]:
        """Stage 4: the short vector that stage 5 reads of a crop, and how to aim the next."""
        features = self._features(image).reshape(-1).astype(np.float32)
        self.stopwatch.lap(4)
        vector = np.maximum(self._dense("embed", features), 0)
        return vector, Correction(*self._dense("aim", features).tolist())

    def classify(self, vector: Floats, state: Floats, mirrored: bool) -> tuple[Floats, Floats]:
        """Stage 5, a gated recurrent unit: the class probabilities, and the state for the next step."""
        fresh, held, size = self._dense("input", vector), self._dense("recurrent", state), len(state)
        gates = np.tanh((fresh[: 2 * size] + held[: 2 * size]) / 2) / 2 + 0.5
        proposal = np.tanh(fresh[2 * size :] + gates[:size] * held[2 * size :])
        state = (proposal + gates[size:] * (state - proposal)).astype(np.float32, copy=False)
        logits = self._dense("classes", state)
        odds: Floats = np.exp(logits - logits.max())
        odds /= odds.sum()
        return odds[self._in_mirror] if mirrored else odds, state

    def _dense(self, name: str, inputs: Floats) -> Floats:
        return inputs @ self._layers[f"{name}.weight"] + self._layers[f"{name}.bias"]

    def _try_each_stage(self) -> None:
        size, channels = self.manifest.crop_size, self.spec.input_channels
        self.locate(np.zeros((COARSE_SIDE, COARSE_SIDE, channels), np.uint8))
        vector, _ = self.describe(with_flow(np.zeros((1, self.spec.depth, size, size, 2), np.uint8))[0])
        scores, _ = self.classify(vector, np.zeros(self.state_size, np.float32), mirrored=False)
        if len(scores) != len(self.manifest.classes) or not np.isfinite(scores).all():
            raise ValueError("its last layer does not give one finite score for each class")


class Stages:
    """Runs a model over one stream's steps, and remembers what each step leaves for the next."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.vector = np.zeros(model.embedding_size, np.float32)
        """Stage 4's vector for the last crop."""
        self._state = np.zeros(model.state_size, np.float32)
        self._coarse: list[Bytes | None] = [None] * model.spec.depth
        self._tracker = Tracker(model.manifest.memory_steps)
        self._no_scores = np.zeros(len(model.manifest.classes), np.float32)

    def read(self, planes: list[Bytes]) -> Reading:
        model, stopwatch, tracker = self.model, self.model.stopwatch, self._tracker
        stopwatch.start()
        self._coarse = [None, *self._coarse[:-1]]
        if tracker.needs_locator:
            self._locate(planes)
        if (aim := tracker.aim) is None or tracker.presence < MIN_PRESENCE:
            stopwatch.lap(3)
            return self._nothing(tracker.presence)
        image = with_flow(crop(planes, aim, model.manifest.crop_size, model.spec)[None])[0]
        stopwatch.lap(3)
        self.vector, correction = model.describe(image)
        tracker.correct(correction)
        probabilities, self._state = model.classify(self.vector, self._state, aim.left)
        stopwatch.lap(5)
        return Reading(tracker.presence, aim, probabilities * np.float32(tracker.presence))

    def skip(self) -> Reading:
        """Pass over a step whose surfaces are known to show nothing."""
        self._coarse = [None, *self._coarse[:-1]]
        return self._nothing(0.0)

    def _locate(self, planes: list[Bytes]) -> None:
        """Stages 1 to 3. A plane is downsampled once, when the locator first needs it."""
        known = zip(self._coarse, planes, strict=True)
        self._coarse[:] = coarse = [downsample(plane) if small is None else small for small, plane in known]
        image, tracker = stack(coarse, self.model.spec), self._tracker
        self.model.stopwatch.lap(1)
        presence, found = self.model.locate(image, tracker.aim, tracker.trust)
        tracker.offer(found, presence)

    def _nothing(self, presence: float) -> Reading:
        self._tracker.wait()
        if self._tracker.aim is None:
            self._state.fill(0)
        return Reading(presence, None, self._no_scores)
