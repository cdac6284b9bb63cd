"""Where everything is at each frame: the head and its camera, the arms, and the body.

The *body* frame has its origin at the camera's nominal place, x to the wearer's right, y forward and
z up. The *camera* frame has x right and y down in the image, and z along the optical axis.
"""

from dataclasses import dataclass

import numpy as np

from gestured_train.simulation.geometry import (
    Array,
    Rng,
    about,
    apply,
    log_uniform,
    sigmoid_ramp,
    unit,
    wander,
)
from gestured_train.simulation.hand import ARM_BONE, INDEX, PALM_BONE, THUMB, Hand, wrist_rotations
from gestured_train.simulation.mesh import Figure, compose, rigid, rounded_solid
from gestured_train.simulation.performer import Script, Span
from gestured_train.simulation.settings import Mount

CLEAR_OF_CHEST = 0.14
"""A hand at least this far ahead of the camera is not hidden by the wearer's chest."""


@dataclass(frozen=True)
class Gait:
    """`stride` swings between -1 and 1 once for each pair of steps, and is 0 when standing."""

    body_to_world: Array
    stride: Array
    bounce: Array


def random_gait(rng: Rng, seconds: Array, walking: bool) -> Gait:
    phase = 2 * np.pi * (rng.uniform(0.75, 1.05) * seconds + rng.random())
    stride, bounce = walking * np.sin(phase), walking * np.sin(2 * phase + rng.uniform(0, 7))
    heading = rng.uniform(0, 7) + wander(rng, seconds, 0.03, 0.2)[:, 0] * log_uniform(rng, 0.003, 0.2)
    turns = about("z", heading + stride * rng.uniform(0, 0.04))
    speed = walking * rng.uniform(0.5, 1.5)
    position = np.cumsum(turns[:, :, 1] * speed * np.gradient(seconds)[:, None], axis=0)
    position += wander(rng, seconds, 0.1, 0.6, 3) * log_uniform(rng, 0.0005, 0.01)
    position[:, 2] += bounce * rng.uniform(0.008, 0.025)
    return Gait(rigid(turns, position), stride, bounce)


def nominal_camera(rng: Rng, mount: Mount) -> Array:
    """The rotation from camera to body with the head at ease: mount, head pitch and sensor roll."""
    tilt = np.radians(mount.tilt_degrees + rng.triangular(-25, 0, 20))
    roll = np.radians(mount.max_roll_degrees) * rng.uniform(-1, 1) * rng.choice([0.3, 1])
    rotation: Array = about("x", tilt + np.pi) @ about("z", roll)
    return rotation


def head_motion(rng: Rng, seconds: Array, camera: Array, gait: Gait) -> Array:
    """Camera-to-body transforms: the head turns about the neck, and the glasses shake on it."""
    speed = np.radians(log_uniform(rng, 0.7, 32))
    angles = wander(rng, seconds, 0.12, 0.9, 3) * (0.5, 0.3, 1)
    rate = np.gradient(angles, seconds, axis=0) * np.exp(0.6 * wander(rng, seconds, 0.1, 0.5))
    rate *= speed / np.linalg.norm(rate, axis=1).mean()
    rate /= np.maximum(np.linalg.norm(rate, axis=1, keepdims=True) / np.radians(85), 1)
    angles = np.cumsum(rate * np.gradient(seconds)[:, None], axis=0)
    angles = 0.5 * np.tanh((angles - angles.mean(axis=0)) / 0.5)
    angles += wander(rng, seconds, 2, 9, 3) * np.radians(log_uniform(rng, 0.003, 0.08))
    angles[:, 0] += gait.bounce * np.radians(rng.uniform(0.2, 1.5))
    turns = about("z", angles[:, 2]) @ about("x", angles[:, 0]) @ about("y", angles[:, 1])
    neck = np.array([0.07, -0.08, -0.1])
    return rigid(turns @ camera, neck - apply(turns, neck))


@dataclass(frozen=True)
class Arm:
    """A right arm in the body frame. `joints` are there too; `local_joints` are in the palm's frame."""

    figure: Figure
    joints: Array
    local_joints: Array
    focus: Array
    """The middle of the thumb and index finger, where the hand's box is centred."""


def random_place(rng: Rng, camera: Array, mount: Mount, side: float = 0.0) -> Array:
    """A point in view, 25 to 60 cm away. A `side` of 1 or -1 keeps to the right or the left."""
    for _ in range(50):
        pixel = rng.uniform(-125, 125, 2) * rng.choice([0.6, 1])
        place: Array = camera @ unit((*pixel, mount.focal_px)) * rng.triangular(0.24, 0.44, 0.63)
        if place[1] > CLEAR_OF_CHEST and place[0] * side >= 0:
            break
    return place


