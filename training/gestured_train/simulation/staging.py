"""Where an arm is at each frame, in the body's frame, with the things that it holds."""

from dataclasses import dataclass

import numpy as np

from gestured_train.simulation.activity import Activity, Performance
from gestured_train.simulation.geometry import (
    Array,
    Rng,
    about,
    apply,
    carry,
    compose,
    log_uniform,
    pick,
    pointing,
    rigid,
    unit,
    wander,
)
from gestured_train.simulation.hand import ARM_BONE, CENTRE, INDEX, THUMB, Hand, wrist_rotations
from gestured_train.simulation.mesh import Figure, Solid
from gestured_train.simulation.performer import ANGLES, FRAME_US, PITCH, PRONATION, SHIFT, YAW, Performer
from gestured_train.simulation.settings import View
from gestured_train.simulation.viewpoint import Gait

SHOULDER = np.array([0.21, -0.14, -0.27])

_STANCES = {
    "at ease": [(-25, -30, -35, -40, -20), (22, 5, 15, -8, -3), (70, 50, 75, 25, 15)],
    "any": [(-25, -20, -135, -50, -22), (25, 15, -15, -10, -3), (80, 90, 115, 30, 18)],
    "raised": [(-45, 20, -130, -55, -22), (20, 70, 70, -12, -3), (90, 105, 125, 25, 18)],
    "working": [(-20, -35, -70, -40, -25), (28, -3, 60, -10, -5), (80, 40, 110, 25, 15)],
    "typing": [(-10, -10, 60, -25, -20), (15, 3, 78, -8, -5), (40, 20, 95, 10, 10)],
}
"""The least, the usual and the greatest of an arm's five angles, in degrees."""


@dataclass(frozen=True)
class Arm:
    """A right arm. `local_joints` are in the palm's frame, and the rest is in the body's."""

    hand: Hand
    figures: list[Figure]
    """The hand with its forearm, the upper arm, and any things."""
    palm: Array
    local_joints: Array

    @property
    def centre(self) -> Array:
        return carry(self.palm, CENTRE * self.hand.palm_length)

    def up_forearm(self, metres: float) -> Array:
        return carry(self.figures[0].transforms[:, ARM_BONE], unit(self.hand.elbow) * metres)


def view_of(toward_camera: Array) -> View:
    """The side of the hand that is seen, from the direction of the camera in the palm's frame."""
    x, _, z = toward_camera
    if abs(z) > abs(x):
        return "back" if z > 0 else "palm"
    return "little-finger side" if x > 0 else "thumb side"


def shows_track(joints: Array, toward_camera: Array) -> bool:
    """Whether the camera sees the index finger from the side, with the thumb's tip not behind it."""
    thumb, index = joints[THUMB, 3], joints[INDEX]
    along, outward = unit(index[3] - index[1]), thumb - index[2]
    outward -= along * (outward @ along)
    return bool(abs(along @ toward_camera) < np.cos(np.radians(45)) and outward @ toward_camera > 0)


def random_stance(performer: Performer, activity: Activity, place: Array, camera: Array) -> Array:
    """An arm's angles at rest: to work, to show a camera at `camera` the thumb's track, or in any view."""
    rng, world = performer.rng, performer.world
    heedless, view = rng.random() < world.heedless_chance, pick(rng, world.views)
    is_high = place[2] > -0.6 * np.hypot(*place[:2]) or camera[1] > place[1]
    kind = "raised" if is_high and rng.random() < 0.8 else "any"
    if activity in ("typing", "handling"):
        kind = "typing" if activity == "typing" else "working"
    elif activity == "scrolling" or (performer.swipes and not is_high and (heedless or rng.random() < 0.8)):
        kind = "at ease"
    stances: Array = rng.triangular(*np.radians(_STANCES[kind]), (60, 5))
    from_elbow = np.arctan2(0.27 - place[0], place[1] + 0.15)
    stances[:, YAW] += (from_elbow - stances[:, YAW]) * rng.uniform(0, 0.8) * np.cos(stances[:, PITCH])
    turns = _turns(stances)[0]
    sights = unit(camera - place) @ turns
    joints = performer.hand.pose(performer.pose[None], np.eye(3)[None])[1][0]
    # The forearm must not run through the camera, nor hide the hand from it.
    for number in np.flatnonzero(sights[:, 1] > -0.85):
        if performer.swipes:
            suits = (heedless and kind == "at ease") or shows_track(joints, sights[number])
        else:
            suits = kind not in ("any", "raised") or view_of(sights[number]) == view
        if suits:
            return np.array(stances[number])
    return np.array(stances[0])


