"""Movements of an empty hand that are not gestures, many of them nearly so."""

import numpy as np

from gestured_train.simulation import poses
from gestured_train.simulation.geometry import Array, log_uniform, pick
from gestured_train.simulation.gestures import get_ready
from gestured_train.simulation.hand import (
    BASE_BEND,
    INDEX,
    LITTLE,
    MIDDLE,
    MIDDLE_BEND,
    RING,
    SPREAD,
    THUMB,
    TIP_BEND,
)
from gestured_train.simulation.performer import PRONATION, UNKNOWN, Performer, arm_offset
from gestured_train.simulation.pinches import oppose
from gestured_train.simulation.poses import BENDS, everyday_pose, fingers, with_thumb


def rest(performer: Performer) -> None:
    rng = performer.rng
    performer.hold(rng.uniform(0.7, 1.8) if rng.random() < 0.05 else log_uniform(rng, 0.05, 0.55))


def take_pose(performer: Performer, seconds: float, pose: Array) -> None:
    """The thumb keeps out of the fingers' way: last to close, and first to open."""
    lag = performer.rng.uniform(1.2, 5)
    closing = (pose - performer.pose)[INDEX, BENDS].sum() > 0
    performer.move_to(UNKNOWN, seconds, pose, thumb_lag=lag if closing else 1 / lag)


def flourish(performer: Performer, seconds: float) -> None:
    """Let the wrist and arm move freely for a while."""
    rng = performer.rng
    reach = arm_offset((0.15, 0.12, 0.45, 0.25, 0.15), rng.uniform(0, 0.04)) * rng.uniform(0.15, 1)
    performer.shake_arm(seconds, reach, log_uniform(rng, 0.6, 3.5))


def _maybe_settle(performer: Performer) -> None:
    if performer.rng.random() < 0.5:
        performer.settle(UNKNOWN, performer.rng.uniform(0.25, 0.7))


def _there_and_back(performer: Performer, pose: Array) -> None:
    """Go to `pose` and return, as briskly and as often as a pinch might."""
    rng, start = performer.rng, performer.pose
    repeats = pick(rng, {1: 7, 2: 2, 3: 1})
    for _ in range(repeats):
        seconds = performer.duration(0.1, 0.5 if repeats == 1 else 0.22)
        performer.move_arm(seconds * 1.3, performer.arm + performer.recoil)
        take_pose(performer, seconds, pose)
        performer.hold(log_uniform(rng, 0.01, 0.5 / repeats**2), UNKNOWN)
        performer.move_arm(seconds * 1.3, performer.arm - performer.recoil)
        take_pose(performer, seconds * rng.uniform(0.8, 1.3), start)


def _open_up(performer: Performer) -> None:
    """Straighten the other fingers, unless they are free already."""
    rng = performer.rng
    if performer.along is not None or performer.pose[MIDDLE, MIDDLE_BEND] > 0.9:
        pose = poses.straight(rng) if rng.random() < 0.65 else poses.relaxed(rng)
        take_pose(performer, rng.uniform(0.2, 0.5), with_thumb(rng, performer.hand, pose, "out", "relaxed"))
        performer.hold(log_uniform(rng, 0.02, 0.3), UNKNOWN)


def change_pose(performer: Performer) -> None:
    rng = performer.rng
    for _ in range(rng.integers(1, 3)):
        seconds = rng.uniform(0.15, 0.7)
        if rng.random() < 0.55:
            flourish(performer, seconds + 0.4)
        take_pose(performer, seconds, everyday_pose(rng, performer.hand))
        performer.hold(log_uniform(rng, 0.03, 0.5), UNKNOWN)
    _maybe_settle(performer)


def near_miss(performer: Performer) -> None:
    """Begin a pinch, and stop at least 1.5 cm short."""
    get_ready(performer)
    way = performer.pose + (performer.pinch.closed - performer.pose) * np.linspace(0, 1, 30)[:, None, None]
    gaps = performer.hand.gap(way)
    short = performer.rng.uniform(0.017, max(0.6 * gaps[0], 0.018))
    _there_and_back(performer, way[max(int(np.argmax(gaps < short)) - 1, 0)])


def touch_other_finger(performer: Performer) -> None:
    """One of them, or several in turn."""
    _open_up(performer)
    for _ in range(pick(performer.rng, {1: 2, 2: 1, 3: 1})):
        _touch(performer, pick(performer.rng, {MIDDLE: 3, RING: 2, LITTLE: 1.2}))