def stage_arm(
    rng: Rng, seconds: Array, hand: Hand, script: Script, gait: Gait, place: Array, palm_down: bool
) -> Arm:
    """Hold a scripted hand at `place`, with the drift and tremor of a real arm."""
    poses = np.concatenate(script.poses)[: len(seconds)]
    effort = np.linalg.norm((poses - poses[0])[:, :2].reshape(len(poses), -1), axis=1, keepdims=True)
    poses = poses + wander(rng, seconds, 0.2, 2, 30).reshape(-1, 5, 6) * log_uniform(rng, 0.001, 0.015)

    # Yaw inward, pitch up, pronation from thumb-up, wrist bend, wrist deviation.
    low, usual, high = np.radians([(-25, -30, -35, -40, -20), (22, 5, 15, -8, -3), (70, 50, 75, 25, 15)])
    angles = np.tile(rng.triangular(low, usual, high), (len(seconds), 1))
    from_elbow = np.arctan2(0.27 - place[0], place[1] + 0.15)
    angles[:, 0] += (from_elbow - angles[0, 0]) * rng.uniform(0, 0.8)
    if palm_down:
        angles[:, 2] = np.radians(rng.uniform(60, 95))
    angles += wander(rng, seconds, 0.08, 0.7, 5) * np.radians(log_uniform(rng, 0.3, 6))
    angles += effort * rng.normal(0, 0.03, 5) * rng.random()
    shift = wander(rng, seconds, 0.08, 0.8, 3) * log_uniform(rng, 0.0005, 0.018)
    shift += wander(rng, seconds, 3, 11, 3) * log_uniform(rng, 0.00003, 0.0005)
    shift += np.outer(gait.bounce, rng.normal(0, (0.002, 0.003, 0.007)))
    shift += np.outer(gait.stride, rng.normal(0, (0.006, 0.012, 0.003)))
    for span in script.flourishes:
        swell = _swell(seconds, span, rng.uniform(0.15, 0.4)) * rng.uniform(0.15, 1)
        hertz = log_uniform(rng, 0.6, 3.5)
        angles += swell * wander(rng, seconds, hertz / 2, hertz, 5) * (0.15, 0.12, 0.45, 0.25, 0.15)
        shift += swell * wander(rng, seconds, hertz / 3, hertz, 3) * rng.uniform(0, 0.04)
    for span in script.absences:
        away = rng.uniform((0.1, -0.5, -0.35), (0.5, -0.3, 0))
        shift += _swell(seconds, span, rng.uniform(0.4, 0.7)) * away

    yaw, pitch, pronation, bend, deviation = angles.T
    wrist = wrist_rotations(bend, deviation)
    turns = about("z", yaw) @ about("x", pitch) @ about("y", np.pi / 2 - pronation) @ wrist
    bones, local = hand.pose(poses, wrist)
    # The thumb-and-index middle moves with the fingers; a box should not.
    focus = local[0, [THUMB, INDEX], 1:].mean(axis=(0, 1))
    palm = rigid(turns, place + shift - apply(turns.mean(axis=0), focus))
    joints = apply(turns[:, None, None], local) + palm[:, None, None, :, 3]
    figure = Figure(hand.mesh, compose(palm[:, None], bones))
    return Arm(figure, joints, local, apply(turns, focus) + palm[..., 3])


def shows_thumb(arm: Arm) -> bool:
    """Whether the camera sees the thumb's track from the side, with the thumb not behind the finger."""
    thumb, index = arm.joints[0, THUMB, 3], arm.joints[0, INDEX]
    along, sight = unit(index[3] - index[1]), unit(thumb)
    outward = thumb - index[2]
    outward = unit(outward - along * (outward @ along))
    return bool(abs(along @ sight) < np.cos(np.radians(45)) and outward @ sight < 0)


def upper_arm(rng: Rng, hand: Hand, arm: Arm) -> Figure:
    forearm = arm.figure.transforms[:, ARM_BONE]
    elbow = apply(forearm[..., :3], hand.elbow) + forearm[..., 3]
    z = unit(np.array([0.24, -0.14, -0.24]) - elbow)
    x = unit(np.cross((0, 1, 0.01), z))
    transforms = rigid(np.stack([x, np.cross(z, x), z], axis=-1), elbow + 0.1 * z)
    return rounded_solid(rng, (0.045, 0.045, 0.15), rng.uniform(0.04, 0.7), transforms)


def phone(rng: Rng, arm: Arm) -> Figure:
    in_palm = rigid(about("z", rng.uniform(0.3, 0.9)), np.array([-0.015, 0.12, -0.035]))
    transforms = compose(arm.figure.transforms[:, PALM_BONE], in_palm)
    return rounded_solid(rng, (0.036, 0.075, 0.005), rng.uniform(0.03, 1.5), transforms, boxiness=0.25)


def torso_and_legs(rng: Rng, gait: Gait, height: float) -> list[Figure]:
    """What a wearer sees of their own body, looking down from `height`."""
    middle, back = rng.uniform(-0.08, 0.08), rng.uniform(0.1, 0.25)
    sway = np.outer(gait.stride, (0.01, 0, 0)) + np.array([middle, -back, -0.58])
    chest = (rng.uniform(0.17, 0.23), rng.uniform(0.09, 0.13), 0.36)
    figures = [rounded_solid(rng, chest, rng.uniform(0.03, 0.7), rigid(np.eye(3), sway), rings=14)]
    trousers, shoes, leg = rng.uniform(0.03, 0.5), rng.uniform(0.02, 0.9), height - 0.8
    for side in (-1, 1):
        swing = about("x", side * gait.stride * 0.38 + rng.uniform(0, 0.25))
        hip = np.array([middle + side * 0.1, -back, -0.75])
        thigh = rigid(swing, hip + apply(swing, np.array([0, 0, -leg / 2])))
        foot = rigid(swing @ about("z", -side * 0.2), hip + apply(swing, np.array([0, 0.07, -leg])))
        figures.append(rounded_solid(rng, (0.075, 0.075, leg / 2), trousers, thigh, boxiness=0.6))
        figures.append(rounded_solid(rng, (0.05, 0.14, 0.04), shoes, foot, rings=6))
    return figures


def _swell(seconds: Array, span: Span, ramp_s: float) -> Array:
    """Rises from 0 to 1 at a span's start, and falls back by its end: `(time, 1)`."""
    inside = np.minimum(seconds - span.start_us / 1e6, span.end_us / 1e6 - seconds)
    return sigmoid_ramp(inside / ramp_s, 5)[:, None]
