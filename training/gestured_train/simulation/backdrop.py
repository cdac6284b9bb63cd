"""The room and its table top, found by casting a ray through each pixel."""

import numpy as np

from gestured.kernels import kernel
from gestured.sources.video.event_model import Window, f32
from gestured_train.simulation.geometry import Array
from gestured_train.simulation.raster import OPTICAL_CENTRE
from gestured_train.simulation.surroundings import FLOOR, TABLE, TEXTURE_SIDE

_STRIDE = TEXTURE_SIDE + 1


@kernel
def draw_backdrop(
    textures: Array,
    scales: Array,
    means: Array,
    room: Array,
    table: Array,
    camera: Array,
    focal: f32,
    window: Window,
    image: Array,
) -> None:
    """Surfaces fade into a seam a pixel wide, and textures too fine to see into their means.

    Otherwise a pixel would jump as an edge crossed its centre, and make events that no lens would.
    """
    left, top, right, bottom = window
    width, texels, one = right - left, textures.ravel(), f32(1)
    index = np.empty(width, np.uint32)
    across, down, gain, base, columns = np.empty((5, width), f32)
    for i in range(width):
        columns[i] = (left + i + 0.5 - OPTICAL_CENTRE) / focal
    rx, ry, rz = camera[0, 0], camera[1, 0], camera[2, 0]
    cx, cy, cz = camera[0, 3], camera[1, 3], camera[2, 3]
    west, south, below = one / (room[0, 0] - cx), one / (room[0, 1] - cy), one / (room[0, 2] - cz)
    east, north, above = one / (room[1, 0] - cx), one / (room[1, 1] - cy), one / (room[1, 2] - cz)
    seam_px = focal / (f32(1.5) * max(-west, -south, -below, east, north, above))
    x0, x1, y0, y1, drop = table[0], table[1], table[2], table[3], max(cz - table[4], f32(0.01))
    rim_px = focal / (drop + f32(0.4))
    x_scale, y_scale, floor_scale, table_scale = scales[0], scales[1], scales[FLOOR], scales[TABLE]
    x_mean, y_mean, floor_mean, table_mean, seam = means[0], means[1], means[FLOOR], means[TABLE], means[4]
    for row in range(top, bottom):
        v = f32((row + 0.5 - OPTICAL_CENTRE) / focal)
        ox, oy = camera[0, 1] * v + camera[0, 2], camera[1, 1] * v + camera[1, 2]
        oz = camera[2, 1] * v + camera[2, 2]
        for i in range(width):
            dx, dy, dz = rx * columns[i] + ox, ry * columns[i] + oy, rz * columns[i] + oz
            # The inverse depths of the three surfaces that the ray heads for. The greatest is seen.
            qx, qy, qz = max(dx * west, dx * east), max(dy * south, dy * north), max(dz * below, dz * above)
            nearest, second = max(qx, qy, qz), max(min(qx, qy), min(max(qx, qy), qz))
            to_table = drop / max(-dz, f32(1e-3))
            tx, ty = cx + dx * to_table, cy + dy * to_table
            inside = min(tx - x0, x1 - tx, ty - y0, y1 - ty)
            has_table = (dz < 0) & (x1 > x0)
            on_table, on_x, on_y = has_table & (inside > 0), qx >= nearest, qy >= nearest
            depth = to_table if on_table else one / nearest
            x, y, z = cx + dx * depth, cy + dy * depth, cz + dz * depth
            on_x, on_y = on_x & ~on_table, on_y & ~on_table & ~on_x
            scale = table_scale if on_table else x_scale if on_x else y_scale if on_y else floor_scale
            mean = table_mean if on_table else x_mean if on_x else y_mean if on_y else floor_mean
            surface = np.int32(TABLE if on_table else 0 if on_x else 1 if on_y else FLOOR)
            slant = abs(dx if on_x else dy if on_y else dz)
            a, b = (y if on_x else x) * scale, (z if on_x | on_y else y) * scale
            sharp = min(f32(1.7) * focal * slant / (depth * scale), one)
            rim = abs(inside) * max(-dz, f32(1e-3)) * rim_px if has_table else one
            clear = min(rim, one if on_table else (nearest - second) * seam_px, one)
            gain[i], base[i] = sharp * clear, seam + clear * (mean - sharp * mean - seam)
            whole_a, whole_b = np.floor(a), np.floor(b)
            across[i], down[i] = a - whole_a, b - whole_b
            line = np.int32((np.int32(whole_b) & (TEXTURE_SIDE - 1)) + surface * _STRIDE)
            index[i] = line * _STRIDE + (np.int32(whole_a) & (TEXTURE_SIDE - 1))
        out = image[row, left:right]
        for i in range(width):
            k, s = index[i], across[i]
            upper = texels[k] + s * (texels[k + np.uint32(1)] - texels[k])
            k += np.uint32(_STRIDE)
            lower = texels[k] + s * (texels[k + np.uint32(1)] - texels[k])
            out[i] = base[i] + gain[i] * (upper + down[i] * (lower - upper))


@kernel
def cast_shadows(shadows: Array, window: Window, image: Array) -> None:
    """Darken `image` under the capsules that `shadows.table_shadows` describes."""
    left, top, right, bottom = window
    lit, zero, one = np.empty(right - left, f32), f32(0), f32(1)
    for row in range(top, bottom if len(shadows) else top):
        lit[:] = one
        for k in range(len(shadows)):
            ax, ay, bx, by = shadows[k, 0], shadows[k, 1], shadows[k, 2], shadows[k, 3]
            reach, darkness = shadows[k, 4] + shadows[k, 5], shadows[k, 6]
            if not min(ay, by) - reach < row < max(ay, by) + reach:
                continue
            start, stop = max(int(min(ax, bx) - reach), left), min(int(max(ax, bx) + reach) + 1, right)
            dx, dy, px, py = bx - ax, by - ay, f32(start) - ax, f32(row) - ay
            per_length2, per_blur = one / (dx * dx + dy * dy + f32(1e-3)), f32(0.5) / shadows[k, 5]
            part = lit[start - left : max(stop, start) - left]
            for i in range(len(part)):
                x = px + f32(np.int32(i))
                s = min(max((x * dx + py * dy) * per_length2, zero), one)
                distance = np.sqrt((x - s * dx) * (x - s * dx) + (py - s * dy) * (py - s * dy))
                part[i] = min(part[i], one - darkness * min((reach - distance) * per_blur, one))
        out = image[row, left:right]
        for i in range(len(out)):
            out[i] *= lit[i]
