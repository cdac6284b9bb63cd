"""Decides from sightings how the image must be turned and whether it is mirrored."""

import cmath
import math
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import median

from gestured.sources.camera.pixels import Orientation
from gestured.tools.calibration.sightings import Sighting

SEEN_SCORE = 0.5
"""A label counts as recognised if its gesture, or that gesture's mirror image, scores this."""

MIN_SEEN_SHARE = 0.2
"""With fewer of the labels recognised than this, those few may be chance."""

MIN_AGREEMENT = 0.4
"""How far the sightings must agree, from 0 (they cancel out) to 1, for their verdict to be given."""


@dataclass(frozen=True)
class Mount:
    """Each is `None` where the recordings do not tell.

    `tilt_degrees` is how far clockwise the hands still lean, against their usual pose, after `rotation`.
    """

    rotation: int | None = None
    tilt_degrees: int | None = None
    flip: bool | None = None
    palm_px: float | None = None
    recognised: int = 0


def find_mount(sightings: Mapping[Orientation, list[Sighting]], lean_degrees: float) -> Mount:
    """`lean_degrees` is how far inward the model's crop of a usual hand leans.

    Every orientation votes on where up is in the sensor's image. A model that works at any rotation
    gives the same vote in each. One that knows only upright hands votes strongly in the right one, and
    its guesses in the others cancel out.
    """
    votes = [
        each.strength**4 * _up_on_sensor(each, orientation, lean_degrees)
        for orientation, seen in sightings.items()
        for each in seen
        if each.strength >= SEEN_SCORE
    ]
    if not votes or abs(total := sum(votes)) < MIN_AGREEMENT * sum(map(abs, votes)):
        return Mount()
    # Up is -i, and since y runs downward, a positive angle is clockwise.
    turn_degrees = math.degrees(cmath.phase(-1j / total))
    quarters = round(turn_degrees / 90)
    rotation = quarters % 4 * 90
    plain, mirrored = (sightings[Orientation(rotation, flip)] for flip in (False, True))
    flip = _is_mirrored(plain, mirrored)
    seen = [each for each in (mirrored if flip else plain) if each.strength >= SEEN_SCORE]
    if len(seen) < MIN_SEEN_SHARE * len(plain):
        return Mount(recognised=len(seen))
    palm_px = round(median(each.palm_px for each in seen), 1)
    return Mount(rotation, round(90 * quarters - turn_degrees), flip, palm_px, len(seen))


def _up_on_sensor(sighting: Sighting, orientation: Orientation, lean_degrees: float) -> complex:
    outward = math.radians(lean_degrees if sighting.hand == "right" else -lean_degrees)
    up = cmath.rect(1, cmath.phase(sighting.up) + outward)
    return (-up.conjugate() if orientation.flip else up) * cmath.rect(1, -math.radians(orientation.rotation))


def _is_mirrored(plain: list[Sighting], mirrored: list[Sighting]) -> bool | None:
    """Only swipes tell: in a mirror, each reads as the other."""
    votes = [each.mirrored_score - each.score for each in plain]
    votes += [each.score - each.mirrored_score for each in mirrored]
    total = sum(votes)
    return None if abs(total) < max(SEEN_SCORE, MIN_AGREEMENT * sum(map(abs, votes))) else total > 0
