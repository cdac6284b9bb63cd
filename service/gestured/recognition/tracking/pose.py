"""Where a crop is cut. Points and vectors are complex numbers: x + iy, in the sensor's pixels."""

from typing import Any, NamedTuple


class CropPose[Vector](NamedTuple):
    """A hand's place in the middle of a step. The crop's top points from the forearm to the fingers.

    A vector is a complex number, or in the trainer a tensor of them.
    """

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


def leaned(pose: CropPose[Any], toward: CropPose[Any], share: Any) -> CropPose[Any]:
    """The pose moved by `share` of the way toward the locator's, which keeps small errors from adding up."""
    heading = pose.palm / abs(pose.palm) * (1 - share) + toward.palm / abs(toward.palm) * share + 1e-6
    palm_px = abs(pose.palm) + share * (abs(toward.palm) - abs(pose.palm))
    centre = pose.centre + share * (toward.centre - pose.centre)
    return CropPose(centre, heading / abs(heading) * palm_px, pose.velocity)


def motion_inputs(pose: CropPose[Any], fresh: Any) -> list[Any]:
    """What stage 5 is told of a crop: its velocity, its size, and whether the locator has just placed it."""
    velocity = pose.velocity / pose.palm
    return [velocity.real, velocity.imag, abs(pose.palm) / 64, fresh]
