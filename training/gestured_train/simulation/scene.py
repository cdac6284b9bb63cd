"""Everything that the camera sees around the labelled hand: bodies, other hands, the room and its clutter."""

import numpy as np

from gestured_train.simulation import Activity, people
from gestured_train.simulation.activity import perform
from gestured_train.simulation.clutter import random_clutter
from gestured_train.simulation.geometry import (
    MIRROR,
    Array,
    Rng,
    about,
    carry,
    compose,
    invert,
    log_uniform,
    pick,
    rigid,
)
from gestured_train.simulation.hand import SKIN_REFLECTANCE, Hand, random_hand
from gestured_train.simulation.mesh import Figure
from gestured_train.simulation.performer import FRAME_US, Performer
from gestured_train.simulation.render import Renderer
from gestured_train.simulation.settings import World
from gestured_train.simulation.shadows import table_shadows
from gestured_train.simulation.sighting import SeenHand, see_hand
from gestured_train.simulation.staging import Arm, stage_arm
from gestured_train.simulation.stance import random_stance
from gestured_train.simulation.surroundings import random_light, random_surroundings
from gestured_train.simulation.viewpoint import Gait, Viewpoint, random_gait

_IDLING: dict[Activity, float] = {"fidgeting": 2, "handling": 1}


class Scene:
    """Collects figures in the camera frame. `to_camera` leads there from the wearer's body frame."""

    def __init__(
        self, rng: Rng, world: World, seconds: Array, viewpoint: Viewpoint, gait: Gait, to_camera: Array
    ) -> None:
        self._rng, self._world, self._seconds = rng, world, seconds
        self._viewpoint, self._gait, self._to_camera = viewpoint, gait, to_camera
        self._cameras = compose(gait.body_to_world, invert(to_camera))
        self._eye_height = rng.uniform(1.15, 1.8)
        self._figures: list[Figure] = []
        self._wearers_arms: list[tuple[Arm, Array]] = []
        self.hands: list[SeenHand] = []
        self.landmarks: list[Array] = []
        """The paths, in the camera frame, of things that might be taken for a hand."""

    def add_arm(self, arm: Arm, to_camera: Array, wearers: bool = True) -> None:
        self.hands.append(see_hand(arm, to_camera, self._viewpoint.focal_px, wearers))
        self._figures += [figure.within(to_camera) for figure in arm.figures]
        if wearers:
            self._wearers_arms.append((arm, to_camera))

    def add_wearer(self, skin_tone: int) -> None:
        rng = self._rng
        if self._viewpoint.facing and rng.random() < 0.8:
            self._add_person(skin_tone, self._gait, self._to_camera)
            return
        body = people.legs(rng, self._gait, self._eye_height)
        if not self._viewpoint.facing and rng.random() < 0.6:
            body.append(people.chest(rng, rigid(np.eye(3), np.outer(self._gait.stride, (0.01, 0, 0)))))
        self._add(body, self._to_camera)

    def add_second_hand(self, hand: Hand, activity: Activity) -> None:
        """At work the hands may overlap. Otherwise this one keeps clear of the other."""
        rng, works = self._rng, activity in ("handling", "typing")
        if activity == "handling":
            beside = rng.uniform((-0.24, -0.05, -0.07), (-0.04, 0.07, 0.01))
        elif activity == "typing":
            beside = rng.uniform((-0.25, -0.02, -0.01), (-0.12, 0.02, 0.01))
        else:
            beside = rng.uniform((-0.42, -0.08, -0.16), (-0.2, 0.08, 0.02))
        doing = activity if works else pick(rng, _IDLING)
        place, camera = (
            carry(MIRROR, point) for point in (self._viewpoint.place + beside, self._viewpoint.position)
        )
        self.add_arm(self._idle_arm(hand, doing, place, camera, self._gait), compose(self._to_camera, MIRROR))

    def add_bystander(self) -> None:
        """Someone further off, who is turned roughly toward the camera and uses one hand or both."""
        rng, viewpoint, tone = self._rng, self._viewpoint, int(self._rng.integers(1, 11))
        # Far enough for a palm of 8 to 22 pixels, or as far as a camera that looks down can see.
        ray = viewpoint.rotation @ (*rng.uniform(-130, 130, 2) / viewpoint.focal_px, 1)
        place = np.array([0.1, 0.32, rng.uniform(-0.6, -0.2)])
        depth = 0.1 * viewpoint.focal_px / rng.uniform(8, 22)
        depth = min(depth, max(1 / max(-ray[2], 0.01), 0.1 * viewpoint.focal_px / 22))
        turn = about("z", np.arctan2(ray[0], -ray[1]) + rng.normal(0, 0.6))
        stands = rigid(turn, viewpoint.position + ray * depth - turn @ place)
        to_camera = compose(self._to_camera, stands)
        gait, hand = random_gait(rng, self._seconds, False, True), random_hand(rng, tone)
        self._add_person(tone, gait, to_camera)
        for side in (to_camera, compose(to_camera, MIRROR))[:: rng.choice([-1, 1])][: rng.integers(1, 3)]:
            doing = pick(rng, _IDLING)
            aside = place + np.array([rng.uniform(0, 0.12), 0, rng.normal(0, 0.05)])
            self.add_arm(self._idle_arm(hand, doing, aside, np.array([0, 1.5, 0]), gait), side, wearers=False)

    def finish(self, table_drop: float | None, busy: bool) -> Renderer:
        """Build the room round it all, with any table `table_drop` metres under the hand."""
        rng, viewpoint, cameras = self._rng, self._viewpoint, self._cameras
        hand = carry(self._gait.body_to_world, viewpoint.place)
        paths = np.concatenate([hand, cameras[..., 3], self._gait.body_to_world[..., 3]])
        table_top = None
        if table_drop is not None:
            height = min(hand[0, 2] - table_drop, cameras[0, 2, 3] - 0.15)
            table_top = np.array([*hand[0, :2], max(height, 0.1 - self._eye_height)])
            table_top[:2] += self._gait.body_to_world[0, :2, 1] * rng.uniform(0, 0.3)
        plain = rng.random() < (0.05 if busy else 0.3 if viewpoint.facing else 0.12)
        room = random_surroundings(rng, paths, self._eye_height, table_top, viewpoint.focal_px, plain)
        bare = plain or rng.random() < (0.05 if busy else 0.25)
        count = 0 if bare else int(log_uniform(rng, 5 if busy else 2, 26))
        from_world, place = invert(cameras), carry(self._to_camera, viewpoint.place)
        self._add(random_clutter(rng, count, room, cameras, place, viewpoint.focal_px), from_world)
        if table_top is not None:
            self.landmarks += [
                carry(from_world, (x, y, table_top[2])) for x in room.table[:2] for y in room.table[2:4]
            ]
        light = random_light(rng, -cameras[0, :, 2])
        if rng.random() < (0.3 if viewpoint.facing else 0.05):
            # A screen or a lamp beside the camera lights the hand, and leaves the room dark.
            light = light._replace(reach_m=float(np.median(place[:, 2])) * rng.uniform(0.9, 1.2))
            darkness = np.float32(log_uniform(rng, 0.01, 0.25))
            room = room._replace(textures=room.textures * darkness, means=room.means * darkness)
        casting = self._wearers_arms if table_top is not None and rng.random() < 0.6 else []
        shadows = table_shadows(casting, light, float(room.table[4]), cameras, viewpoint.focal_px)
        return Renderer(self._figures, room, light, shadows, cameras, viewpoint.focal_px)

    def speeds_px(self) -> Array:
        """How far the quickest thing in the picture moves from each frame to the next."""
        focal_px, cameras = self._viewpoint.focal_px, np.diff(self._cameras, axis=0)
        turning, travel = np.abs(cameras[..., :3]).max(axis=(1, 2)), np.linalg.norm(cameras[..., 3], axis=1)
        speeds = [focal_px * (1.3 * turning + travel / 0.6)]
        for hand in self.hands:
            points = np.concatenate([hand.joints[:, :, 3], hand.forearm[:, None]], axis=1)
            speeds.append(np.linalg.norm(np.diff(points, axis=0), axis=-1).max(axis=1) * hand.in_view[1:])
        quickest: Array = np.max(speeds, axis=0)
        return quickest

    def _add(self, figures: list[Figure], to_camera: Array) -> None:
        for figure in figures:
            self._figures.append(seen := figure.within(to_camera))
            self.landmarks.append(carry(seen.transforms[:, 0], seen.mesh.vertices.mean(axis=0)))

    def _add_person(self, skin_tone: int, gait: Gait, to_camera: Array) -> None:
        rng, sway = self._rng, people.random_sway(self._rng, self._seconds)
        head = people.head(rng, self._seconds, sway, SKIN_REFLECTANCE[skin_tone - 1])
        self._add([*head, people.chest(rng, sway), *people.legs(rng, gait, self._eye_height)], to_camera)

    def _idle_arm(self, hand: Hand, activity: Activity, place: Array, camera: Array, gait: Gait) -> Arm:
        performer = Performer(self._rng, self._world, hand, left=False, swipes=False)
        performer.stance = random_stance(performer, activity, place, camera)
        performance = perform(performer, activity, (len(self._seconds) - 1) * FRAME_US)
        return stage_arm(self._rng, self._seconds, performer, performance, gait, place)
