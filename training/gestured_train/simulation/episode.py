"""An episode: one wearer in one scene for some seconds, with the truth about what they did."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gestured.events import Events
from gestured_train.simulation import Activity
from gestured_train.simulation.activity import perform
from gestured_train.simulation.contact import pair_closures
from gestured_train.simulation.footage import Footage, direct_footage, video_footage
from gestured_train.simulation.geometry import (
    MIRROR,
    Array,
    Rng,
    carry,
    compose,
    invert,
    log_uniform,
    pick,
    unit,
)
from gestured_train.simulation.hand import CENTRE, INDEX, THUMB, random_hand
from gestured_train.simulation.performer import FRAME_S, FRAME_US, REST, Performer, Span
from gestured_train.simulation.render import WHOLE_SENSOR, Window
from gestured_train.simulation.scene import Scene
from gestured_train.simulation.sensor import Sensor
from gestured_train.simulation.settings import PinchStyle, View, World
from gestured_train.simulation.sighting import SeenHand, on_sensor, see_decoy
from gestured_train.simulation.staging import Arm, stage_arm
from gestured_train.simulation.stance import random_stance, shows_track, view_of
from gestured_train.simulation.viewpoint import Gait, Viewpoint, camera_motion, random_gait, random_viewpoint

_HEED = (0, 0, 0.1, 0.2, 0.35, 0.5, 0.75, 1)
_SMALL_OPENING = 0.06
_BRISK_DEGREES_PER_S = (4, 45)
_MAY_SWIPE: tuple[Activity, ...] = ("gesturing", "fidgeting", "chained", "prompted")


@dataclass(frozen=True)
class Conditions:
    activity: Activity
    hand: str
    skin_tone: int
    lux: float
    walking: bool
    view: View
    pinch_style: PinchStyle
    opening_m: float
    palm_px: float
    rotation_degrees: float
    thumb_side_fist: bool
    """A fist seen from the thumb's side, which opens by under 6 cm to pinch."""
    second_hand: bool
    shows_thumb: bool
    """The camera sees the index finger from the side, with the thumb's tip not behind it."""
    video: bool
    """The frames have the faults of converted video."""


