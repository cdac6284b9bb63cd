"""One wearer's rigged right hand: its shape, its skeleton and its skin. Lengths are in metres.

A *pose* is a `(5, 6)` array of radians: for each digit, thumb first, the angles named below.
Each bone's frame has y along the bone and z out of its back; positive bends curl it.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from gestured.kernels import inlined, kernel
from gestured_train.simulation.geometry import Array, Rng, about, compose, invert, log_uniform, rigid, unit
from gestured_train.simulation.mesh import Mesh, vertex_normals

BAKED_HAND = Path(__file__).with_name("hand.npz")

THUMB, INDEX, MIDDLE, RING, LITTLE = range(5)
SPREAD, BASE_BEND, TWIST, MIDDLE_SPREAD, MIDDLE_BEND, TIP_BEND = range(6)
PALM_BONE, ARM_BONE, FIRST_DIGIT_BONE = 0, 1, 2

SKIN_REFLECTANCE = (0.62, 0.58, 0.54, 0.48, 0.38, 0.24, 0.15, 0.10, 0.06, 0.04)
"""Assumed for the ten Monk tones, lightest first, as a monochrome sensor sees them."""

CENTRE = np.array([-0.33, 1.08, -0.33])
"""The point of the palm's frame, in palm lengths, about which the thumb and index finger move."""

_THUMB_STIFFNESS = np.array([1, 1, 2.5, 3.5, 1.5, 1.5]) * 0.003
_THUMB_LIMITS = np.radians([(-70, -45, -45, -25, -20, -30), (50, 60, 55, 25, 65, 80)])


@cache
def _baked() -> dict[str, Array]:
    with np.load(BAKED_HAND) as arrays:
        return dict(arrays)


@inlined
def _turn(frame: Array, first: int, second: int, radians: float) -> None:
    cosine, sine = np.cos(radians), np.sin(radians)
    for row in range(3):
        a, b = frame[row, first], frame[row, second]
        frame[row, first], frame[row, second] = cosine * a + sine * b, cosine * b - sine * a


@kernel
def _chain(base: Array, root: Array, lengths: Array, angles: Array) -> tuple[Array, Array]:
    frames, joints = np.empty((len(angles), 3, 3, 3)), np.empty((len(angles), 4, 3))
    for time in range(len(angles)):
        frame, angle = base.copy(), angles[time]
        for row in range(3):
            joints[time, 0, row] = root[row]
        for bone in range(3):
            if bone < 2:
                _turn(frame, 0, 1, angle[MIDDLE_SPREAD if bone else SPREAD])
            _turn(frame, 2, 1, angle[(BASE_BEND, MIDDLE_BEND, TIP_BEND)[bone]])
            if bone == 0:
                _turn(frame, 2, 0, angle[TWIST])
            for row in range(3):
                joints[time, bone + 1, row] = joints[time, bone, row] + lengths[bone] * frame[row, 1]
                for column in range(3):
                    frames[time, bone, row, column] = frame[row, column]
    return frames, joints


@kernel
def _reach(base: Array, root: Array, lengths: Array, target: Array, relaxed: Array) -> Array:
    """Damped least squares within the thumb's limits, with a spring that pulls toward `relaxed`.

    Each step is solved by Gauss-Seidel sweeps, in plain loops, because those are quick to compile.
    """
    low, high, nudge = _THUMB_LIMITS[0], _THUMB_LIMITS[1], 1e-4
    angles, steps, trials = relaxed.copy(), np.zeros(6), np.empty((7, 6))
    for _ in range(30):
        for joint in range(6):
            for trial in range(7):
                trials[trial, joint] = angles[joint] + nudge * (trial == joint)
        tips = _chain(base, root, lengths, trials)[1]
        tx, ty, tz = tips[6, 3, 0], tips[6, 3, 1], tips[6, 3, 2]
        x, y, z = target[0] - tx, target[1] - ty, target[2] - tz
        damping, largest = 0.03 * np.sqrt(x * x + y * y + z * z), 0.0
        for sweep in range(60 * 6):
            joint = sweep % 6
            dx, dy, dz = (
                (tips[joint, 3, 0] - tx) / nudge,
                (tips[joint, 3, 1] - ty) / nudge,
                (tips[joint, 3, 2] - tz) / nudge,
            )
            spring, moved = _THUMB_STIFFNESS[joint] ** 2, angles[joint] + steps[joint]
            pull = dx * x + dy * y + dz * z + spring * (relaxed[joint] - moved) - damping * steps[joint]
            change = 1.5 * pull / (dx * dx + dy * dy + dz * dz + spring + damping)
            change = min(max(moved + change, low[joint]), high[joint]) - moved
            steps[joint] += change
            x, y, z = x - dx * change, y - dy * change, z - dz * change
        for joint in range(6):
            angles[joint] += steps[joint]
            largest, steps[joint] = max(largest, abs(steps[joint])), 0.0
        if largest < 2e-3:
            break
    return angles


