"""Bodies and faces, in the body's frame: the wearer's own, and other people's."""

from dataclasses import replace

import numpy as np

from gestured_train.simulation.geometry import Array, Rng, about, apply, compose, log_uniform, rigid, wander
from gestured_train.simulation.mesh import Figure, Solid
from gestured_train.simulation.viewpoint import Gait


def legs(rng: Rng, gait: Gait, eye_height: float) -> list[Figure]:
    middle, back = rng.uniform(-0.08, 0.08), rng.uniform(0.1, 0.25)
    trousers, shoes, leg = rng.uniform(0.03, 0.5), rng.uniform(0.02, 0.9), eye_height - 0.8
    figures, seated = [], eye_height < 1.35 and not gait.stride.any()
    for side in (-1, 1):
        swing = about("x", side * gait.stride * 0.38 + rng.uniform(0, 0.25) + seated * 0.9)
        hip = np.array([middle + side * 0.1, -back, -0.75])
        thigh = rigid(swing, hip + apply(swing, np.array([0, 0, -leg / 2])))
        ankle = hip + apply(swing, np.array([0, 0.07, -leg]))
        if seated:
            swing, ankle[:, 2] = np.eye(3), 0.04 - eye_height
        foot = rigid(swing @ about("z", -side * rng.uniform(0, 0.5)), ankle)
        figures.append(
            Solid((0.075, 0.075, leg / 2 + 0.06), (0, 0, 0.05), ends=0.4, taper=0.25).figure(
                rng, trousers, thigh
            )
        )
        figures.append(Solid((0.05, 0.14, 0.04), sides=0.8).figure(rng, shoes, foot, rings=7))
    return figures


def chest(rng: Rng, sway: Array) -> Figure:
    centre = rng.uniform((-0.06, -0.22, -0.58), (0.06, -0.11, -0.55))
    radii = rng.uniform(0.17, 0.23), rng.uniform(0.09, 0.13), 0.36
    return Solid(radii, tuple(centre), 0.45, 0.8).figure(rng, rng.uniform(0.03, 0.7), sway, rings=16)


def random_sway(rng: Rng, seconds: Array, size: float = 1.0) -> Array:
    """Transforms that shift and turn a body part a little, as someone does who sits or stands."""
    size *= log_uniform(rng, 0.15, 1.5)
    yaw, pitch = (wander(rng, seconds, 0.1, 0.9, 2) * 0.08 * size).T
    return rigid(about("z", yaw) @ about("x", pitch / 3), wander(rng, seconds, 0.1, 0.6, 3) * 0.006 * size)


def head(rng: Rng, seconds: Array, sway: Array, skin: float) -> list[Figure]:
    """A face with hair, eyes that blink, a mouth that may talk, a nose and a neck."""
    nod = random_sway(rng, seconds, 1.8)
    nod[..., 3] += (0, -0.09, -0.01)
    transforms = compose(sway, nod)
    skull = Solid((rng.uniform(0.07, 0.082), 0.095, 0.115), ends=0.85, taper=0.1).figure(
        rng, skin, transforms, 20
    )
    x, y, z = skull.mesh.vertices.T
    albedo, hair = skin * np.exp(rng.normal(0, 0.05, len(x))), log_uniform(rng, 0.015, 0.4)
    hairy = (z > rng.uniform(0.05, 0.11)) | (y < rng.uniform(-0.04, 0.04))
    hairy |= (z < -0.055) & (rng.random() < 0.2)
    hairy |= (np.abs(z - 0.036) < 0.009) & (np.abs(np.abs(x) - 0.034) < 0.022)
    albedo[hairy] = hair * np.exp(rng.normal(0, 0.3, hairy.sum()))
    figures = [replace(skull, mesh=replace(skull.mesh, albedo=albedo.astype(np.float32)))]

    # The eyes and the mouth shut by sinking into the head.
    blinks = np.exp(-((((seconds + rng.uniform(0, 5)) % rng.uniform(2, 5) - 0.3) / 0.07) ** 2))
    speech = np.tanh(wander(rng, seconds, 1.5, 5)[:, 0]) * (rng.random() < 0.5)
    eyes, mouth = (
        compose(transforms, rigid(np.eye(3), np.outer(way, (0, -0.007, 0)))) for way in (blinks, speech / 2)
    )
    for side in (-1, 1):
        figures.append(Solid((0.013, 0.008, 0.007), (side * 0.031, 0.084, 0.016)).figure(rng, 0.04, eyes, 5))
    figures.append(Solid((0.026, 0.012, 0.01), (0, 0.074, -0.056)).figure(rng, skin * 0.4, mouth, 5))
    figures.append(
        Solid((0.014, 0.02, 0.026), (0, 0.092, -0.01), taper=-0.4).figure(rng, skin, transforms, 5)
    )
    return [*figures, Solid((0.05, 0.05, 0.08), (0, -0.115, -0.15), ends=0.4).figure(rng, skin, sway, 7)]