def _touch(performer: Performer, finger: int) -> None:
    rng, hand = performer.rng, performer.hand
    pose = oppose(rng, hand, performer.pose, finger)
    travel = pose[finger, BENDS] - performer.pose[finger, BENDS]
    for other in {INDEX, MIDDLE, RING, LITTLE} - {finger}:
        pose[other, BENDS] += travel * rng.uniform(0, 0.25 if other == INDEX else 0.6) ** abs(other - finger)
    if hand.gap(pose) > 0.02:
        _there_and_back(performer, pose)


def clench(performer: Performer) -> None:
    """Make a fist or a claw, and open it."""
    rng, hand = performer.rng, performer.hand
    _open_up(performer)
    match pick(rng, {"thumb over": 3, "thumb out": 1, "claw": 1}):
        case "thumb over":
            pose = poses.fist(rng, hand)
        case "thumb out":
            pose = with_thumb(rng, hand, poses.curled(rng), "out", "relaxed")
        case _:
            pose = fingers(rng, rng.uniform(0, 60), rng.uniform(10, 80))
            pose[THUMB] = performer.pose[THUMB]
    _there_and_back(performer, pose)


def move_one_digit(performer: Performer) -> None:
    """Curl or tap the index finger alone, or fold the thumb alone."""
    rng, hand = performer.rng, performer.hand
    if performer.along is not None or rng.random() < 0.3:
        take_pose(
            performer, rng.uniform(0.2, 0.5), poses.extended(rng, hand, (1, 0, 0, 0), rng.random() < 0.6)
        )
    pose = performer.pose.copy()
    if rng.random() < 0.6:
        pose[INDEX] = fingers(rng, rng.uniform(10, 60), rng.uniform(10, 95))[INDEX]
    else:
        pose = with_thumb(rng, hand, pose, "across", "alongside", "opposed", "out")
    if hand.gap(pose) > 0.02:
        _there_and_back(performer, pose)


def count(performer: Performer) -> None:
    rng = performer.rng
    numbers = np.arange(rng.integers(0, 3), rng.integers(4, 7))
    for number in numbers[:: rng.choice([-1, 1])]:
        pose = poses.extended(rng, performer.hand, np.arange(4) < number, number == 5)
        take_pose(performer, rng.uniform(0.14, 0.35), pose)
        performer.hold(rng.uniform(0.03, 0.3), UNKNOWN)


def turn_over(performer: Performer) -> None:
    """Turn the hand, which brings the thumb across the index finger in the picture, and turn it back."""
    rng = performer.rng
    if rng.random() < 0.4:
        _open_up(performer)
    turned = arm_offset(rng.normal(0, 0.12, 5), rng.normal(0, 0.015, 3))
    far_side = rng.uniform(0.3, 1.8) if performer.stance[PRONATION] < 0 else rng.uniform(-1.9, -0.4)
    turned[PRONATION] = far_side - performer.stance[PRONATION]
    for target in (turned, arm_offset(rng.normal(0, 0.06, 5))):
        seconds = rng.uniform(0.22, 0.7)
        performer.move_arm(seconds, target)
        if performer.along is None:
            performer.move_to(UNKNOWN, seconds, performer.pose + rng.normal(0, 0.05, (5, 6)))
        else:
            performer.hold(seconds, UNKNOWN)
        performer.hold(log_uniform(rng, 0.02, 0.4), UNKNOWN)


def move_arm(performer: Performer) -> None:
    """Turn the wrist and shift the arm with the fingers still, or wave an open hand."""
    rng, seconds = performer.rng, performer.rng.uniform(0.4, 1.3)
    if rng.random() < 0.3:
        _open_up(performer)
        performer.shake_arm(seconds, arm_offset((0.2, 0.05, 0.2, 0.2, 0.25), 0.02), rng.uniform(2.5, 4.5))
    else:
        flourish(performer, seconds)
    performer.hold(seconds, UNKNOWN)


