"""A software renderer: skinning, shading with soft shadows, and a supersampled rasteriser.

Only a *window* of the image is drawn, given as `(left, top, right, bottom)`.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from gestured.events import SENSOR_SIDE
from gestured_train.simulation.geometry import Array
from gestured_train.simulation.mesh import Figure
from gestured_train.simulation.surroundings import TEXTURE_SIDE, Light, Surroundings

Window = tuple[int, int, int, int]
WHOLE_SENSOR: Window = (0, 0, SENSOR_SIDE, SENSOR_SIDE)

kernel = njit(cache=True, fastmath=True, error_model="numpy")
f32 = np.float32
_CENTRE = f32(SENSOR_SIDE / 2)
_NEAREST = f32(0.05)


@dataclass(frozen=True)
class Capsules:
    """Stand-ins for the digits when they shade the first `receivers` vertices."""

    ends: Array
    """`(time, capsule, 2, 3)` in the camera frame."""
    radii: Array
    bones: Array
    receivers: int


class Renderer:
    """Draws a figure, whose transforms lead to the camera frame, over its surroundings."""

    def __init__(
        self,
        figure: Figure,
        capsules: Capsules,
        surroundings: Surroundings,
        light: Light,
        camera_to_world: Array,
        focal_px: float,
    ) -> None:
        self._mesh, self._capsules, self._surroundings = figure.mesh, capsules, surroundings
        self._transforms = figure.transforms.reshape(len(camera_to_world), -1, 12).astype(f32)
        self._ends, self._radii = capsules.ends.astype(f32), capsules.radii.astype(f32)
        self._cameras, self._focal = camera_to_world.astype(f32), f32(focal_px)
        self._light = np.array(light[1:], f32)
        self._directions = (np.stack([light.direction, (0, 0, 1)]) @ camera_to_world[..., :3]).astype(f32)
        self._points = np.zeros((len(figure.mesh.vertices), 4), f32)
        self._samples = np.zeros((2, 2 * SENSOR_SIDE, 2 * SENSOR_SIDE), f32)
        self._image = np.zeros((SENSOR_SIDE, SENSOR_SIDE), f32)

    def draw(self, frame: int, window: Window = WHOLE_SENSOR) -> Array:
        """Linear radiance, valid inside `window` and until the next call."""
        mesh, capsules = self._mesh, self._capsules
        _shade(
            *(mesh.vertices, mesh.normals, mesh.albedo, mesh.bones, mesh.weights, self._transforms[frame]),
            *(self._ends[frame], self._radii, capsules.bones, capsules.receivers),
            *(self._directions[frame], self._light, self._focal, self._points),
        )
        _backdrop(*self._surroundings, self._cameras[frame], self._focal, window, self._image)
        _rasterise(self._points, mesh.faces, window, self._samples[0], self._samples[1], self._image)
        return self._image


@kernel
def _shade(
    vertices: Array,
    normals: Array,
    albedo: Array,
    bones: Array,
    weights: Array,
    transforms: Array,
    ends: Array,
    radii: Array,
    capsule_bones: Array,
    receivers: int,
    directions: Array,
    light: Array,
    focal: f32,
    points: Array,
) -> None:
    """Fill `points` with each vertex's supersampled x and y, inverse depth and radiance."""
    key, ambient, sky, gloss, softness, occlusion = light[0], light[1], light[2], light[3], light[4], light[5]
    lx, ly, lz = directions[0, 0], directions[0, 1], directions[0, 2]
    zero, half, one = f32(0), f32(0.5), f32(1)
    count = len(vertices)
    x, y, z, nx, ny, nz = np.empty((6, count), f32)
    m = np.empty(12, f32)
    for v in range(count):
        b0, b1, b2, w0, w1, w2 = (
            bones[v, 0],
            bones[v, 1],
            bones[v, 2],
            weights[v, 0],
            weights[v, 1],
            weights[v, 2],
        )
        for k in range(12):
            m[k] = w0 * transforms[b0, k] + w1 * transforms[b1, k] + w2 * transforms[b2, k]
        a, b, c = vertices[v, 0], vertices[v, 1], vertices[v, 2]
        x[v] = m[0] * a + m[1] * b + m[2] * c + m[3]
        y[v] = m[4] * a + m[5] * b + m[6] * c + m[7]
        z[v] = m[8] * a + m[9] * b + m[10] * c + m[11]
        a, b, c = normals[v, 0], normals[v, 1], normals[v, 2]
        nx[v] = m[0] * a + m[1] * b + m[2] * c
        ny[v] = m[4] * a + m[5] * b + m[6] * c
        nz[v] = m[8] * a + m[9] * b + m[10] * c

    sunlit, open_sky, owner = np.ones(count, f32), np.ones(count, f32), bones[:, 0].copy()
    for k in range(len(radii)):
        ax, ay, az, radius, bone = ends[k, 0, 0], ends[k, 0, 1], ends[k, 0, 2], radii[k], capsule_bones[k]
        dx, dy, dz = ends[k, 1, 0] - ax, ends[k, 1, 1] - ay, ends[k, 1, 2] - az
        length2, d_light = dx * dx + dy * dy + dz * dz, dx * lx + dy * ly + dz * lz
        per_length2, per_across2 = one / length2, one / (length2 - d_light * d_light + f32(1e-8))
        for v in range(receivers):
            px, py, pz = x[v] - ax, y[v] - ay, z[v] - az
            p_axis, p_light = px * dx + py * dy + pz * dz, px * lx + py * ly + pz * lz
            strength = occlusion if owner[v] != bone else zero
            # Ambient light is blocked by the nearest point of the capsule, as by a sphere there.
            s = min(max(p_axis * per_length2, zero), one)
            qx, qy, qz = s * dx - px, s * dy - py, s * dz - pz
            distance2 = max(qx * qx + qy * qy + qz * qz, radius * radius)
            facing = max(qx * nx[v] + qy * ny[v] + qz * nz[v], zero)
            open_sky[v] *= one - strength * min(
                facing * radius * radius / (distance2 * np.sqrt(distance2)), one
            )
            # The key light is blocked by the point that comes nearest to the ray toward it.
            s = min(max((p_axis - p_light * d_light) * per_across2, zero), one)
            qx, qy, qz = s * dx - px, s * dy - py, s * dz - pz
            ahead = qx * lx + qy * ly + qz * lz
            aside = np.sqrt(max(qx * qx + qy * qy + qz * qz - ahead * ahead, zero))
            cover = min(max(half - (aside - radius) / (softness * abs(ahead) + f32(0.002)), zero), one)
            sunlit[v] *= one - strength * cover * min(max(ahead / radius, zero), one)

    ux, uy, uz = directions[1, 0], directions[1, 1], directions[1, 2]
    for v in range(count):
        per_range = one / np.sqrt(x[v] * x[v] + y[v] * y[v] + z[v] * z[v])
        hx, hy, hz = lx - x[v] * per_range, ly - y[v] * per_range, lz - z[v] * per_range
        shine = max(nx[v] * hx + ny[v] * hy + nz[v] * hz, zero)
        shine = shine * shine / (hx * hx + hy * hy + hz * hz + f32(1e-6))
        for _ in range(4):
            shine *= shine
        # Light scatters a little way under skin, so it wraps past the terminator.
        diffuse = max(nx[v] * lx + ny[v] * ly + nz[v] * lz + f32(0.15), zero)
        overhead = one - sky * (half - half * (nx[v] * ux + ny[v] * uy + nz[v] * uz))
        radiance = key * sunlit[v] * (albedo[v] * diffuse + gloss * shine)
        radiance += albedo[v] * ambient * overhead * (f32(0.1) + f32(0.9) * open_sky[v])
        nearness = one / z[v] if z[v] > _NEAREST else zero
        points[v, 0] = f32(2) * (focal * x[v] * nearness + _CENTRE) - half
        points[v, 1] = f32(2) * (focal * y[v] * nearness + _CENTRE) - half
        points[v, 2], points[v, 3] = nearness, radiance


