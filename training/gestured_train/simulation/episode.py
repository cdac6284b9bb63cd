"""An episode: one wearer in one scene for some seconds, with the truth about what they did."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from gestured.events import SENSOR_SIDE, Events
from gestured_train.simulation import staging
from gestured_train.simulation.activity import Activity, perform
from gestured_train.simulation.geometry import Array, Rng, apply, log_uniform, unit, wander
from gestured_train.simulation.hand import FIRST_DIGIT_BONE, INDEX, THUMB, Hand, random_hand
from gestured_train.simulation.mesh import Figure, compose, join, rigid
from gestured_train.simulation.performer import FRAME_S, FRAME_US, Performer, Span
from gestured_train.simulation.render import WHOLE_SENSOR, Capsules, Renderer, Window
from gestured_train.simulation.sensor import Sensor
from gestured_train.simulation.settings import World
from gestured_train.simulation.staging import Arm
from gestured_train.simulation.surroundings import random_light, random_surroundings

BOX_PALMS = 1.05
"""A box's side, in lengths of the wearer's palm."""

_SHADING_DIGITS = 3
_PATIENCE = 20
"""From some mounts no pose shows the thumb, so a wearer gives up after this many."""


@dataclass(frozen=True)
class Conditions:
    activity: Activity
    hand: str
    skin_tone: int
    lux: float
    walking: bool


class Episode:
    """Everything follows from `seed`. Arrays have one row for each frame.

    A left hand is a right hand's scene reflected, so it is left and right that change, not the hand.
    """

    def __init__(self, world: World, seed: Sequence[int], seconds: float, activity: Activity) -> None:
        rng = np.random.default_rng(seed)
        self._world, self._seed = world, seed
        self.duration_us = round(seconds / FRAME_S) * FRAME_US
        self.conditions = conditions = Conditions(
            activity,
            hand="left" if rng.random() < 0.5 else "right",
            skin_tone=int(rng.integers(1, 11)),
            lux=log_uniform(rng, *world.lux),
            walking=activity != "typing" and rng.random() < world.walking_chance,
        )
        left = conditions.hand == "left"
        times = np.arange(self.duration_us // FRAME_US + 1) * FRAME_S
        hand = random_hand(rng, conditions.skin_tone)
        script = perform(Performer(rng, hand, left), activity, self.duration_us)
        self.spans: list[Span] = script.spans
        self.gestures = [span for span in script.gestures if span.start_us < self.duration_us]
        self._focal_px = world.mount.focal_px * rng.uniform(0.95, 1.05)
        self._mirror = np.array([-1 if left else 1, 1, 1])

        gait = staging.random_gait(rng, times, conditions.walking)
        self.has_second_hand = activity == "typing" or (
            activity != "absent" and rng.random() < world.second_hand_chance
        )
        heedless = not self.gestures or rng.random() < world.heedless_chance
        for attempt in count():
            camera = staging.nominal_camera(rng, world.mount)
            head = staging.head_motion(rng, times, camera, gait)
            place = staging.random_place(rng, camera, world.mount, side=self.has_second_hand)
            arm = staging.stage_arm(rng, times, hand, script, gait, place, activity == "typing")
            self.shows_thumb = staging.shows_thumb(arm)
            if not (self.shows_thumb or heedless or attempt > _PATIENCE):
                continue
            self._watch(head, arm, hand)
            # A gesture that the camera cannot see would be a label that nothing could earn.
            strokes = (slice(g.start_us // FRAME_US, g.end_us // FRAME_US + 1) for g in self.gestures)
            if all(self.in_view[stroke].all() for stroke in strokes):
                break

        eye_height = rng.uniform(1.15, 1.8)
        figures = staging.torso_and_legs(rng, gait, eye_height)[0 if rng.random() < 0.6 else 1 :]
        if activity == "absent":
            self._look_at_nothing(rng, times)
        else:
            figures = [arm.figure, staging.upper_arm(rng, hand, arm), *figures]
        if activity == "scrolling":
            figures.append(staging.phone(rng, arm))
        if self.has_second_hand:
            beside = np.minimum(staging.random_place(rng, camera, world.mount, -1), (place[0] - 0.2, 1, 1))
            figures.append(self._second_hand(rng, times, hand, gait, beside))

        self.thumb = _thumb_measures(hand, arm, left)
        self.joint_pixels = self._project(arm.joints)[..., :2]
        table = activity == "typing" or (not conditions.walking and rng.random() < 0.35)
        self.renderer = Renderer(
            self._seen_by_camera(join(figures)),
            self._capsules(hand, arm),
            random_surroundings(rng, eye_height, gait.body_to_world[0], table),
            random_light(rng),
            compose(gait.body_to_world, head) * np.append(self._mirror, 1),
            self._focal_px,
        )

    def events(self, step_us: int = 80_000, windows: Sequence[Window] | None = None) -> Iterator[Events]:
        """Each step's events: of the whole sensor, or of that step's window alone."""
        sensor = Sensor(np.random.default_rng([*self._seed, 1]), self._world.sensor, self.conditions.lux)
        frames = step_us // FRAME_US
        for step in range(self.duration_us // step_us):
            window = WHOLE_SENSOR if windows is None else windows[step]
            for frame in range(step * frames + (step > 0), (step + 1) * frames + 1):
                sensor.expose(frame, self.renderer.draw(frame, window), window)
            yield sensor.read_out(step * step_us, (step + 1) * step_us)

    def _watch(self, head: Array, arm: Arm, hand: Hand) -> None:
        """Put the camera on this head, and find the hand's box in each frame."""
        turn_back = head[..., :3].swapaxes(-1, -2) * self._mirror[:, None]
        self._to_camera = rigid(turn_back, -apply(turn_back, head[..., 3]))
        self.boxes: Array = self._project(arm.focus) * (1, 1, BOX_PALMS * hand.palm_length)
        centres, margin = self.boxes[:, :2], self.boxes[:, 2:] * 0.1
        self.in_view: Array = np.all((centres > margin) & (centres < SENSOR_SIDE - margin), axis=1)

    def _look_at_nothing(self, rng: Rng, times: Array) -> None:
        """With no hand, let the box roam, so that stage 4 meets the things that are not hands."""
        self.in_view[:] = False
        roaming = wander(rng, times, 0.01, 0.1, 2) + rng.normal(0, 0.5, 2)
        self.boxes[:, :2] = np.clip(160 + 80 * roaming, 10, 310)

    def _second_hand(self, rng: Rng, times: Array, hand: Hand, gait: staging.Gait, place: Array) -> Figure:
        typing = self.conditions.activity == "typing"
        performer = Performer(rng, hand, left=self.conditions.hand == "right")
        script = perform(performer, "typing" if typing else "fidgeting", self.duration_us)
        return staging.stage_arm(rng, times, hand, script, gait, place * (-1, 1, 1), typing).figure.mirrored()

    def _in_camera(self, points: Array) -> Array:
        to_camera = self._to_camera.reshape(len(points), *[1] * (points.ndim - 2), 3, 4)
        moved: Array = apply(to_camera[..., :3], points) + to_camera[..., 3]
        return moved

    def _project(self, points: Array) -> Array:
        """Pixel x and y, and pixels for each metre."""
        seen = self._in_camera(points)
        scale = self._focal_px / np.maximum(seen[..., 2:], 0.12)
        return np.concatenate([seen[..., :2] * scale + SENSOR_SIDE / 2, scale], axis=-1)

    def _seen_by_camera(self, figure: Figure) -> Figure:
        if self._mirror[0] < 0:
            figure = figure.mirrored()
        to_camera = self._to_camera * np.append(self._mirror, 1)
        return Figure(figure.mesh, compose(to_camera[:, None], figure.transforms))

    def _capsules(self, hand: Hand, arm: Arm) -> Capsules:
        joints = self._in_camera(arm.joints[:, :_SHADING_DIGITS])
        ends = np.stack([joints[:, :, :-1], joints[:, :, 1:]], axis=3).reshape(len(joints), -1, 2, 3)
        bones = FIRST_DIGIT_BONE + np.arange(3 * _SHADING_DIGITS, dtype=np.int32)
        receivers = 0 if self.conditions.activity == "absent" else len(hand.mesh.vertices)
        return Capsules(ends, np.repeat(hand.radii[:_SHADING_DIGITS], 3), bones, receivers)


def _thumb_measures(hand: Hand, arm: Arm, left: bool) -> Array:
    """In metres: the thumb's way to the wearer's left, its height off the index finger, the pinch gap."""
    thumb, index = arm.local_joints[:, THUMB, 3], arm.local_joints[:, INDEX]
    along = unit(index[0, 3] - index[0, 1])
    slide = (thumb - index[0, 2]) @ along
    gap = np.linalg.norm(thumb - index[:, 3], axis=1) - hand.radii[THUMB] - hand.radii[INDEX]
    return np.stack([-slide if left else slide, index[:, 2, 0] - thumb[:, 0], gap], axis=1)


def pick_activity(rng: Rng, shares: dict[Activity, float]) -> Activity:
    names = list(shares)
    return names[rng.choice(len(names), p=np.divide(list(shares.values()), sum(shares.values())))]
