"""The soft shadows that hands cast on a table, as capsules in the picture."""

from collections.abc import Sequence

import numpy as np

from gestured_train.simulation.geometry import Array, carry, compose, invert
from gestured_train.simulation.hand import MIDDLE
from gestured_train.simulation.sighting import pixels
from gestured_train.simulation.staging import Arm
from gestured_train.simulation.surroundings import Light

_LOWEST_LIGHT = 0.3


def table_shadows(
    arms: Sequence[tuple[Arm, Array]], light: Light, height: float, cameras: Array, focal_px: float
) -> Array:
    """`(time, capsule, 7)`: the pixels of two ends, a radius and a blur in pixels, and a darkness.

    Each arm comes with its transforms to the camera frame.
    """
    shadows = [np.zeros((len(cameras), 0, 7))]
    for arm, to_camera in arms if light.direction[2] > _LOWEST_LIGHT else ():
        joints = carry(arm.palm[:, None, None], arm.local_joints)
        wrist, knuckle = arm.palm[..., 3], joints[:, MIDDLE, 0]
        limbs = [(arm.up_forearm(0.22), wrist), (wrist * 0.7 + knuckle * 0.3, wrist * 0.25 + knuckle * 0.75)]
        limbs += [
            (joints[:, digit, a], joints[:, digit, b]) for digit in range(5) for a, b in ((0, 1), (1, 3))
        ]
        radii = np.array([0.03, 0.038, *np.repeat(arm.hand.radii, 2)])
        ends = carry(compose(cameras, to_camera)[:, None, None], np.transpose(limbs, (2, 0, 1, 3)))
        rays = np.maximum(ends[..., 2:] - height, 0) / light.direction[2]
        seen = carry(invert(cameras)[:, None, None], ends - rays * light.direction)
        depth, blur = seen[..., 2].min(axis=2), 0.003 + 0.3 * light.softness * rays.mean(axis=(2, 3))
        scale = focal_px / np.maximum(depth, 0.15)
        darkness = 0.8 * light.key * light.occlusion * np.minimum(2 * radii / blur, 1)
        measures = np.stack(
            [radii * scale, blur * scale, darkness * np.clip(depth * 10 - 1.5, 0, 1)], axis=-1
        )
        shadows.append(np.concatenate([pixels(seen, focal_px).reshape(len(seen), -1, 4), measures], axis=-1))
    return np.concatenate(shadows, axis=1)
