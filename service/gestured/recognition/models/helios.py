"""The papers' design: each step's box is cropped as it lies, and nothing of it is remembered."""

import numpy as np

from gestured.recognition.models.bundle import FEATURE_GRAPH, HEAD_GRAPH
from gestured.recognition.models.design import Design, edges_as_axes
from gestured.recognition.packing import Packed
from gestured.recognition.step import Floats, HandReading
from gestured.recognition.stopwatch import Stage
from gestured.recognition.surface import Box, Bytes, stack
from gestured.recognition.tracking.grid import Detection, detections
from gestured.recognition.tracking.surface_crop import surface_crop

MIN_PRESENCE = 0.4
"""Below this no score can come near the default threshold, so stages 4 and 5 do not run."""


class HeliosDesign(Design):
    def try_each_stage(self, planes: list[Bytes], events: Packed) -> HandReading:
        return self._read_hand(planes, self._find(planes))

    def _read(self, planes: list[Bytes], events: Packed, weight: float) -> tuple[HandReading, ...]:
        found = self._find(planes)
        if found.chance < MIN_PRESENCE:
            self._networks.stopwatch.lap(Stage.CROP)
            return ()
        return (self._read_hand(planes, found),)

    def _find(self, planes: list[Bytes]) -> Detection:
        return next(detections(self._locate(planes), 0))

    def _classify(self, features: Bytes) -> Floats:
        chances: Floats = self._networks.graphs[HEAD_GRAPH].run({"features": features})[0][0]
        return chances

    def _read_hand(self, planes: list[Bytes], found: Detection) -> HandReading:
        networks, (centre, palm, _) = self._networks, found.pose
        side = abs(palm) * self._manifest.crop_palms
        edges = complex(side), side * 1j
        surfaces = surface_crop(planes, centre, edges, self._manifest.crop_size, networks.spec)
        crop = stack(list(surfaces), networks.spec)
        networks.stopwatch.lap(Stage.CROP)
        [features] = networks.graphs[FEATURE_GRAPH].run({"image": crop[None]})
        networks.stopwatch.lap(Stage.FEATURES)
        scores = self._classify(features) * np.float32(found.chance)
        networks.stopwatch.lap(Stage.CLASSIFY)
        return HandReading(
            0,
            "left" if found.left else "right",
            found.chance,
            scores,
            None,
            Box(centre.real, centre.imag, side),
            edges_as_axes(*edges),
            abs(palm),
            features.reshape(-1),
            crop,
        )
