"""Things to hold, and the grips that fit them. Everything is in the palm's frame."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from gestured_train.simulation import poses
from gestured_train.simulation.geometry import Array, Rng, about, log_uniform, pointing, rigid, unit
from gestured_train.simulation.hand import INDEX, LITTLE, MIDDLE, SPREAD, THUMB, Hand
from gestured_train.simulation.mesh import Solid
from gestured_train.simulation.pinches import oppose
from gestured_train.simulation.poses import BENDS, fingers, with_thumb

_FURTHEST_BENDS = np.radians((85, 100, 65))


class Grip(NamedTuple):
    """A thing made of `solids`, the transform that puts it in the palm, and the pose that holds it."""

    solids: list[Solid]
    in_palm: Array
    pose: Array


def _wrap(rng: Rng, hand: Hand, radius: float, solids: list[Solid]) -> Grip:
    """Curl the fingers round a cylinder that lies across the palm. Its z axis leaves by the thumb."""
    index, little = hand.joints[[INDEX, LITTLE], 0]
    axis = unit((-1, (index - little)[1] / (little - index)[0] * rng.uniform(0.3, 1.2), 0))
    centre = (index + little) / 2 + (0, rng.uniform(-0.004, 0.016), -radius - rng.uniform(0.014, 0.02))
    pose = fingers(rng, 0, 0, rng.uniform(0, 4))
    for finger in range(INDEX, LITTLE + 1):
        joint, heading = hand.joints[finger, 0, 1:], 0.0
        middle = (centre + axis * (hand.joints[finger, 0, 0] - centre[0]) / axis[0])[1:]
        for bone, length in enumerate(hand.lengths[finger]):
            ahead, above = middle - joint
            distance, around = np.hypot(ahead, above), radius + hand.radii[finger]
            # The bone lies along a tangent or, if too short for that, rests its end on the surface.
            span = min(length, np.sqrt(max(distance**2 - around**2, 1e-8)))
            cosine = (distance**2 + span**2 - around**2) / (2 * distance * span)
            bend = np.arctan2(-above, ahead) - np.arccos(np.clip(cosine, -1, 1)) - heading
            bend = np.clip((bend + np.pi) % (2 * np.pi) - np.pi, 0, _FURTHEST_BENDS[bone])
            pose[finger, BENDS[bone]], heading = bend, heading + bend
            joint = joint + length * np.array([np.cos(heading), -np.sin(heading)])
    if radius < 0.02:
        along, side = rng.uniform(0.052, 0.075), unit((0, rng.uniform(-0.6, 0.6), -1))
    else:
        along, side = rng.uniform(0.025, 0.055), unit((0, rng.uniform(-1.1, -0.2), -1))
    target = centre + axis * along + side * (radius + hand.radii[THUMB])
    pose[THUMB], _ = hand.reach(target, np.radians(rng.normal((0, 10, 15, 0, 15, 15), 6)))
    if rng.random() < 0.15:
        pose[INDEX, BENDS] *= rng.uniform(0.3, 0.7)
    return Grip(solids, rigid(pointing(axis, (0, 1, 0)), centre), pose)


def _clamp(rng: Rng, hand: Hand, solids: list[Solid], follow_chance: float) -> Grip:
    """Hold the first solid, across its x axis, between thumb and fingertips. Its z axis points away."""
    pose = (
        poses.relaxed(rng) if rng.random() < 0.5 else fingers(rng, rng.uniform(40, 70), rng.uniform(50, 90))
    )
    pose = oppose(rng, hand, pose, air=2 * solids[0].radii[0] + 0.002)
    followers = 3 if rng.random() < follow_chance else int(rng.random() < 0.7)
    for finger in range(MIDDLE, MIDDLE + followers):
        pose[finger, BENDS] = pose[INDEX, BENDS] * rng.uniform(0.95, 1.15, 3)
        pose[finger, SPREAD] *= 0.4
    thumb, index = hand.tip(THUMB, pose), hand.tip(INDEX, pose)
    across, between = unit(index - thumb), (index + thumb) / 2
    web = hand.joints[INDEX, 0] + (-0.024, -0.012, 0)
    away = between - web + rng.normal(0, 0.004, 3)
    away -= across * (away @ across) * 0.85
    return Grip(solids, rigid(pointing(away, np.cross(away, across)), between), pose)


def cup(rng: Rng, hand: Hand) -> Grip:
    radius, half = rng.uniform(0.028, 0.044), rng.uniform(0.04, 0.065)
    body = Solid((radius, radius, half), (0, 0, rng.uniform(0, 0.025)), ends=0.15, taper=rng.uniform(0, 0.2))
    inside = Solid((radius * 0.88, radius * 0.88, 0.003), (0, 0, body.centre[2] + half), ends=0.3)
    return _wrap(rng, hand, radius, [body, inside])


def bottle(rng: Rng, hand: Hand) -> Grip:
    radius, half, rise = rng.uniform(0.02, 0.04), rng.uniform(0.06, 0.11), rng.uniform(-0.03, 0.03)
    neck = Solid((0.014, 0.014, 0.035), (0, 0, rise + half + 0.015), ends=0.2)
    return _wrap(rng, hand, radius, [Solid((radius, radius, half), (0, 0, rise), ends=0.35), neck])


def tool(rng: Rng, hand: Hand) -> Grip:
    """A handle: bare, or with a knife's blade, a shaft, or the head of a spoon, a brush or a pan."""
    radius, half = rng.uniform(0.009, 0.018), rng.uniform(0.055, 0.08)
    length, head = rng.uniform(0.04, 0.1), log_uniform(rng, 0.015, 0.1)
    blade = Solid((0.0015, rng.uniform(0.008, 0.022), length), (0, 0, half + length), 0.3, 0.5, -0.4)
    shaft = Solid((0.004, 0.004, length), (0, 0, half + length), ends=0.2)
    end = Solid((head, rng.uniform(0.004, 0.02), head), (0, 0, half + 2 * length + head * 0.8), ends=0.8)
    parts = [[], [blade], [blade], [shaft], [shaft, end]][rng.integers(5)]
    return _wrap(rng, hand, radius, [Solid((radius, radius, half), ends=0.3), *parts])


