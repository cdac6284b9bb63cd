"""Runs a model's five stages over one stream, from stacked surfaces to class scores."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from gestured.recognition.models.bundle import Floats
from gestured.recognition.models.model import Model
from gestured.recognition.packing import Packed
from gestured.recognition.step import Hand, HandReading
from gestured.recognition.surface import Box, Bytes, downsample, stack
from gestured.recognition.tracking.bids import HAND_REACH, Bids
from gestured.recognition.tracking.crop import Aim, crop, with_flow
from gestured.recognition.tracking.tracker import MIN_PRESENCE, Tracker

SECOND_HAND = 0.8
"""The presence at which another hand is taken up. Below it, most finds would only cost CPU time."""

TAKE_OVER = 0.1
"""A step's reading stays with one hand until the other's published scores are higher by this much."""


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


class Stages(ABC):
    """Remembers what each step leaves for the next."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.vector = np.zeros(model.embedding_size, np.float32)
        """Stage 4's vector for the last reading's crop."""
        self._coarse: list[Bytes | None] = [None] * model.spec.depth
        self._no_scores = np.zeros(len(model.manifest.classes), np.float32)

    def read(self, planes: list[Bytes]) -> Reading:
        self.model.stopwatch.start()
        self._coarse = [None, *self._coarse[:-1]]
        return self._read(planes)

    def skip(self) -> Reading:
        """Pass over a step whose surfaces are known to show nothing."""
        self._coarse = [None, *self._coarse[:-1]]
        return Reading(0.0, None, self._no_scores)

    @abstractmethod
    def _read(self, planes: list[Bytes]) -> Reading: ...

    def _bids(self, planes: list[Bytes]) -> Bids:
        """Stages 1 to 3. A plane is downsampled once, when the locator first needs it."""
        known = zip(self._coarse, planes, strict=True)
        self._coarse[:] = coarse = [downsample(plane) if small is None else small for small, plane in known]
        image = stack(coarse, self.model.spec)
        self.model.stopwatch.lap(1)
        return self.model.locate(image)


class HeliosStages(Stages):
    """As in the papers: each step's box is cropped as it lies, and nothing of it is remembered."""

    def _read(self, planes: list[Bytes]) -> Reading:
        model = self.model
        presence, found = self._bids(planes).best()
        if presence < MIN_PRESENCE:
            model.stopwatch.lap(3)
            return Reading(presence, None, self._no_scores)
        aim = Aim(*found.box)
        image = stack(list(crop(planes, aim, model.manifest.crop_size, model.spec)), model.spec)
        model.stopwatch.lap(3)
        self.vector, chances = model.glance(image)
        model.stopwatch.lap(5)
        return Reading(presence, aim._replace(left=found.left), chances * np.float32(presence))


class Follower:
    """Stages 4 and 5 for one hand."""

    def __init__(self, model: Model) -> None:
        self.tracker = Tracker(model.manifest.memory_steps)
        self.vector = np.zeros(model.embedding_size, np.float32)
        self._model = model
        self._state = np.zeros(model.state_size, np.float32)
        self._no_scores = np.zeros(len(model.manifest.classes), np.float32)
        self.reading = Reading(0.0, None, self._no_scores)

    def read(self, planes: list[Bytes]) -> None:
        model, tracker = self._model, self.tracker
        if (aim := tracker.aim) is None or tracker.presence < MIN_PRESENCE:
            self.wait(tracker.presence)
            return
        image = with_flow(crop(planes, aim, model.manifest.crop_size, model.spec)[None])[0]
        model.stopwatch.lap(3)
        self.vector, correction = model.describe(image)
        tracker.correct(correction)
        chances, self._state = model.classify(self.vector, self._state, aim.left)
        model.stopwatch.lap(5)
        self.reading = Reading(tracker.presence, aim, chances * np.float32(tracker.presence))

    def wait(self, presence: float) -> None:
        self.tracker.wait()
        if self.tracker.aim is None:
            self._state.fill(0)
        self.reading = Reading(presence, None, self._no_scores)


class TrackedStages(Stages):
    """Follows as many hands as the manifest says. A step's reading is of the one that seems to gesture."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        manifest = model.manifest
        self.followers = [Follower(model) for _ in range(manifest.hands)]
        self._lead = self.followers[0]
        self._published = [manifest.classes.index(name) for name in manifest.published]

    def skip(self) -> Reading:
        for follower in self.followers:
            follower.wait(0.0)
        return super().skip()

    def _read(self, planes: list[Bytes]) -> Reading:
        self._part_followers()
        needs = [each.tracker.needs_locator for each in self.followers if each.reading.aim]
        if not needs or any(needs):
            self._offer(self._bids(planes))
        for follower in self.followers:
            follower.read(planes)
        if not (reading := [each for each in self.followers if each.reading.aim]):
            self.model.stopwatch.lap(3)
            return max((each.reading for each in self.followers), key=lambda each: each.presence)
        self._lead = reading[0] if len(reading) == 1 else max(reading, key=self._claim)
        self.vector = self._lead.vector
        return self._lead.reading

    def _offer(self, bids: Bids) -> None:
        """The least sure follower chooses first, so that a new hand does not draw another from its own."""
        trackers = [each.tracker for each in self.followers]
        for tracker in sorted(trackers, key=lambda each: (each.aim is not None, each.presence)):
            taken = [
                other.aim
                for other in trackers
                if other is not tracker and other.aim and (other.presence >= MIN_PRESENCE or not tracker.aim)
            ]
            presence, found = bids.best(tracker.aim, tracker.trust, taken)
            doubtful = taken and tracker.presence < MIN_PRESENCE and presence < SECOND_HAND
            tracker.offer(found, 0.0 if doubtful else presence)

    def _part_followers(self) -> None:
        """Of two that are too near to be told apart, the less sure lets go."""
        aims = [each.tracker.aim for each in self.followers if each.tracker.aim]
        if len(aims) == 2 and max(abs(aims[0].x - aims[1].x), abs(aims[0].y - aims[1].y)) < HAND_REACH:
            doubter = min(self.followers, key=lambda each: each.tracker.presence)
            doubter.tracker.aim = None
            doubter.wait(0.0)

    def _claim(self, follower: Follower) -> float:
        return float(follower.reading.scores[self._published].sum()) + TAKE_OVER * (follower is self._lead)


def stages_of(model: Model) -> Stages:
    return HeliosStages(model) if model.manifest.design == "helios" else TrackedStages(model)


class Design:
    """Reads the steps of one stream in turn."""

    def __init__(self, model: Model) -> None:
        self._stages = stages_of(model)

    def read(self, planes: list[Bytes], events: Packed, weight: float = 1.0) -> tuple[HandReading, ...]:
        """`events` are the step's own, timed from its start. Each stands for `weight` of the sensor's."""
        stages = self._stages
        lead = stages.read(planes)
        readers = stages.followers if isinstance(stages, TrackedStages) else []
        readings = [(each.reading, each.vector) for each in readers] or [(lead, stages.vector)]
        return tuple(
            HandReading(
                track,
                each.hand,
                each.presence,
                each.scores,
                None,
                aim.box,
                (*aim.to_sensor(0.8, 0), *aim.to_sensor(0, 0.8)),
                aim.side / 1.05,
                vector,
                planes[0][:0],
            )
            for track, (each, vector) in enumerate(readings)
            if (aim := each.aim)
        )

    def skip(self) -> None:
        """Pass over a step in which nothing moves."""
        self._stages.skip()