@kernel
def _backdrop(
    textures: Array,
    heights: Array,
    scales: Array,
    table: Array,
    camera: Array,
    focal: f32,
    window: Window,
    image: Array,
) -> None:
    left, top, right, bottom = window
    width, stride = right - left, TEXTURE_SIDE + 1
    texels = textures.ravel()
    index, across, down = np.empty(width, np.uint32), np.empty(width, f32), np.empty(width, f32)
    columns = ((np.arange(left, right) + 0.5 - _CENTRE) / focal).astype(f32)
    rx, ry, rz, cx, cy = camera[0, 0], camera[1, 0], camera[2, 0], camera[0, 3], camera[1, 3]
    floor_drop, table_drop = camera[2, 3] - heights[0], camera[2, 3] - heights[1]
    x0, x1, y0, y1, floor_scale, table_scale = table[0], table[1], table[2], table[3], scales[0], scales[1]
    for row in range(top, bottom):
        v = f32((row + 0.5 - _CENTRE) / focal)
        ox, oy, oz = (
            camera[0, 1] * v + camera[0, 2],
            camera[1, 1] * v + camera[1, 2],
            camera[2, 1] * v + camera[2, 2],
        )
        for i in range(width):
            # Rays near the horizon stop short, as at a wall.
            per_drop = f32(1) / max(-(rz * columns[i] + oz), f32(0.45))
            dx, dy = (rx * columns[i] + ox) * per_drop, (ry * columns[i] + oy) * per_drop
            tx, ty = cx + dx * table_drop, cy + dy * table_drop
            on_table = (tx > x0) & (tx < x1) & (ty > y0) & (ty < y1)
            a = tx * table_scale if on_table else (cx + dx * floor_drop) * floor_scale
            b = ty * table_scale if on_table else (cy + dy * floor_drop) * floor_scale
            whole_a, whole_b = np.floor(a), np.floor(b)
            across[i], down[i] = a - whole_a, b - whole_b
            line = (np.int32(whole_b) & (TEXTURE_SIDE - 1)) + (stride if on_table else 0)
            index[i] = line * stride + (np.int32(whole_a) & (TEXTURE_SIDE - 1))
        out = image[row, left:right]
        for i in range(width):
            k, s = index[i], across[i]
            upper = texels[k] + s * (texels[k + np.uint32(1)] - texels[k])
            k += np.uint32(stride)
            lower = texels[k] + s * (texels[k + np.uint32(1)] - texels[k])
            out[i] = upper + down[i] * (lower - upper)


