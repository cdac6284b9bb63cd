"""A loaded bundle: the arithmetic of stages 2 to 5."""

from pathlib import Path
from typing import Self

import numpy as np

from gestured.assets import DEFAULT_MODEL
from gestured.errors import ModelError
from gestured.recognition.models.bundle import Bundle, Floats, read_bundle
from gestured.recognition.models.providers import Fallback, Graph
from gestured.recognition.stopwatch import Stopwatch
from gestured.recognition.surface import COARSE_SIDE, Bytes
from gestured.recognition.tracking.bids import Bids
from gestured.recognition.tracking.crop import with_flow
from gestured.recognition.tracking.tracker import Correction


class Model:
    """It keeps no state between steps, so recognizers can share one."""

    def __init__(self, bundle: Bundle, provider: str = "auto") -> None:
        self.manifest = bundle.manifest
        self.spec = bundle.manifest.surface
        self.stopwatch = Stopwatch()
        self._layers = bundle.layers
        self._locator = Graph(bundle.locator_graph, provider)
        self._features = Graph(bundle.feature_graph, provider)
        tracks = self.manifest.design == "tracked"
        self.embedding_size = len(self._layers["embed.bias" if tracks else "classes.weight"])
        self.state_size = len(self._layers["recurrent.weight"]) if tracks else 0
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

    def locate(self, coarse: Bytes) -> Bids:
        """Stages 2 and 3."""
        features = self._locator(coarse)
        self.stopwatch.lap(2)
        return Bids(self._dense("box", features.reshape(-1, features.shape[2]).astype(np.float32)))

    def describe(self, image: Bytes) -> tuple[Floats, Correction]:
        """Stage 4: the short vector that stage 5 reads of a crop, and how to aim the next."""
        features = self._crop_features(image)
        vector = np.maximum(self._dense("embed", features), 0)
        return vector, Correction(*self._dense("aim", features).tolist())

    def classify(self, vector: Floats, state: Floats, mirrored: bool) -> tuple[Floats, Floats]:
        """Stage 5, a gated recurrent unit: the class probabilities, and the state for the next step."""
        fresh, held, size = self._dense("input", vector), self._dense("recurrent", state), len(state)
        gates = np.tanh((fresh[: 2 * size] + held[: 2 * size]) / 2) / 2 + 0.5
        proposal = np.tanh(fresh[2 * size :] + gates[:size] * held[2 * size :])
        state = (proposal + gates[size:] * (state - proposal)).astype(np.float32, copy=False)
        chances = self._chances(state)
        return chances[self._in_mirror] if mirrored else chances, state

    def glance(self, image: Bytes) -> tuple[Floats, Floats]:
        """Stages 4 and 5 of the `helios` design: a crop's features, and its class probabilities."""
        features = self._crop_features(image)
        return features, self._chances(features)

    def _crop_features(self, image: Bytes) -> Floats:
        features = self._features(image).reshape(-1).astype(np.float32)
        self.stopwatch.lap(4)
        return features

    def _chances(self, vector: Floats) -> Floats:
        logits = self._dense("classes", vector)
        odds: Floats = np.exp(logits - logits.max())
        odds /= odds.sum()
        return odds

    def _dense(self, name: str, inputs: Floats) -> Floats:
        return inputs @ self._layers[f"{name}.weight"] + self._layers[f"{name}.bias"]

    def _try_each_stage(self) -> None:
        size, channels = self.manifest.crop_size, self.spec.input_channels
        self.locate(np.zeros((COARSE_SIDE, COARSE_SIDE, channels), np.uint8)).best()
        if self.manifest.design == "helios":
            _, scores = self.glance(np.zeros((size, size, channels), np.uint8))
        else:
            vector, _ = self.describe(with_flow(np.zeros((1, self.spec.depth, size, size, 2), np.uint8))[0])
            scores, _ = self.classify(vector, np.zeros(self.state_size, np.float32), mirrored=False)
        if len(scores) != len(self.manifest.classes) or not np.isfinite(scores).all():
            raise ValueError("its last layer does not give one finite score for each class")
