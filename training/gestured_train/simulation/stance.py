"""How an arm is held at rest, and so what the camera sees of the hand."""

import numpy as np

from gestured_train.simulation import Activity
from gestured_train.simulation.geometry import Array, about, pick, unit
from gestured_train.simulation.hand import INDEX, MIDDLE, THUMB, wrist_rotations
from gestured_train.simulation.performer import PITCH, YAW, Performer
from gestured_train.simulation.settings import View

_STANCES = {
    "at ease": [(-25, -30, -35, -40, -20), (22, 5, 15, -8, -3), (70, 50, 75, 25, 15)],
    "any": [(-25, -20, -135, -50, -22), (25, 15, -15, -10, -3), (80, 90, 115, 30, 18)],
    "raised": [(-45, 20, -130, -55, -22), (20, 70, 70, -12, -3), (90, 105, 125, 25, 18)],
    "working": [(-20, -35, -70, -40, -25), (28, -3, 60, -10, -5), (80, 40, 110, 25, 15)],
    "typing": [(-10, -10, 60, -25, -20), (15, 3, 78, -8, -5), (40, 20, 95, 10, 10)],
}
"""The least, the usual and the greatest of an arm's five angles, in degrees."""

_LEAST_SEEN = 0.012


def palm_turns(angles: Array) -> tuple[Array, Array]:
    """The palm's rotations in the body's frame, and in the forearm's."""
    yaw, pitch, pronation, bend, deviation = angles.T
    wrist = wrist_rotations(bend, deviation)
    return about("z", yaw) @ about("x", pitch) @ about("y", np.pi / 2 - pronation) @ wrist, wrist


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
    least, usual, greatest = np.radians(_STANCES[kind])
    stances = rng.triangular(least, usual, greatest, (100, 5))
    from_elbow = np.arctan2(0.27 - place[0], place[1] + 0.15)
    stances[:, YAW] += (from_elbow - stances[:, YAW]) * rng.uniform(0, 0.8) * np.cos(stances[:, PITCH])
    turns, wrists = palm_turns(stances)
    sights = unit(camera - place) @ turns
    joints, shows_pinch = performer.hand.joints_of(performer.pose), _shows_pinch(performer, sights)
    elbows = place - 0.34 * (turns @ wrists.swapaxes(-1, -2))[..., 1]
    awkward = (elbows[:, 2] > -0.2) | (elbows[:, 0] < -0.08)
    # Seen end on, the forearm or the fingers would hide the rest.
    side_on = np.flatnonzero(np.abs(sights[:, 1]) < rng.uniform(0.65, 0.9))
    for number in side_on[awkward[side_on].argsort(kind="stable")]:
        if performer.swipes:
            suits = (heedless and kind == "at ease") or shows_track(joints, sights[number])
        else:
            suits = kind not in ("any", "raised") or (shows_pinch[number] and view_of(sights[number]) == view)
        if suits:
            return np.array(stances[number])
    return np.array(stances[shows_pinch.argmax()])


def _shows_pinch(performer: Performer, sights: Array) -> Array:
    """For each direction of the camera, whether it sees either tip travel, clear of the rest of the hand."""
    opened, closed = (performer.hand.joints_of(pose) for pose in performer.pinch)
    palm = opened[INDEX:, None, 0] * np.linspace(0.2, 1, 5)[:, None]
    others = np.concatenate([opened[MIDDLE:, 1:], (opened[MIDDLE:, 1:] + opened[MIDDLE:, :3]) / 2], axis=1)
    balls = np.concatenate([palm.reshape(-1, 3), others.reshape(-1, 3)])
    radii = np.where(np.arange(len(balls)) < palm.size // 3, 0.016, 0.009)[:, None]
    shown = np.zeros(len(sights), bool)
    for digit in (THUMB, INDEX):
        offsets, travel = balls - opened[digit, 3], closed[digit, 3] - opened[digit, 3]
        ahead = offsets @ sights.T
        hidden = ((ahead > 0) & ((offsets**2).sum(axis=1)[:, None] - ahead**2 < radii**2)).any(axis=0)
        shown |= ~hidden & (np.linalg.norm(np.cross(travel, sights), axis=1) > _LEAST_SEEN)
    return shown