@dataclass(frozen=True)
class Hand:
    mesh: Mesh
    palm_length: float
    joints: Array
    """`(digit, 4, 3)` at rest. A digit's last joint is the centre of its rounded tip."""
    frames: Array
    """`(digit, bone, 3, 3)` at rest."""
    lengths: Array
    radii: Array
    elbow: Array

    def pose_digit(self, digit: int, angles: Array) -> tuple[Array, Array]:
        """Bone frames `(time, 3, 3, 3)` and joints `(time, 4, 3)` for angles `(time, 6)`."""
        base = self.frames[THUMB, 0] if digit == THUMB else _STRAIGHT
        return _chain(base, self.joints[digit, 0], self.lengths[digit], np.ascontiguousarray(angles))

    def joints_of(self, pose: Array) -> Array:
        return np.stack([self.pose_digit(digit, pose[digit][None])[1][0] for digit in range(5)])

    def tip(self, digit: int, poses: Array) -> Array:
        """The centre of a digit's tip, for one pose or for many."""
        joints = self.pose_digit(digit, poses[..., digit, :].reshape(-1, 6))[1]
        return joints[:, 3].reshape(*poses.shape[:-2], 3)

    def gap(self, poses: Array, finger: int = INDEX) -> Array:
        """The air between the tips of the thumb and a finger."""
        apart = np.linalg.norm(self.tip(THUMB, poses) - self.tip(finger, poses), axis=-1)
        air: Array = apart - self.radii[THUMB] - self.radii[finger]
        return air

    def reach(self, target: Array, relaxed: Array) -> tuple[Array, float]:
        """The thumb angles nearest to `relaxed` that bring its tip to `target`, and by how far they miss."""
        angles = _reach(self.frames[THUMB, 0], self.joints[THUMB, 0], self.lengths[THUMB], target, relaxed)
        return angles, float(np.linalg.norm(self.pose_digit(THUMB, angles[None])[1][0, 3] - target))

    def capsules(self) -> Array:
        """A row for each bone of each digit: its two ends at rest, its radius and its number."""
        ends = np.concatenate([self.joints[:, :3], self.joints[:, 1:]], axis=-1).reshape(15, 6)
        return np.column_stack([ends, np.repeat(self.radii, 3), FIRST_DIGIT_BONE + np.arange(15)])

    def pose(self, poses: Array, wrist: Array) -> tuple[Array, Array]:
        """Bone transforms `(time, 17, 3, 4)` and joints `(time, 5, 4, 3)`, in the palm's frame.

        `wrist` holds the rotations that take the forearm's frame to the palm's.
        """
        frames, joints = (
            np.stack(part, axis=1)
            for part in zip(*(self.pose_digit(digit, poses[:, digit]) for digit in range(5)), strict=True)
        )
        digits = compose(rigid(frames, joints[:, :, :3]), invert(rigid(self.frames, self.joints[:, :3])))
        bones = np.zeros((len(poses), FIRST_DIGIT_BONE + 15, 3, 4))
        bones[:, PALM_BONE, :, :3] = np.eye(3)
        bones[:, ARM_BONE, :, :3] = wrist.swapaxes(-1, -2)
        bones[:, FIRST_DIGIT_BONE:] = digits.reshape(-1, 15, 3, 4)
        return bones, joints


_STRAIGHT = np.eye(3)


