"""What the camera sees of each hand, and of the things that might be taken for one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gestured.events import SENSOR_SIDE
from gestured_train.simulation.geometry import Array, Rng, carry, compose, wander
from gestured_train.simulation.staging import Arm

_NEAREST = 0.12


@dataclass(frozen=True)
class SeenHand:
    """Pixels in the final image, with a row for each frame."""

    centre: Array
    """A point that is rigid in the palm's frame: `hand.CENTRE`."""
    palm_px: Array
    """The palm's length at the depth of that point, not foreshortened."""
    forearm: Array
    """The point half a palm up the forearm from the wrist."""
    joints: Array
    in_view: Array
    left: bool
    wearers: bool


def pixels(points: Array, focal_px: float) -> Array:
    """Where points of the camera frame are seen."""
    seen: Array = points[..., :2] * focal_px / np.maximum(points[..., 2:], _NEAREST) + SENSOR_SIDE / 2
    return seen


def on_sensor(points: Array, focal_px: float, margin_px: Array | float) -> Array:
    off_centre = np.abs(pixels(points, focal_px) - SENSOR_SIDE / 2).max(axis=-1)
    inside: Array = (off_centre < SENSOR_SIDE / 2 - margin_px) & (points[..., 2] > _NEAREST)
    return inside


def see_hand(arm: Arm, to_camera: Array, focal_px: float, wearers: bool = True) -> SeenHand:
    """`to_camera` leads from the arm's body frame, and reflects it if the hand is a left one."""
    centre = carry(to_camera, arm.centre)
    palm_px = arm.hand.palm_length * focal_px / np.maximum(centre[:, 2], _NEAREST)
    return SeenHand(
        pixels(centre, focal_px),
        palm_px,
        pixels(carry(to_camera, arm.up_forearm(arm.hand.palm_length / 2)), focal_px),
        pixels(carry(compose(to_camera, arm.palm)[:, None, None], arm.local_joints), focal_px),
        on_sensor(centre, focal_px, 0.1 * palm_px),
        left=bool(np.linalg.det(to_camera[0, :, :3]) < 0),
        wearers=wearers,
    )


def see_decoy(
    rng: Rng, seconds: Array, paths: Sequence[Array], focal_px: float, palm_px: float, left: bool
) -> SeenHand:
    """A hand that is never in view, following the first path to stay mostly on the sensor, or roaming."""
    centre = SENSOR_SIDE / 2 + 80 * (wander(rng, seconds, 0.01, 0.1, 2) + rng.normal(0, 0.5, 2))
    for path in paths:
        if on_sensor(path, focal_px, 10).mean() > 0.7:
            centre = pixels(path, focal_px) + rng.normal(0, 0.2 * palm_px, 2)
            break
    centre, heading = np.clip(centre, 10, SENSOR_SIDE - 10), rng.uniform(0, 2 * np.pi)
    return SeenHand(
        centre,
        np.full(len(seconds), palm_px),
        centre + 1.4 * palm_px * np.array([np.cos(heading), np.sin(heading)]),
        np.tile(centre[:, None, None], (1, 5, 4, 1)),
        np.zeros(len(seconds), bool),
        left,
        wearers=True,
    )
