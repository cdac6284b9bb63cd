"""A software renderer: figures, shaded and rasterised over their surroundings."""

from collections.abc import Sequence

import numpy as np

from gestured.events import SENSOR_SIDE
from gestured.kernels import kernel
from gestured.sources.video.event_model import Window, f32
from gestured_train.simulation.backdrop import cast_shadows, draw_backdrop
from gestured_train.simulation.geometry import Array
from gestured_train.simulation.mesh import Figure, Mesh
from gestured_train.simulation.raster import WHOLE_SENSOR, rasterise
from gestured_train.simulation.shading import in_window, shade
from gestured_train.simulation.surroundings import Light, Surroundings

__all__ = ["WHOLE_SENSOR", "Renderer", "Window"]


class Renderer:
    """Draws figures, whose transforms lead to the camera frame, over their surroundings."""

    def __init__(
        self,
        figures: Sequence[Figure],
        surroundings: Surroundings,
        light: Light,
        shadows: Array,
        camera_to_world: Array,
        focal_px: float,
    ) -> None:
        sizes = [
            (len(f.mesh.vertices), len(f.mesh.faces), f.transforms.shape[1], len(f.capsules)) for f in figures
        ]
        self._starts = np.cumsum([(0, 0, 0, 0), *sizes], axis=0)
        parts = zip(*(vars(figure.mesh).values() for figure in figures), strict=True)
        self._mesh = Mesh(*map(np.concatenate, parts))
        faces = [
            _front_faces(figure) + start for figure, start in zip(figures, self._starts[:-1, 0], strict=True)
        ]
        self._faces = np.concatenate(faces, dtype=np.int32)
        self._balls = np.concatenate([_balls(f.mesh, f.transforms.shape[1]) for f in figures], dtype=f32)
        self._capsules = np.concatenate([figure.capsules for figure in figures], dtype=f32)
        transforms = np.concatenate([figure.transforms for figure in figures], axis=1, dtype=f32)
        self._transforms = transforms.reshape(len(camera_to_world), -1, 12)
        self._surroundings, self._light = surroundings, np.array(light[1:], f32)
        self._cameras, self._focal = camera_to_world.astype(f32), f32(focal_px)
        self._directions = (np.stack([light.direction, (0, 0, 1)]) @ camera_to_world[..., :3]).astype(f32)
        self._shadows = shadows.astype(f32)
        self._points = np.zeros((self._starts[-1, 0], 4), f32)
        self._samples = np.zeros((2, 2 * SENSOR_SIDE, 2 * SENSOR_SIDE), f32)
        self._image = np.zeros((SENSOR_SIDE, SENSOR_SIDE), f32)

    def draw(self, frame: int, window: Window = WHOLE_SENSOR, image: Array | None = None) -> Array:
        """Linear radiance, valid inside `window` and, unless drawn on `image`, until the next call."""
        image = self._image if image is None else image
        draw_backdrop(*self._surroundings, self._cameras[frame], self._focal, window, image)
        cast_shadows(self._shadows[frame], window, image)
        mesh = self._mesh
        shown = _shade_figures(
            *(mesh.vertices, mesh.normals, mesh.albedo, mesh.bones, mesh.weights, self._starts, self._balls),
            *(self._capsules, self._transforms[frame], self._directions[frame], self._light),
            focal=self._focal,
            window=window,
            points=self._points,
        )
        rasterise(self._points, self._faces, shown, window, self._samples[0], self._samples[1], image)
        return image


def _front_faces(figure: Figure) -> Array:
    """A reflected figure's faces wind the other way."""
    reflected = np.linalg.det(figure.transforms[0, 0, :, :3]) < 0
    return figure.mesh.faces[:, ::-1] if reflected else figure.mesh.faces


def _balls(mesh: Mesh, bones: int) -> Array:
    """For each bone, a centre and a radius that hold its vertices, with room for the skin to stretch."""
    balls = np.zeros((bones, 4))
    for bone in range(bones):
        vertices = mesh.vertices[mesh.bones[:, 0] == bone]
        balls[bone, :3] = (vertices.min(axis=0) + vertices.max(axis=0)) / 2
        balls[bone, 3] = np.linalg.norm(vertices - balls[bone, :3], axis=1).max() + 0.015 * (bones > 1)
    return balls


@kernel
def _shade_figures(
    vertices: Array,
    normals: Array,
    albedo: Array,
    bones: Array,
    weights: Array,
    starts: Array,
    balls: Array,
    capsules: Array,
    transforms: Array,
    directions: Array,
    light: Array,
    focal: f32,
    window: Window,
    points: Array,
) -> Array:
    """Shade the figures that reach into the window, and give the numbers of their faces."""
    shown, count = np.empty(starts[-1, 1], np.uint32), 0
    for figure in range(len(starts) - 1):
        first, after = starts[figure], starts[figure + 1]
        own, skeleton = slice(first[0], after[0]), slice(first[2], after[2])
        if in_window(balls[skeleton], transforms[skeleton], focal, window):
            shade(
                vertices[own],
                normals[own],
                albedo[own],
                bones[own],
                weights[own],
                transforms[skeleton],
                capsules[first[3] : after[3]],
                directions,
                light,
                focal,
                points[own],
            )
            for face in range(first[1], after[1]):
                shown[count] = face
                count += 1
    return shown[:count]
