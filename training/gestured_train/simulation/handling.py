"""Housework: reaching for things, working with them and putting them down."""

import numpy as np

from gestured_train.simulation import poses
from gestured_train.simulation.fidgets import flourish, take_pose
from gestured_train.simulation.geometry import Array, log_uniform, pick, unit
from gestured_train.simulation.hand import INDEX, MIDDLE, THUMB
from gestured_train.simulation.performer import (
    DEVIATION,
    FRAME_S,
    PRONATION,
    SHIFT,
    UNKNOWN,
    WRIST_BEND,
    Performer,
    Span,
    arm_offset,
    frames_in,
    swell,
)
from gestured_train.simulation.poses import BENDS, with_thumb
from gestured_train.simulation.things import THINGS

_ROAMING = arm_offset((0.25, 0.15, 0.5, 0.22, 0.12), (0.06, 0.05, 0.025))


def use_thing(performer: Performer, briefly: bool = False) -> None:
    """Reach, grasp, work and release. A thing used `briefly` is left below where the hand rests."""
    rng = performer.rng
    grip = pick(rng, THINGS)(rng, performer.hand)
    below = arm_offset(0, unit((*rng.normal(0, 0.6, 2), -1)) * 0.15 * briefly)
    seconds = rng.uniform(0.25, 0.65)
    performer.move_arm(seconds * rng.uniform(1, 1.4), rng.normal(below, _ROAMING * (0.4 if briefly else 1)))
    take_pose(performer, seconds, _loosened(performer, grip.pose, rng.uniform(0.25, 0.9)))
    start_us = performer.move_to(UNKNOWN, rng.uniform(0.12, 0.5), grip.pose, abrupt=True).end_us
    performer.hold(log_uniform(rng, 0.02, 0.25), UNKNOWN)
    for _ in range(1 if briefly else rng.integers(1, 4)):
        pick(rng, {_carry: 3, _scrub: 3, _screw: 1.2, _work_fingers: 2.5})(performer)
    if briefly or rng.random() < 0.6:
        seconds = rng.uniform(0.3, 0.6)
        performer.move_arm(seconds, rng.normal(below, _ROAMING * (0.4 if briefly else 1)))
        performer.hold(seconds, UNKNOWN)
    performer.script.grips.append((grip, Span(UNKNOWN, start_us, performer.now_us)))
    seconds = rng.uniform(0.12, 0.4)
    lifted = performer.arm / 2 + arm_offset(0, (0, -0.04, 0.04))
    performer.move_arm(rng.uniform(0.3, 0.6), arm_offset() if briefly else lifted, seconds / 2)
    performer.move_to(UNKNOWN, seconds, _loosened(performer, grip.pose, rng.uniform(0.3, 0.9)))
    if briefly:
        performer.hold(0.35, UNKNOWN)


def work_bare_handed(performer: Performer) -> None:
    """Wipe, rub, knead or smooth with nothing in the hand."""
    rng = performer.rng
    seconds = rng.uniform(0.25, 0.6)
    pose = poses.relaxed(rng) if rng.random() < 0.7 else poses.straight(rng)
    performer.move_arm(seconds, rng.normal(0, _ROAMING))
    take_pose(performer, seconds, with_thumb(rng, performer.hand, pose, "relaxed", "alongside", "opposed"))
    pick(rng, {_scrub: 2, _work_fingers: 2, _carry: 1})(performer)


def _loosened(performer: Performer, grip: Array, share: float) -> Array:
    rng = performer.rng
    wide = poses.fingers(rng, rng.uniform(0, 25), rng.uniform(5, 30), rng.uniform(2, 9))
    wide = with_thumb(rng, performer.hand, wide, "opposed", "out", "relaxed")
    shares = np.full((5, 1), share)
    shares[MIDDLE:] *= 1 if rng.random() < 0.75 else rng.uniform(0.2, 0.8)
    loose: Array = grip + (wide - grip) * shares
    return loose


