"""Where an arm is at each frame, in the body's frame, with the things that it holds."""

from dataclasses import dataclass

import numpy as np

from gestured_train.simulation.activity import Performance
from gestured_train.simulation.geometry import (
    Array,
    Rng,
    about,
    apply,
    carry,
    compose,
    log_uniform,
    pointing,
    rigid,
    unit,
    wander,
)
from gestured_train.simulation.hand import ARM_BONE, CENTRE, Hand
from gestured_train.simulation.mesh import Figure, Solid
from gestured_train.simulation.performer import ANGLES, FRAME_US, PRONATION, SHIFT, Performer
from gestured_train.simulation.stance import palm_turns
from gestured_train.simulation.viewpoint import Gait

SHOULDER = np.array([0.21, -0.14, -0.27])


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

    turns, wrist = palm_turns(angles)
    bones, local = hand.pose(poses, wrist)
    to_centre = palm_turns(performer.stance[None])[0][0] @ CENTRE * hand.palm_length
    palm = rigid(turns, place + shift - to_centre)
    figure = Figure(hand.mesh, bones, hand.capsules()).within(palm)
    figures = [figure, _upper_arm(rng, hand, figure), *_things(rng, seconds, performance, palm)]
    return Arm(hand, figures, palm, local)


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
