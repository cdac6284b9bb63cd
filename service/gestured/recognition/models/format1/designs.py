"""The two designs of format 1, from stacked surfaces to class scores."""

from itertools import count

import numpy as np

from gestured.recognition.models.bundle import FEATURE_GRAPH
from gestured.recognition.models.design import Design, edges_as_axes
from gestured.recognition.models.format1.crop import CROP_SHARE, Aim, with_flow
from gestured.recognition.models.format1.grid import HAND_REACH, LocatorGrid
from gestured.recognition.models.format1.layers import class_chances, dense, next_state
from gestured.recognition.models.format1.tracker import MIN_PRESENCE, Correction, Tracker
from gestured.recognition.models.helios import HeliosDesign
from gestured.recognition.models.networks import Networks
from gestured.recognition.packing import Packed
from gestured.recognition.step import Floats, HandReading
from gestured.recognition.stopwatch import Stage
from gestured.recognition.surface import Box, Bytes
from gestured.recognition.tracking.grid import Detection
from gestured.recognition.tracking.pose import CropPose
from gestured.recognition.tracking.surface_crop import surface_crop

BOX_PALMS = 1.05
"""A box's side, in palm lengths."""

SECOND_HAND = 0.8
"""The presence at which another hand is taken up. Below it, most finds would only cost CPU time."""


class _Format1(Design):
    def _grid(self, planes: list[Bytes]) -> LocatorGrid:
        features = self._locator_features(planes)
        cells = features.reshape(-1, features.shape[-1]).astype(np.float32)
        return LocatorGrid(dense(self._networks.layers, "box", cells))


class Format1Helios(_Format1, HeliosDesign):
    def _find(self, planes: list[Bytes]) -> Detection:
        presence, aim = self._grid(planes).best()
        palm = complex(aim.side * CROP_SHARE / self._manifest.crop_palms)
        return Detection(presence, CropPose(complex(aim.x, aim.y), palm, 0j), aim.left)

    def _classify(self, features: Bytes) -> Floats:
        return class_chances(self._networks.layers, features.reshape(-1).astype(np.float32))


class _Slot:
    """Follows one hand at a time."""

    def __init__(self, networks: Networks) -> None:
        self.tracker = Tracker(networks.manifest.memory_steps)
        self.state = np.zeros(len(networks.layers["recurrent.weight"]), np.float32)
        self.track: int | None = None
        self.was_read = False

    def wait(self) -> None:
        self.tracker.wait()
        self.was_read = False
        if self.tracker.aim is None:
            self.state, self.track = np.zeros_like(self.state), None


class Format1Tracked(_Format1):
    def __init__(self, networks: Networks) -> None:
        super().__init__(networks)
        self._slots = [_Slot(networks) for _ in range(self._manifest.hands)]
        self._in_mirror = np.array(self._manifest.in_mirror)
        self._numbers = count()

    def skip(self) -> None:
        super().skip()
        for slot in self._slots:
            slot.wait()

    def try_each_stage(self, planes: list[Bytes], events: Packed) -> HandReading:
        slot = self._slots[0]
        slot.tracker.aim = self._grid(planes).best()[1]
        return self._read_hand(slot, slot.tracker.aim, planes)

    def _read(self, planes: list[Bytes], events: Packed, weight: float) -> tuple[HandReading, ...]:
        self._part_slots()
        needs = [slot.tracker.needs_locator for slot in self._slots if slot.was_read]
        if not needs or any(needs):
            self._offer(self._grid(planes))
        readings = []
        for slot in self._slots:
            if slot.tracker.aim and slot.tracker.presence >= MIN_PRESENCE:
                readings.append(self._read_hand(slot, slot.tracker.aim, planes))
            else:
                slot.wait()
        if not readings:
            self._networks.stopwatch.lap(Stage.CROP)
        return tuple(readings)

    def _read_hand(self, slot: _Slot, aim: Aim, planes: list[Bytes]) -> HandReading:
        networks, tracker, size = self._networks, slot.tracker, self._manifest.crop_size
        edges = complex(*aim.to_sensor(CROP_SHARE, 0)), complex(*aim.to_sensor(0, CROP_SHARE))
        centre, velocity = complex(aim.x, aim.y), complex(aim.vx, aim.vy)
        image = with_flow(surface_crop(planes, centre, edges, size, networks.spec, velocity)[None])
        networks.stopwatch.lap(Stage.CROP)
        features = networks.graphs[FEATURE_GRAPH].run({"image": image})[0].reshape(-1).astype(np.float32)
        networks.stopwatch.lap(Stage.FEATURES)
        tracker.correct(Correction(*dense(networks.layers, "aim", features).tolist()))
        slot.state, slot.was_read = next_state(networks.layers, features, slot.state), True
        chances = class_chances(networks.layers, slot.state)
        networks.stopwatch.lap(Stage.CLASSIFY)
        slot.track = next(self._numbers) if slot.track is None else slot.track
        return HandReading(
            slot.track,
            "left" if aim.left else "right",
            tracker.presence,
            (chances[self._in_mirror] if aim.left else chances) * np.float32(tracker.presence),
            None,
            Box(aim.x, aim.y, aim.side),
            edges_as_axes(*edges),
            aim.side / BOX_PALMS,
            features,
            image[0],
        )

    def _offer(self, grid: LocatorGrid) -> None:
        """The least sure tracker chooses first, so that a new hand does not draw another from its own."""
        trackers = [slot.tracker for slot in self._slots]
        for tracker in sorted(trackers, key=lambda each: (each.aim is not None, each.presence)):
            taken = [
                other.aim
                for other in trackers
                if other is not tracker and other.aim and (other.presence >= MIN_PRESENCE or not tracker.aim)
            ]
            presence, found = grid.best(tracker.aim, tracker.trust, taken)
            doubtful = taken and tracker.presence < MIN_PRESENCE and presence < SECOND_HAND
            tracker.offer(found, 0.0 if doubtful else presence)

    def _part_slots(self) -> None:
        """Of two that are too near to be told apart, the less sure lets go."""
        aims = [slot.tracker.aim for slot in self._slots if slot.tracker.aim]
        if len(aims) == 2 and max(abs(aims[0].x - aims[1].x), abs(aims[0].y - aims[1].y)) < HAND_REACH:
            doubter = min(self._slots, key=lambda slot: slot.tracker.presence)
            doubter.tracker.aim = None
            doubter.wait()
