"""Aims that are off as the tracker's are, and the truth as it looks from inside their crops.

Here an aim is a row of `Aim`'s fields.
"""

import numpy as np

from gestured.events import SENSOR_SIDE
from gestured.recognition.tracking.crop import CROP_SHARE, Aim
from gestured_train.simulation.geometry import Array, Rng, apply
from gestured_train.simulation.gestures import CLASSES, GESTURES, MIRRORS
from gestured_train.simulation.labelling import THUMB_MIRROR, TRUTH_DTYPE
from gestured_train.simulation.performer import UNTRACKED
from gestured_train.simulation.shards import PATCH_REACH

CROP_DTYPE = np.dtype(
    [*TRUTH_DTYPE.descr, ("aim", "f4", len(Aim._fields)), ("correction", "f4", 6), ("lost", "?")]
)

READABLE, FINDABLE = 0.45, 0.75
"""How many box sides off a crop may be and still show a gesture, and still show where the hand is."""

# Spreads for a hand that is held, one that was just found, and one that is all but lost.
_PLACE, _SCALE, _HEADING = np.array([(0.055, 0.13, 0.38), (0.07, 0.14, 0.2), (0.14, 0.42, 0.7)])
_WRONG_HAND, _UNKNOWN_VELOCITY = np.array([(0.01, 0.15, 0.35), (0.03, 0.6, 0.7)])
_MIRRORED = np.array([*(CLASSES.index(MIRRORS.get(name, name)) for name in CLASSES), -1])


def mirror_truth(truth: Array) -> Array:
    """The truth of the same steps with the sensor's image flipped from left to right."""
    mirrored = _mirror_labels(truth)
    mirrored["box"][:, 0] = SENSOR_SIDE - truth["box"][:, 0]
    mirrored["landmarks"][..., 0] = SENSOR_SIDE - truth["landmarks"][..., 0]
    mirrored["heading"] *= -1
    mirrored["velocity"][:, 0] *= -1
    return mirrored


def room(reaches: Array) -> Array:
    """How many box sides off a crop can be within its patch."""
    return reaches - CROP_SHARE * 0.56


def jittered_aims(
    rng: Rng, truth: Array, reaches: Array, found_share: float, slack: Array | float = 1
) -> Array:
    """`found_share` of the aims are as rough as the locator's. Half of those in wide patches are worse.

    The rest are of a hand that is held, and `slack` multiplies their errors.
    """
    count, (_, _, side) = len(truth), truth["box"].T
    kind = np.where((reaches > PATCH_REACH) & (rng.random(count) < 0.5), 2, rng.random(count) < found_share)
    slack = np.where(kind == 0, slack, 1.0)
    speed = np.linalg.norm(truth["velocity"], axis=1, keepdims=True)
    slip = rng.normal(0, (0.22 * speed + 0.22) * slack[:, None], (count, 2))
    limit = (room(reaches) * side)[:, None]
    offset = np.clip(rng.normal(0, (_PLACE[kind] * slack * side)[:, None], (count, 2)) + slip, -limit, limit)
    known = rng.random(count) >= _UNKNOWN_VELOCITY[kind]
    return np.column_stack(
        [
            truth["box"][:, :2] + offset,
            side * np.exp(np.clip(rng.normal(0, _SCALE[kind] * slack**1.5), -0.4, 0.3)),
            truth["heading"] + rng.normal(0, _HEADING[kind] * slack),
            truth["left"] ^ (rng.random(count) < _WRONG_HAND[kind] * slack**3),
            (truth["velocity"] + slip) * known[:, None],
        ]
    )


def nudged(rng: Rng, aims: Array) -> Array:
    """The aims, moved, scaled and turned just enough to give other pixels."""
    moved = aims.astype(float)
    moved[:, :2] += rng.normal(0, 0.02, (len(aims), 2)) * aims[:, 2:3]
    moved[:, 2] *= np.exp(rng.normal(0, 0.04, len(aims)))
    moved[:, 3] += rng.normal(0, 0.06, len(aims))
    return moved


def truth_in_crops(truth: Array, following: Array, aims: Array) -> Array:
    """Rows of `CROP_DTYPE`. `following` is the truth a step later, which `correction` leads to.

    Landmarks run from 0 to 1 across the crop, and all but the knuckle's move as if the knuckle were still.
    """
    centre, (side, heading, left), velocity = aims[:, :2], aims[:, 2:5].T, aims[:, 5:]
    flip, cosine, sine = 1 - 2 * left, np.cos(heading) / side, np.sin(heading) / side
    to_crop = np.stack([flip * cosine, flip * sine, -sine, cosine], axis=1).reshape(-1, 2, 2)
    seen = np.zeros(len(truth), CROP_DTYPE)
    seen[list(TRUTH_DTYPE.fields or ())] = np.where(left > 0, _mirror_labels(truth), truth)
    seen["aim"] = aims

    origins = centre[:, None] - np.arange(truth["landmarks"].shape[1])[:, None] * velocity[:, None]
    marks = apply(to_crop[:, None, None], truth["landmarks"] - origins[:, :, None]) / CROP_SHARE + 0.5
    marks[:, :, :-1] -= marks[:, :, -1:] - marks[:, 1:2, -1:]
    seen["landmarks"] = marks
    seen["correction"] = np.column_stack(
        [
            apply(to_crop, following["box"][:, :2] - centre - velocity),
            np.log(following["box"][:, 2] / side),
            flip * ((following["heading"] - heading + np.pi) % (2 * np.pi) - np.pi),
            apply(to_crop, following["velocity"] - velocity),
        ]
    )
    off = np.linalg.norm(truth["box"][:, :2] - centre, axis=1) / truth["box"][:, 2]
    seen["lost"] = ~truth["in_view"] | (off > FINDABLE)
    seen["in_view"] &= off <= READABLE
    unread = ~seen["in_view"]
    seen["tolerated"] = np.where(unread & (seen["label"] < len(GESTURES)), seen["label"], seen["tolerated"])
    seen["label"][unread] = CLASSES.index(UNTRACKED)
    return seen


def _mirror_labels(truth: Array) -> Array:
    mirrored = truth.copy()
    mirrored["label"], mirrored["tolerated"] = _MIRRORED[truth["label"]], _MIRRORED[truth["tolerated"]]
    mirrored["left"] = ~truth["left"]
    mirrored["thumb"] *= THUMB_MIRROR
    return mirrored