def stage_arm(
    rng: Rng, seconds: Array, performer: Performer, performance: Performance, gait: Gait, place: Array
) -> Arm:
    """Hold a performing hand about `place`, with the drift and tremor of a real arm."""
    hand, poses = performer.hand, performance.poses
    effort = np.linalg.norm((poses - poses[0])[:, :2].reshape(len(poses), -1), axis=1, keepdims=True)
    angles = performer.stance + performance.arm[:, ANGLES]
    angles += wander(rng, seconds, 0.08, 0.7, 5) * np.radians(log_uniform(rng, 0.3, 6))
    angles += effort * rng.normal(0, 0.03, 5) * rng.random()
    angles[:, PRONATION] = np.clip(angles[:, PRONATION], -2.6, 2.4)
    shift = performance.arm[:, SHIFT] + wander(rng, seconds, 0.08, 0.8, 3) * log_uniform(rng, 0.0005, 0.018)
    shift += wander(rng, seconds, 3, 11, 3) * log_uniform(rng, 0.00003, 0.0005)
    shift += np.outer(gait.bounce, rng.normal(0, (0.002, 0.003, 0.007)))
    shift += np.outer(gait.stride, rng.normal(0, (0.006, 0.012, 0.003)))

    turns, wrist = _turns(angles)
    bones, local = hand.pose(poses, wrist)
    to_centre = _turns(performer.stance[None])[0][0] @ CENTRE * hand.palm_length
    palm = rigid(turns, place + shift - to_centre)
    figure = Figure(hand.mesh, bones, hand.capsules()).within(palm)
    figures = [figure, _upper_arm(rng, hand, figure), *_things(rng, seconds, performance, palm)]
    return Arm(hand, figures, palm, local)


def _turns(angles: Array) -> tuple[Array, Array]:
    """The palm's rotations in the body's frame, and in the forearm's."""
    yaw, pitch, pronation, bend, deviation = angles.T
    wrist = wrist_rotations(bend, deviation)
    return about("z", yaw) @ about("x", pitch) @ about("y", np.pi / 2 - pronation) @ wrist, wrist


def _upper_arm(rng: Rng, hand: Hand, figure: Figure) -> Figure:
    elbow = carry(figure.transforms[:, ARM_BONE], hand.elbow)
    half = max(float(np.median(np.linalg.norm(SHOULDER - elbow, axis=1))) / 2, 0.12)
    solid = Solid((0.043, 0.043, half + 0.045), (0, 0, half), ends=0.4, taper=0.12)
    return solid.figure(rng, rng.uniform(0.04, 0.7), rigid(pointing(SHOULDER - elbow, (0, 1, 0.01)), elbow))


def _things(rng: Rng, seconds: Array, performance: Performance, palm: Array) -> list[Figure]:
    """Each thing waits where it will be grasped and stays where it was left, but not for long."""
    figures, frames = [], np.arange(len(palm))
    for grip, span in performance.grips:
        if span.start_us // FRAME_US >= len(palm):
            continue
        held = np.clip(frames, span.start_us // FRAME_US, span.end_us // FRAME_US)
        transforms = compose(palm[held], grip.in_palm)
        # Lest they pile up round the hand, they are slid away.
        away = 0.2 * np.maximum(np.abs(seconds - seconds[held]) - 0.8, 0) ** 2
        transforms[..., 3] += np.outer(
            away, apply(about("z", rng.uniform(-1.8, 1.8)), np.array([0, 1, -0.3]))
        )
        figures += [solid.figure(rng, log_uniform(rng, 0.03, 1), transforms, 11) for solid in grip.solids]
    return figures
