"""Where the camera is, how it moves, and where in its picture the hand is held.

The *body* frame has its origin at the glasses, x to the wearer's right, y forward and z up.
The *camera* frame has x right and y down in the image, and z along the optical axis.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from gestured.events import SENSOR_SIDE
from gestured_train.simulation.geometry import Array, Rng, about, apply, log_uniform, rigid, unit, wander
from gestured_train.simulation.settings import World

_NECK = np.array([0.07, -0.08, -0.1])


@dataclass(frozen=True)
class Gait:
    """`stride` swings between -1 and 1 once for each pair of steps, and is 0 when standing."""

    body_to_world: Array
    stride: Array
    bounce: Array


def random_gait(rng: Rng, seconds: Array, walking: bool, still: bool) -> Gait:
    phase = 2 * np.pi * (rng.uniform(0.75, 1.05) * seconds + rng.random())
    stride, bounce = walking * np.sin(phase), walking * np.sin(2 * phase + rng.uniform(0, 7))
    heading = rng.uniform(0, 7) + wander(rng, seconds, 0.03, 0.2)[:, 0] * log_uniform(rng, 0.003, 0.2)
    turns = about("z", heading + stride * rng.uniform(0, 0.04))
    speed = walking * rng.uniform(0.5, 1.5)
    position = np.cumsum(turns[:, :, 1] * speed * np.gradient(seconds)[:, None], axis=0)
    position += wander(rng, seconds, 0.1, 0.6, 3) * log_uniform(rng, 0.0005, 0.01)
    position[:, 2] += bounce * rng.uniform(0.008, 0.025)
    body_to_world = rigid(turns, position)
    if still:
        body_to_world[:] = body_to_world[0]
    return Gait(body_to_world, stride, bounce)


@dataclass(frozen=True)
class Viewpoint:
    """The camera at ease in the body frame, and the `place` there about which the hand moves."""

    rotation: Array
    position: Array
    focal_px: float
    roll_degrees: float
    place: Array
    facing: bool
    """The camera is not worn: it faces the person, as a webcam does."""
    still: bool

    def exit(self, rng: Rng) -> Array:
        """A shift that takes the hand out of the picture, toward the body."""
        axis, wish = self.rotation[:, 2], rng.uniform((0, -1, -1), (0.8, -0.4, -0.4))
        depth = (self.place - self.position) @ axis
        shift: Array = unit(wish - axis * (wish @ axis)) * (depth * 190 / self.focal_px + 0.12)
        return shift


def random_viewpoint(rng: Rng, world: World, palm_length: float, swipes: bool, works: bool) -> Viewpoint:
    """Those who swipe or work mostly wear the camera as it is meant to be worn."""
    mount = world.mount
    facing = rng.random() < world.facing_chance ** (2 if swipes or works else 1)
    level = rng.random() < world.level_chance ** (2 if swipes else 1)
    still = rng.random() < (0.75 if facing else world.still_chance)
    roll = mount.max_roll_degrees * rng.uniform(-1, 1) * (0.2 if rng.random() < 0.25 else 1)

    low, high = world.palm_px
    palm_px = low * (high / low) ** rng.beta(*((2, 1.7) if facing else (1.9, 5.5) if swipes else (1.6, 3)))
    # A hand that would have to be too near is seen through a longer lens, as in zoomed video.
    nearest = rng.uniform(0.26, 0.6) if facing else rng.uniform(0.22, 0.36)
    depth = max(mount.focal_px * rng.uniform(0.95, 1.05) * palm_length / palm_px, nearest)
    focal_px = palm_px * depth / palm_length
    furthest = np.clip(SENSOR_SIDE / 2 - 0.85 * palm_px, 10, 125)
    position, highest = np.zeros(3), -0.17 if works else 0.03
    for _ in range(50):
        if facing:
            yaw, tilt = rng.normal(180, 15), rng.uniform(60, 110)
        else:
            yaw, tilt = 0, rng.uniform(45, 95) if level else mount.tilt_degrees + rng.triangular(-25, 0, 20)
        rotation = about("z", np.radians(yaw)) @ about("x", np.radians(tilt + 180))
        rotation = rotation @ about("z", np.radians(roll))
        pixel = rng.uniform(-furthest, furthest, 2) * (0.6 if rng.random() < 0.5 else 1)
        place = rotation @ np.array([*pixel / focal_px, 1]) * depth
        if facing:
            position = rng.uniform((-0.05, 0.14, -0.32), (0.3, 0.42, 0.02)) - place
            place = place + position
            break
        # The hand is clear of the chest, no higher than the eyes, and within the arm's reach.
        if place[1] > 0.33 * depth and place[2] < highest and np.linalg.norm(place) < max(0.66, 1.1 * depth):
            break
    return Viewpoint(rotation, position, focal_px, roll, place, facing, still)


def camera_motion(
    rng: Rng,
    seconds: Array,
    viewpoint: Viewpoint,
    gait: Gait,
    degrees_per_s: tuple[float, float],
    heed: float,
) -> Array:
    """Camera-to-body transforms: the head turns about the neck, and the glasses shake on it.

    As `heed` rises from 0 to 1, the camera looks more toward the hand and turns less.
    """
    sight = unit(viewpoint.place - viewpoint.position)
    toward = Rotation.from_rotvec(np.cross(viewpoint.rotation[:, 2], sight) * heed).as_matrix()
    speed = np.radians(log_uniform(rng, *degrees_per_s))
    angles = wander(rng, seconds, 0.12, 0.9, 3) * (0.5, 0.3, 1)
    rate = np.gradient(angles, seconds, axis=0) * np.exp(0.6 * wander(rng, seconds, 0.1, 0.5))
    rate *= speed / np.linalg.norm(rate, axis=1).mean()
    rate /= np.maximum(np.linalg.norm(rate, axis=1, keepdims=True) / np.radians(85), 1)
    angles = np.cumsum(rate * np.gradient(seconds)[:, None], axis=0)
    angles = 0.5 * (1 - heed) * np.tanh((angles - angles.mean(axis=0)) / 0.5)
    angles += wander(rng, seconds, 2, 9, 3) * np.radians(log_uniform(rng, 0.003, 0.08))
    angles[:, 0] += gait.bounce * np.radians(rng.uniform(0.2, 1.5))
    # Whoever films through a long lens, or films themselves, holds the camera more steadily.
    angles *= (not viewpoint.still) * min(190 / viewpoint.focal_px, 1) * (0.3 if viewpoint.facing else 1)
    turns = about("z", angles[:, 2]) @ about("x", angles[:, 0]) @ about("y", angles[:, 1])
    return rigid(turns @ (toward @ viewpoint.rotation), viewpoint.position + _NECK - apply(turns, _NECK))