def point(performer: Performer) -> None:
    """Point at things, or poke them."""
    rng, pose = performer.rng, poses.extended(performer.rng, performer.hand, (1, 0, 0, 0), False)
    if rng.random() < 0.5:
        pose[MIDDLE:] = fingers(rng, rng.uniform(25, 60), rng.uniform(45, 85))[MIDDLE:]
        pose = with_thumb(rng, performer.hand, pose, "relaxed", "alongside", "out")
    for _ in range(rng.integers(1, 4)):
        seconds = rng.uniform(0.2, 0.6)
        performer.move_arm(seconds, rng.normal(0, arm_offset((0.2, 0.15, 0.2, 0.2, 0.1), 0.04)))
        pose[INDEX] = fingers(rng, rng.uniform(0, 45), rng.uniform(0, 30))[INDEX]
        take_pose(performer, seconds, pose)
        performer.hold(log_uniform(rng, 0.02, 0.4), UNKNOWN)
    performer.move_arm(rng.uniform(0.3, 0.6), arm_offset())
    performer.settle(UNKNOWN, rng.uniform(0.3, 0.7))


def stir_thumb(performer: Performer) -> None:
    """Movements of the thumb on its track that are too short, too slow or too high to be a swipe."""
    rng = performer.rng
    if performer.along is None:
        performer.settle(UNKNOWN, rng.uniform(0.3, 0.7))
    match rng.choice(["twitch", "creep", "raise"]):
        case "twitch":
            for _ in range(rng.integers(1, 4)):
                performer.slide(UNKNOWN, rng.uniform(0.1, 0.4), rng.uniform(-0.003, 0.003))
        case "creep":
            performer.slide(UNKNOWN, rng.uniform(0.7, 1.3), rng.uniform(-0.014, 0.014))
            performer.settle(UNKNOWN, rng.uniform(0.7, 1.3))
        case _:
            lift = rng.uniform(0.005, 0.03)
            performer.slide(UNKNOWN, rng.uniform(0.15, 0.5), rng.normal(0, 0.002), lift=lift)
            performer.hold(log_uniform(rng, 0.02, 0.6), UNKNOWN)
            performer.along = None
            performer.settle(UNKNOWN, rng.uniform(0.15, 0.5))


def stir_fingers(performer: Performer) -> None:
    rng, reach = performer.rng, np.zeros((5, 6))
    if rng.random() < 0.5:
        take_pose(performer, rng.uniform(0.25, 0.6), everyday_pose(rng, performer.hand))
    if performer.along is None:
        reach[THUMB] = rng.uniform(-0.2, 0.2, 6)
        reach[INDEX, [BASE_BEND, MIDDLE_BEND]] = rng.uniform(0, 0.35, 2)
    reach[MIDDLE:, [BASE_BEND, MIDDLE_BEND]] = rng.uniform(0.05, 0.45, 2)
    performer.wiggle(rng.uniform(0.6, 1.6), reach, rng.uniform(1, 4))
    _maybe_settle(performer)


def leave(performer: Performer) -> None:
    """Drop out of view, and come back."""
    rng, (out_s, back_s) = performer.rng, performer.rng.uniform(0.35, 0.7, 2)
    performer.move_arm(out_s, arm_offset(rng.normal(0, (0.2, 0.3, 0.6, 0.2, 0.1)), performer.exit))
    take_pose(performer, out_s, everyday_pose(rng, performer.hand) if rng.random() < 0.6 else performer.pose)
    performer.hold(rng.uniform(0.05, 0.6), UNKNOWN)
    performer.move_arm(back_s, arm_offset(0, rng.normal(0, 0.01, 3)))
    performer.settle(UNKNOWN, back_s)


def type_keys(performer: Performer) -> None:
    rng, reach = performer.rng, np.zeros((5, 6))
    pose = fingers(rng, rng.uniform(10, 30), rng.uniform(25, 50), 5)
    performer.move_to(UNKNOWN, 0.3, with_thumb(rng, performer.hand, pose, "relaxed"))
    reach[:, BASE_BEND] = rng.uniform(0.1, 0.35, 5)
    seconds = rng.uniform(1, 3)
    performer.shake_arm(seconds, arm_offset(0.03, 0.006) * rng.random(), 3)
    performer.wiggle(seconds, reach, rng.uniform(3, 6))


def scroll(performer: Performer) -> None:
    """Flick and tap a thumb over a phone that lies across the fingers."""
    rng, grip = performer.rng, performer.pose.copy()
    grip[THUMB] = 0
    grip[THUMB, [SPREAD, BASE_BEND, MIDDLE_BEND, TIP_BEND]] = rng.uniform(
        (0, -0.1, 0, 0), (0.4, 0.3, 0.5, 0.9)
    )
    performer.move_to(UNKNOWN, rng.uniform(0.12, 0.5), grip)
    performer.hold(log_uniform(rng, 0.02, 0.8), UNKNOWN)