def random_hand(rng: Rng, skin_tone: int) -> Hand:
    """A blend of two baked shapes, stretched, thickened and dressed. `skin_tone` is 1 to 10."""
    baked = _baked()
    pair, share = rng.choice(len(baked["joints"]), 2), rng.uniform(-0.2, 1.2)
    palm_length = rng.uniform(0.086, 0.116)
    stretch = palm_length * rng.uniform((0.9, 0.95, 0.9), (1.12, 1.05, 1.15))
    finger_growth = rng.uniform(-0.08, 0.18)

    def shaped(points: Array) -> Array:
        blend: Array = share * points[pair[0]].astype(float) + (1 - share) * points[pair[1]].astype(float)
        blend[:, 1] += finger_growth * np.maximum(blend[:, 1] - 1, 0)
        scaled: Array = blend * stretch
        return scaled

    vertices, heads = shaped(baked["vertices"]), shaped(baked["joints"])
    of_thumb = (baked["weights"] * ((baked["bones"] - FIRST_DIGIT_BONE) // 3 == THUMB)).sum(axis=1)
    thumb_growth, thumb = rng.uniform(-0.05, 0.13), heads[FIRST_DIGIT_BONE : FIRST_DIGIT_BONE + 3]
    vertices += thumb_growth * of_thumb[:, None] * (vertices - thumb[0])
    thumb += thumb_growth * (thumb - thumb[0])
    faces, owner = baked["faces"].astype(np.int32), baked["bones"][:, 0]
    vertices += vertex_normals(vertices, faces) * rng.uniform(-0.0008, 0.0018)

    joints, radii = np.zeros((5, 4, 3)), np.zeros(5)
    joints[:, :3] = heads[FIRST_DIGIT_BONE:].reshape(5, 3, 3)
    for digit in range(5):
        offsets = vertices[owner == FIRST_DIGIT_BONE + 3 * digit + 2] - joints[digit, 2]
        axis = unit(offsets[np.argsort(np.linalg.norm(offsets, axis=1))[-12:]].mean(axis=0))
        radii[digit] = np.quantile(np.linalg.norm(np.cross(offsets, axis), axis=1), 0.7)
        joints[digit, 3] = joints[digit, 2] + axis * ((offsets @ axis).max() - radii[digit])
    # People's knuckles lie nearer the wrist than the rig's pivots do, by varying amounts.
    joints[THUMB, 0] *= rng.uniform(0.6, 0.95)
    joints[INDEX:, 0, 1] -= palm_length * rng.uniform(0.04, 0.14)

    along = np.diff(joints, axis=1)
    backs = np.array([(-1, 0, rng.uniform(0, 0.5)), *[(0, 0, 1)] * 4])[:, None]
    y = unit(along)
    x = unit(np.cross(y, backs))
    frames = np.stack([x, y, np.cross(x, y)], axis=-1)

    vertices, albedo = _dress(rng, vertices, faces, owner, joints, frames, SKIN_REFLECTANCE[skin_tone - 1])
    mesh = Mesh.build(vertices, faces, albedo, baked["bones"], baked["weights"])
    return Hand(mesh, palm_length, joints, frames, np.linalg.norm(along, axis=-1), radii, heads[ARM_BONE])


def _dress(
    rng: Rng, vertices: Array, faces: Array, owner: Array, joints: Array, frames: Array, skin: float
) -> tuple[Array, Array]:
    """Mottling, a paler palm, creases, nails, and sometimes a ring, a watch and a sleeve."""
    normals = vertex_normals(vertices, faces)
    waves = np.sin(vertices @ rng.normal(0, 250, (3, 6)) + rng.uniform(0, 7, 6)).mean(axis=1)
    albedo = skin * np.exp(rng.uniform(0, 0.3) * waves + rng.normal(0, rng.uniform(0, 0.08), len(waves)))
    backs = np.concatenate([[(0, 0, 1), (0, 0, 1)], frames[..., 2].reshape(-1, 3)])
    facing_back = (normals * backs[owner]).sum(axis=1)
    albedo *= (max(skin, 0.35) / skin) ** (rng.random() * np.clip(-facing_back, 0, 1))

    crease = rng.uniform(0, 0.35)
    nail = rng.choice([skin, rng.uniform(0.3, 0.75), rng.uniform(0.03, 0.9)], p=(0.25, 0.6, 0.15))
    ringed = rng.integers(1, 5) if rng.random() < 0.25 else None
    for digit in range(5):
        bone = FIRST_DIGIT_BONE + 3 * digit
        mine = (owner >= bone) & (owner < bone + 3)
        past = ((vertices[:, None] - joints[digit, :3]) * frames[digit, :, :, 1]).sum(axis=-1)
        albedo[mine & (np.abs(past[:, 1:]).min(axis=1) < 0.0015)] *= 1 - crease
        albedo[(owner == bone + 2) & (past[:, 2] > 0.011) & (facing_back > 0.55)] = nail
        if digit == ringed:
            albedo[(owner == bone) & (np.abs(past[:, 1] + 0.012) < 0.004)] = rng.uniform(0.03, 1.2)

    up_arm, bulge = -vertices[:, 1], np.zeros(len(vertices))
    if rng.random() < 0.3:
        watch = np.abs(up_arm - 0.025) < 0.014
        albedo[watch], bulge[watch] = rng.uniform(0.02, 0.8), 0.004
    if rng.random() < 0.55:
        sleeve = up_arm > rng.uniform(0, 0.12)
        pattern = rng.normal(0, rng.uniform(0, 0.6), sleeve.sum())
        albedo[sleeve] = log_uniform(rng, 0.015, 0.8) * np.exp(pattern)
        bulge[sleeve] = rng.uniform(0.002, 0.014) * rng.uniform(0.6, 1.4, sleeve.sum())
    return vertices + normals * bulge[:, None], albedo


def wrist_rotations(bend: Array, deviation: Array) -> Array:
    """From the forearm's frame to the palm's. Positive angles turn toward the palm and the thumb."""
    rotations: Array = about("z", deviation) @ about("x", -bend)
    return rotations