@kernel
def _narrow(low: f32, high: f32, value: f32, slope: f32) -> tuple[f32, f32]:
    """The part of a span over which `value + slope * x` is not negative."""
    crossing = min(max(-(value + f32(1e-4)) / (slope + f32(1e-12)), f32(-1)), f32(1e4))
    return (max(low, crossing), high) if slope >= 0 else (low, min(high, crossing))


@kernel
def _rasterise(
    points: Array, faces: Array, window: Window, nearness: Array, shade: Array, image: Array
) -> None:
    """Draw four samples for each pixel over `image`. `nearness` is zero before and after."""
    left, top, right, bottom = window
    first, last = np.full(2 * SENSOR_SIDE, 2 * SENSOR_SIDE), np.full(2 * SENSOR_SIDE, -1)
    scratch, covered = np.empty(2 * SENSOR_SIDE, f32), np.empty(2 * SENSOR_SIDE, f32)
    zero, one = f32(0), f32(1)
    for face in range(len(faces)):
        a, b, c = np.uint32(faces[face, 0]), np.uint32(faces[face, 1]), np.uint32(faces[face, 2])
        ax, ay, bx, by, cx, cy = (
            points[a, 0],
            points[a, 1],
            points[b, 0],
            points[b, 1],
            points[c, 0],
            points[c, 1],
        )
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        if area >= f32(-1e-6):
            continue
        x0, x1 = (
            max(int(np.ceil(min(ax, bx, cx))), 2 * left),
            min(int(np.floor(max(ax, bx, cx))), 2 * right - 1),
        )
        y0, y1 = (
            max(int(np.ceil(min(ay, by, cy))), 2 * top),
            min(int(np.floor(max(ay, by, cy))), 2 * bottom - 1),
        )
        if x0 > x1 or y0 > y1 or min(points[a, 2], points[b, 2], points[c, 2]) == zero:
            continue
        per_area = one / area
        ux, uy, vx, vy = (
            (cy - ay) * per_area,
            (ax - cx) * per_area,
            (ay - by) * per_area,
            (bx - ax) * per_area,
        )
        za, zb, zc = points[a, 2], points[b, 2] - points[a, 2], points[c, 2] - points[a, 2]
        sa, sb, sc = points[a, 3], points[b, 3] - points[a, 3], points[c, 3] - points[a, 3]
        z_slope, shade_slope = ux * zb + vx * zc, ux * sb + vx * sc
        for y in range(np.uint64(y0), np.uint64(y1 + 1)):
            # Two barycentric weights at x0, from which the row's span inside the triangle follows.
            u, v = ux * (f32(x0) - ax) + uy * (f32(y) - ay), vx * (f32(x0) - ax) + vy * (f32(y) - ay)
            low, high = _narrow(zero, f32(x1 - x0), u, ux)
            low, high = _narrow(low, high, v, vx)
            low, high = _narrow(low, high, one - u - v, -ux - vx)
            start, stop = x0 + int(np.ceil(low)), x0 + int(np.floor(high)) + 1
            if start >= stop:
                continue
            first[y], last[y] = min(first[y], start), max(last[y], stop - 1)
            z_start, shade_start = za + u * zb + v * zc, sa + u * sb + v * sc
            for x in range(np.uint64(start), np.uint64(stop)):
                run = f32(np.int32(np.int32(x) - np.int32(x0)))
                z, old = z_start + z_slope * run, nearness[y, x]
                shade[y, x] = shade_start + shade_slope * run if z > old else shade[y, x]
                nearness[y, x] = max(z, old)
    for row in range(top, bottom):
        upper, lower = 2 * row, 2 * row + 1
        start, stop = min(first[upper], first[lower]) // 2, max(last[upper], last[lower]) // 2 + 1
        if start >= stop:
            continue
        out, mixed = image[row, start:stop], scratch[: 2 * (stop - start)]
        z0, z1 = nearness[upper, 2 * start : 2 * stop], nearness[lower, 2 * start : 2 * stop]
        s0, s1 = shade[upper, 2 * start : 2 * stop], shade[lower, 2 * start : 2 * stop]
        for i in range(len(mixed)):
            mixed[i] = s0[i] * f32(z0[i] > zero) + s1[i] * f32(z1[i] > zero)
        for i in range(len(mixed)):
            covered[i] = f32(z0[i] > zero) + f32(z1[i] > zero)
        for i in range(len(out)):
            bare = f32(4) - covered[2 * i] - covered[2 * i + 1]
            out[i] = (out[i] * bare + mixed[2 * i] + mixed[2 * i + 1]) * f32(0.25)
        for i in range(len(mixed)):
            z0[i], z1[i] = zero, zero