class Episode:
    """Everything follows from `seed`. Arrays have one row for each frame, and describe `hands[0]`.

    A left hand is a right hand's scene reflected, so it is left and right that change, not the hand.
    """

    def __init__(self, world: World, seed: Sequence[int], seconds: float, activity: Activity) -> None:
        rng = np.random.default_rng(seed)
        self._world, self._seed = world, seed
        self.duration_us = round(seconds / FRAME_S) * FRAME_US
        times = np.arange(self.duration_us // FRAME_US + 1) * FRAME_S
        left, skin_tone = bool(rng.random() < 0.5), int(rng.integers(1, 11))
        hand, works = random_hand(rng, skin_tone), activity in ("handling", "typing")
        swipes = activity in _MAY_SWIPE and rng.random() < world.swiping_chance
        performer = Performer(rng, world, hand, left, swipes)
        viewpoint = random_viewpoint(rng, world, hand.palm_length, swipes, works)
        walking = not (works or viewpoint.facing or viewpoint.still) and rng.random() < world.walking_chance
        gait = random_gait(rng, times, walking, viewpoint.still or viewpoint.facing)

        performer.stance = random_stance(performer, activity, viewpoint.place, viewpoint.position)
        performer.exit = viewpoint.exit(rng)
        performance = perform(performer, activity, self.duration_us)
        arm = stage_arm(rng, times, performer, performance, gait, viewpoint.place)
        self.spans: list[Span] = performance.spans
        self.strokes: list[Span] = performance.strokes
        self.moves: list[Span] = performance.moves
        self.gestures = pair_closures(self.strokes)
        self.closed: Array = performance.closed
        self.thumb = _thumb_measures(arm)
        to_camera = self._aim_camera(rng, times, viewpoint, gait, arm, brisk=activity == "handling")
        if left:
            to_camera = compose(MIRROR, to_camera)

        scene = Scene(rng, world, times, viewpoint, gait, to_camera)
        shows_arm = activity != "absent" or rng.random() < 0.25
        if shows_arm:
            scene.add_arm(arm, to_camera)
        scene.add_wearer(skin_tone)
        chance = {"typing": 1, "handling": 0.7, "absent": 0}.get(activity, world.second_hand_chance)
        second_hand = bool(rng.random() < chance)
        if second_hand:
            scene.add_second_hand(hand, activity)
        if rng.random() < world.bystander_chance:
            scene.add_bystander()
        near_table = works and rng.random() < 0.9
        table_drop = rng.uniform(0.05, 0.2) if near_table else log_uniform(rng, 0.08, 0.55)
        has_table = near_table or (not walking and rng.random() < 0.4)
        self.renderer = scene.finish(table_drop if has_table else None, busy=activity == "handling")
        self.hands: list[SeenHand] = list(scene.hands)

        if activity == "absent":
            paths = [scene.landmarks[number] for number in rng.permutation(len(scene.landmarks))]
            if shows_arm:
                paths.insert(0, carry(to_camera, arm.up_forearm(rng.uniform(0.1, 0.24))))
            palm_px = hand.palm_length * viewpoint.focal_px / carry(to_camera[0], viewpoint.place)[2]
            follows = shows_arm or rng.random() < 0.75
            self.hands.insert(0, see_decoy(rng, times, paths * follows, viewpoint.focal_px, palm_px, left))
            self.spans = [Span(REST, 0, self.duration_us)]

        video = bool(rng.random() < world.video_chance)
        self.footage = self._film(rng) if video else direct_footage(scene.speeds_px())

        centre = CENTRE * hand.palm_length
        toward_camera = unit(np.median(unit(invert(compose(to_camera, arm.palm))[..., 3] - centre), axis=0))
        view, opening = view_of(toward_camera), float(hand.gap(performer.pinch.opened))
        self.conditions = Conditions(
            activity,
            hand="left" if left else "right",
            skin_tone=skin_tone,
            # A video camera makes up for dim light.
            lux=log_uniform(rng, np.sqrt(np.prod(world.lux)) if video else world.lux[0], world.lux[1]),
            walking=bool(walking),
            view=view,
            pinch_style=performer.style,
            opening_m=opening,
            palm_px=float(np.median(self.hands[0].palm_px)),
            rotation_degrees=-viewpoint.roll_degrees if left else viewpoint.roll_degrees,
            thumb_side_fist=view == "thumb side" and performer.style == "fist" and opening < _SMALL_OPENING,
            second_hand=second_hand,
            video=video,
            shows_thumb=shows_track(hand.joints_of(performer.pose), toward_camera),
        )

    def events(self, step_us: int = 80_000, windows: Sequence[Window] | None = None) -> Iterator[Events]:
        """Each step's events: of the whole sensor, or of that step's window alone."""
        sensor = Sensor(np.random.default_rng([*self._seed, 1]), self._world.sensor, self.conditions.lux)
        frames = step_us // FRAME_US
        by_frame = [
            WHOLE_SENSOR if windows is None else windows[max(frame - 1, 0) // frames]
            for frame in range(self.duration_us // step_us * frames + 1)
        ]
        for frame, image in enumerate(self.footage.frames(self.renderer, by_frame)):
            sensor.expose(frame, image, by_frame[frame])
            if frame and frame % frames == 0:
                yield sensor.read_out(frame * FRAME_US - step_us, frame * FRAME_US)

    def _must_see(self) -> Array:
        """The frames of strokes. One that the camera missed would be a label that nothing could earn."""
        needed: Array = self.closed.copy()
        for stroke in self.strokes:
            needed[stroke.start_us // FRAME_US : stroke.end_us // FRAME_US + 1] = True
        return needed

    def _film(self, rng: Rng) -> Footage:
        subject = self.hands[0]
        pixels = np.vstack(
            [subject.centre[self._must_see()], np.quantile(subject.centre, (0.2, 0.8), axis=0)]
        )
        footage = video_footage(
            rng, self.renderer, len(self.closed), pixels, float(np.median(subject.palm_px))
        )
        for seen in self.hands:
            inside = (seen.centre > footage.picture[:2]) & (seen.centre < footage.picture[2:])
            seen.in_view[~inside.all(axis=1)] = False
        return footage

    def _aim_camera(
        self, rng: Rng, times: Array, viewpoint: Viewpoint, gait: Gait, arm: Arm, brisk: bool
    ) -> Array:
        """Body-to-camera transforms, which heed the hand only as much as it takes to see each stroke."""
        needed, centre = self._must_see(), arm.centre
        speeds = _BRISK_DEGREES_PER_S if brisk else self._world.head_degrees_per_s
        for heed in _HEED:
            to_camera = invert(camera_motion(rng, times, viewpoint, gait, speeds, heed))
            seen = carry(to_camera, centre)
            palm_px = arm.hand.palm_length * viewpoint.focal_px / np.maximum(seen[:, 2], 0.1)
            inside = on_sensor(seen, viewpoint.focal_px, 0.3 * palm_px)
            if inside[needed].all() and inside.mean() > 0.5:
                break
        return to_camera


def _thumb_measures(arm: Arm) -> Array:
    """In palms: the air to each fingertip, the place along the index finger, and the height off it.

    The place is measured from the index finger's last joint, toward its tip.
    """
    hand, thumb, index = arm.hand, arm.local_joints[:, THUMB, 3], arm.local_joints[:, INDEX]
    gaps = np.linalg.norm(arm.local_joints[:, INDEX:, 3] - thumb[:, None], axis=-1)
    gaps -= hand.radii[THUMB] + hand.radii[INDEX:]
    offsets, bones = thumb[:, None] - index[:, :3], unit(np.diff(index, axis=1))
    lengths = hand.lengths[INDEX]
    along = np.clip((offsets * bones).sum(axis=-1), 0, lengths + np.array([0, 0, 0.015]))
    distances = np.linalg.norm(offsets - along[..., None] * bones, axis=-1)
    # A soft choice of the nearest bone keeps the place from jumping inside a bent finger.
    weights = np.exp((distances.min(axis=1, keepdims=True) - distances) / 0.002)
    place = ((along + np.cumsum(lengths) - lengths) * weights).sum(axis=1) / weights.sum(axis=1)
    height = distances.min(axis=1) - hand.radii[THUMB] - hand.radii[INDEX]
    measures: Array = np.column_stack([np.maximum(gaps, 0), place - lengths[:2].sum(), np.maximum(height, 0)])
    measures /= hand.palm_length
    return measures


def pick_activity(rng: Rng, shares: dict[Activity, float]) -> Activity:
    return pick(rng, shares)
