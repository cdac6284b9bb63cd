"""The tracked design: each hand is followed from step to step, with a crop and a memory of its own."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gestured.events import SENSOR_SIDE
from gestured.recognition.models.bundle import FEATURE_GRAPH, HEAD_GRAPH
from gestured.recognition.models.design import Design, edges_as_axes
from gestured.recognition.models.networks import Networks
from gestured.recognition.packing import Packed
from gestured.recognition.step import HandReading
from gestured.recognition.stopwatch import Stage
from gestured.recognition.surface import Box, Bytes
from gestured.recognition.tracking.counts import count_crop
from gestured.recognition.tracking.grid import TYPICAL_PALM_PX, detections
from gestured.recognition.tracking.pose import CropPose, motion_inputs, next_pose
from gestured.recognition.tracking.tracks import FIRST_HAND, LOST, HandTrack, Tracks

BUSY_VALUE, BUSY_SHARE = 128, 0.01
"""Something moves in a crop if this share of it is above a value that noise seldom reaches."""


class TrackedDesign(Design):
    def __init__(self, networks: Networks) -> None:
        super().__init__(networks)
        self._tracks = Tracks(self._manifest.hands, self._manifest.memory_steps)
        self._features, self._head = networks.graphs[FEATURE_GRAPH], networks.graphs[HEAD_GRAPH]
        _, *maps = self._features.inputs.values()
        in_int8 = self._features.session.get_outputs()[0].type == "tensor(uint8)"
        self._no_state: list[NDArray[Any]] = [
            *(np.zeros(shape, np.uint8 if in_int8 else np.float32) for shape in maps),
            np.zeros(self._head.inputs["state"], np.float32),
        ]

    def skip(self) -> None:
        super().skip()
        self._tracks.prune()

    def try_each_stage(self, planes: list[Bytes], events: Packed) -> HandReading:
        list(detections(self._locate(planes), FIRST_HAND))
        pose = CropPose(SENSOR_SIDE * (0.5 + 0.5j), complex(TYPICAL_PALM_PX), 0j)
        track = HandTrack(0, pose, 1.0)
        self._read_hand(track, events, 1.0)
        track.pose = pose
        return self._read_hand(track, events, 1.0)

    def _read(self, planes: list[Bytes], events: Packed, weight: float) -> tuple[HandReading, ...]:
        tracks = self._tracks
        if tracks.due:
            tracks.take_up(detections(self._locate(planes), FIRST_HAND))
        if not tracks.active:
            self._networks.stopwatch.lap(Stage.CROP)
        readings = [self._read_hand(track, events, weight) for track in tracks.active]
        tracks.prune()
        return tuple(reading for reading in readings if reading.presence >= LOST)

    def _read_hand(self, track: HandTrack, events: Packed, weight: float) -> HandReading:
        """The crop and stages 4 and 5, which also move the track on to the next step."""
        manifest, stopwatch, pose = self._manifest, self._networks.stopwatch, track.pose
        crop = count_crop(
            events, weight, pose, manifest.crop_size, manifest.crop_palms, manifest.step_us / 1000
        )
        stopwatch.lap(Stage.CROP)

        *maps, state = track.state or self._no_state
        features, *maps = self._features.run(
            dict(zip(self._features.inputs, (crop[None], *maps), strict=True))
        )
        stopwatch.lap(Stage.FEATURES)

        motion = np.array([motion_inputs(pose, not track.age_steps)], np.float32)
        scores, hand, correction, state = self._head.run(
            {"features": features, "motion": motion, "state": state}
        )
        track.belief, left, closed = hand[0].tolist()
        track.activity = min(np.count_nonzero(crop > BUSY_VALUE) / (BUSY_SHARE * crop.size), 1.0)
        track.pose = next_pose(pose, *correction[0].view(np.complex64).tolist())
        track.state = [*maps, state]
        track.age_steps += 1
        stopwatch.lap(Stage.CLASSIFY)

        top = pose.palm * manifest.crop_palms
        return HandReading(
            track.number,
            "left" if left > 0.5 else "right",
            track.presence,
            scores[0] * np.float32(track.trust),
            closed,
            Box(pose.centre.real, pose.centre.imag, abs(top)),
            edges_as_axes(top, top * 1j),
            abs(pose.palm),
            features.reshape(-1),
            crop,
            motion[0],
        )
