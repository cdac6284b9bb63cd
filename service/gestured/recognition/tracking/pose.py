"""Where a crop is cut. Points and vectors are complex numbers: x + iy, in the sensor's pixels."""

from typing import Any, Generic, NamedTuple, TypeVar

Vector = TypeVar("Vector")
"""A complex number, or in the trainer a tensor of them."""


class CropPose(NamedTuple, Generic[Vector]):
    """A hand's place in the middle of a step. The crop's top points from the forearm to the fingers."""

    centre: Vector
    palm: Vector
    """One palm length along the crop's top edge. Dividing by it takes a vector into the crop's frame."""
    velocity: Vector
    """For each step."""


def next_pose(pose: CropPose[Any], shift: Any, speed_up: Any, turn: Any) -> CropPose[Any]:
    """The pose a step later, by stage 5's correction.

    `shift` and `speed_up` are in palm lengths in the crop's frame, and `turn` both turns and scales.
    """
    centre, palm, velocity = pose
    return CropPose(centre + velocity + shift * palm, palm * turn, velocity + speed_up * palm)


def motion_inputs(pose: CropPose[Any], fresh: Any) -> list[Any]:
    """What stage 5 is told of a crop: its velocity, its size, and whether the locator has just placed it."""
    velocity = pose.velocity / pose.palm
    return [velocity.real, velocity.imag, abs(pose.palm) / 64, fresh]
