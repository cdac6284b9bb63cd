"""Has the model read a recording's labelled gestures in each of the eight ways a sensor can be mounted."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

from gestured.decisions.trigger import DOUBLE_PINCH, PINCH
from gestured.events import Events
from gestured.recognition.models.model import Model
from gestured.recognition.reader import HandReader
from gestured.recognition.step import Hand, HandReading, Step
from gestured.sources.camera.pixels import Orientation, PixelMap
from gestured.tools.labels import Label
from gestured.tools.scoring import GRACE_US

ORIENTATIONS = [Orientation(*each) for each in product((0, 90, 180, 270), (False, True))]

LEAD_IN_US = 3_000_000
"""The model starts this long before a label, to find the hand. It skips the rest of an idle part."""


@dataclass
class Sighting:
    """The best that the model made of one label in one orientation, and the hand at that step.

    `score` is for the label's own gesture, and `mirrored_score` for what it would be in a mirror.
    They are equal for a pinch. `up` points to the crop's top, as x + iy.
    """

    score: float = 0.0
    mirrored_score: float = 0.0
    up: complex = 0
    hand: Hand = "right"
    palm_px: float = 0.0

    @property
    def strength(self) -> float:
        return max(self.score, self.mirrored_score)


class Sighter:
    """Takes one recording's events. They were saved in the orientation `recorded`.

    `sightings` has one for each label, under each orientation that the camera's settings could have.
    """

    def __init__(self, model: Model, labels: Iterable[Label], recorded: Orientation) -> None:
        self._labels = sorted(labels, key=lambda label: label.start_us)
        self._starts_us = [label.start_us for label in self._labels]
        self._manifest = model.manifest
        self._views = {
            each: (PixelMap(recorded.undone().then(each)), HandReader(model)) for each in ORIENTATIONS
        }
        self.sightings = {each: [Sighting() for _ in self._labels] for each in ORIENTATIONS}

    def add(self, events: Events) -> None:
        first_us, last_us = int(events["t"][0]), int(events["t"][-1])
        begun = bisect_left(self._starts_us, last_us + LEAD_IN_US)
        if begun and self._labels[begun - 1].end_us + GRACE_US >= first_us:
            for orientation, (pixels, reader) in self._views.items():
                self._look(orientation, reader.steps(pixels(events)))

    def finish(self) -> None:
        for orientation, (_, reader) in self._views.items():
            self._look(orientation, reader.last_steps())

    def _look(self, orientation: Orientation, steps: Iterable[Step]) -> None:
        for step in steps:
            index = bisect_right(self._starts_us, step.t_us) - 1
            if index >= 0 and step.t_us <= self._labels[index].end_us + GRACE_US:
                for reading in step.hands:
                    self._note(self.sightings[orientation][index], self._labels[index].gesture, reading)

    def _note(self, sighting: Sighting, gesture: str, reading: HandReading) -> None:
        score = self._score(gesture, reading)
        mirrored_score = self._score(self._manifest.mirrors.get(gesture, gesture), reading)
        if max(score, mirrored_score) > sighting.strength:
            sighting.up = -complex(*reading.axes[2:])
            sighting.hand, sighting.palm_px = reading.hand, reading.palm_px
        sighting.score = max(sighting.score, score)
        sighting.mirrored_score = max(sighting.mirrored_score, mirrored_score)

    def _score(self, gesture: str, reading: HandReading) -> float:
        names = (PINCH, DOUBLE_PINCH) if gesture in (PINCH, DOUBLE_PINCH) else (gesture,)
        return sum(
            float(score)
            for name, score in zip(self._manifest.classes, reading.scores, strict=True)
            if name in names
        )