def _carry(performer: Performer) -> None:
    """Lift, turn, pour or fold."""
    rng = performer.rng
    seconds, target = rng.uniform(0.3, 0.9), rng.normal(0, _ROAMING * 1.3)
    target[PRONATION] = rng.uniform(-1.4, 1.9) - performer.stance[PRONATION]
    target[PRONATION] *= rng.random()
    target[SHIFT] += (0, 0, 0.04)
    performer.move_arm(seconds, target)
    performer.hold(seconds + log_uniform(rng, 0.02, 0.4), UNKNOWN)


def _scrub(performer: Performer) -> None:
    """A beat of the arm: to and fro to wipe, in circles to stir, up and down to chop."""
    rng = performer.rng
    seconds, hertz = rng.uniform(0.6, 1.8), log_uniform(rng, 1.2, 5)
    first, second = rng.normal(0, arm_offset((0.1, 0.06, 0.15, 0.15, 0.1), (0.03, 0.03, 0.005)), (2, 8))
    match pick(rng, {"wipe": 3, "stir": 2, "chop": 1.5}):
        case "wipe":
            second *= 0.15
        case "chop":
            first, second = arm_offset((0, 0.12, 0, 0.05, 0.15), (0, 0.005, 0.025)), second * 0.2
    times = np.arange(1, frames_in(seconds) + 1) * FRAME_S
    phase = 2 * np.pi * hertz * (times * (1 + rng.normal(0, 0.08) * times))[:, None]
    size = rng.uniform(0.4, 1.5) * min(2 / hertz, 1)
    performer.trace_arm((np.sin(phase) * first + np.cos(phase) * second) * swell(times) * size)
    give = rng.normal(0, rng.uniform(0, 0.06), (5, 6))
    performer.play(UNKNOWN, performer.pose + (np.sin(phase) * swell(times))[:, None] * give)


def _screw(performer: Performer) -> None:
    """Twist, let go a little, twist back and grip again."""
    rng, grip = performer.rng, performer.pose
    twist, seconds = arm_offset(), rng.uniform(0.14, 0.4)
    twist[pick(rng, {PRONATION: 2, DEVIATION: 1, WRIST_BEND: 0.5})] = rng.uniform(0.3, 0.8)
    loose, start = _loosened(performer, grip, rng.uniform(0.03, 0.3)), performer.arm
    for _ in range(rng.integers(1, 5)):
        performer.move_arm(seconds, start + twist / 2)
        performer.hold(seconds, UNKNOWN)
        performer.move_arm(seconds, start - twist / 2)
        performer.move_to(UNKNOWN, seconds * 0.6, loose)
        performer.move_to(UNKNOWN, seconds * 0.6, grip)


def _work_fingers(performer: Performer) -> None:
    """Rub with the thumb, squeeze, or shift the grip."""
    rng, grip, seconds = performer.rng, performer.pose, performer.rng.uniform(0.5, 1.5)
    if rng.random() < 0.7:
        flourish(performer, seconds)
    if rng.random() < 0.5:
        reach = np.zeros((5, 6))
        reach[THUMB] = rng.uniform(-0.2, 0.2, 6)
        reach[INDEX:, BENDS] = rng.uniform(0, 0.25, 3) * rng.uniform(0.3, 1.3, (4, 1))
        performer.wiggle(seconds, reach, rng.uniform(1.5, 5))
        return
    moving = np.array([[1, 0, 0, 0, 0], [0, 1, 1, 1, 1], [1, 1, 1, 1, 1], [0, 1, 0, 0, 0]])[rng.integers(4)]
    for _ in range(beats := rng.integers(1, 4)):
        loose = grip + (_loosened(performer, grip, rng.uniform(0.1, 0.5)) - grip) * moving[:, None]
        performer.move_to(UNKNOWN, seconds / beats / 2, loose)
        performer.move_to(UNKNOWN, seconds / beats / 2, grip)