def lump(rng: Rng, hand: Hand) -> Grip:
    """A fruit, or a cloth bunched in the fist."""
    radius, crumpled = rng.uniform(0.018, 0.04), rng.uniform(0.1, 0.3) * (rng.random() < 0.6)
    solid = Solid((radius, radius, radius + crumpled * 0.2), (0, 0, rng.uniform(0, 0.025)), lumps=crumpled)
    return _wrap(rng, hand, radius, [solid])


def pen(rng: Rng, hand: Hand) -> Grip:
    radius, half = rng.uniform(0.005, 0.008), rng.uniform(0.06, 0.09)
    centre = (0, 0, rng.uniform(0.025, 0.09) - half)
    return _clamp(rng, hand, [Solid((radius, radius, half), centre, ends=0.3)], 0.3)


def small_thing(rng: Rng, hand: Hand) -> Grip:
    radii = rng.uniform((0.007, 0.009, 0.011), (0.02, 0.025, 0.03))
    solid = Solid(tuple(radii), (0, 0, radii[2] / 2), *rng.uniform(0.3, 1, 2))
    return _clamp(rng, hand, [solid], 0.45)


def _slab(
    rng: Rng, hand: Hand, least: tuple[float, ...], most: tuple[float, ...], square: float, lumps: float = 0
) -> Grip:
    radii = rng.uniform(least, most)
    centre = (0, radii[1] * rng.uniform(-0.5, 0.5), radii[2] - rng.uniform(0.012, 0.03))
    return _clamp(rng, hand, [Solid(tuple(radii), centre, square, square, lumps=lumps)], 0.8)


box = partial(_slab, least=(0.012, 0.025, 0.025), most=(0.036, 0.07, 0.07), square=0.15)
sponge = partial(_slab, least=(0.01, 0.03, 0.025), most=(0.02, 0.05, 0.04), square=0.4, lumps=0.05)
cloth = partial(_slab, least=(0.006, 0.05, 0.04), most=(0.016, 0.14, 0.12), square=0.6, lumps=0.3)
plate = partial(_slab, least=(0.005, 0.035, 0.05), most=(0.008, 0.11, 0.11), square=0.7)


def wiper(rng: Rng, hand: Hand) -> Grip:
    """A cloth or a sponge under a nearly flat hand."""
    pose = fingers(rng, rng.uniform(0, 28), rng.uniform(5, 30), rng.uniform(0, 8))
    pose = with_thumb(rng, hand, pose, "alongside", "out", "relaxed")
    radii = rng.uniform((0.04, 0.04, 0.006), (0.1, 0.1, 0.018))
    tip = hand.tip(MIDDLE, pose)
    slope = about("x", np.arctan2(tip[2] + 0.01, tip[1]))
    centre = tip + slope @ (rng.normal(0, 0.01), rng.uniform(-0.045, 0), -radii[2] - 0.012)
    solid = Solid(tuple(radii), (0, 0, 0), 0.5, 0.6, lumps=rng.uniform(0.03, 0.25))
    return Grip([solid], rigid(slope, centre), pose)


def phone(rng: Rng, hand: Hand) -> Grip:
    """It lies across the fingers, under the thumb."""
    centre = np.array([-0.1, 1.15, -0.33]) * hand.palm_length
    solid = Solid((0.036, 0.075, 0.005), (0, 0, 0), 0.2, 0.25)
    return Grip([solid], rigid(about("z", rng.uniform(0.3, 0.9)), centre), fingers(rng, 4, 14))


THINGS: dict[Callable[[Rng, Hand], Grip], float] = {
    **{cup: 1.3, bottle: 1, tool: 2.5, lump: 1.3, wiper: 1.2, phone: 0.4},
    **{pen: 1, small_thing: 1.3, box: 1, sponge: 0.9, cloth: 1.6, plate: 0.9},
}
