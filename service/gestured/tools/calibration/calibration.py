"""Reads labelled recordings once, for the mount and the sensor's figures."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import median

from gestured.errors import ModelError
from gestured.events import Events
from gestured.recognition.models.bundle import Manifest
from gestured.recognition.models.model import Model
from gestured.recognition.reader import HandReader
from gestured.recognition.survey import SensorFigures, SensorSurvey
from gestured.sources.camera.pixels import Orientation
from gestured.sources.camera.provenance import recorded_orientation
from gestured.sources.raw import RawRecording
from gestured.sources.recording import Recording
from gestured.tools.calibration.mount import Mount, find_mount
from gestured.tools.calibration.sightings import ORIENTATIONS, Sighter, Sighting
from gestured.tools.labels import labels_path, read_labels

FOREARM_LEAN_DEGREES, THUMB_LEAN_DEGREES = 25, 50
"""How far inward, in the simulator's median, a hand points and a thumb does, as seen from the glasses."""


@dataclass(frozen=True)
class Calibration:
    """Over several recordings, the noise is the median, and the hot pixels are the most in any one.

    `unstated` counts the recordings that do not say how they were turned, and are taken as unturned.
    """

    mount: Mount
    noise_hz_per_pixel: float | None
    hot_pixels: int | None
    flicker_hz: float | None
    labels: int
    swipes: int
    recordings: int
    unstated: int


def calibrate(
    recordings: Iterable[Recording], model: Model, read: Callable[[Recording], Iterable[Events]] = iter
) -> Calibration:
    manifest = model.manifest
    labelled = [(each, read_labels(labels_path(each.path), manifest.published)) for each in recordings]
    sightings: dict[Orientation, list[Sighting]] = {each: [] for each in ORIENTATIONS}
    figures: list[SensorFigures] = []
    unstated = 0
    for recording, labels in labelled:
        try:
            HandReader(model).check_sensor(recording.width, recording.height)
        except ModelError as error:
            raise ModelError(f"{recording.path}: {error}") from None
        recorded = recorded_orientation(recording.fields) if isinstance(recording, RawRecording) else None
        unstated += recorded is None
        sighter = Sighter(model, labels, recorded or Orientation())
        survey = SensorSurvey(recording.width, recording.height)
        for events in read(recording):
            survey.add(events)
            sighter.add(events)
        sighter.finish()
        figures.append(survey.figures())
        for orientation, seen in sighter.sightings.items():
            sightings[orientation] += seen
    gestures = [label.gesture for _, labels in labelled for label in labels]
    noise = [each.noise_hz_per_pixel for each in figures if each.noise_hz_per_pixel is not None]
    return Calibration(
        mount=find_mount(sightings, _lean_degrees(manifest)),
        noise_hz_per_pixel=median(noise) if noise else None,
        hot_pixels=max(
            (len(each.hot_pixels) for each in figures if each.hot_pixels is not None), default=None
        ),
        flicker_hz=next((each.flicker_hz for each in figures if each.flicker_hz), None),
        labels=len(gestures),
        swipes=sum(gesture in manifest.mirrors for gesture in gestures),
        recordings=len(labelled),
        unstated=unstated,
    )


def _lean_degrees(manifest: Manifest) -> float:
    """The first bundle format's tracker turned its crop with the thumb."""
    with_thumb = (manifest.format_version, manifest.design) == (1, "tracked")
    return THUMB_LEAN_DEGREES if with_thumb else FOREARM_LEAN_DEGREES
