"""A supersampled rasteriser. Only a *window* of the image is drawn: `(left, top, right, bottom)`."""

import numpy as np
from numba import njit

from gestured.events import SENSOR_SIDE
from gestured_train.simulation.geometry import Array

Window = tuple[int, int, int, int]
WHOLE_SENSOR: Window = (0, 0, SENSOR_SIDE, SENSOR_SIDE)

kernel = njit(cache=True, fastmath=True, error_model="numpy")
f32 = np.float32
OPTICAL_CENTRE = f32(SENSOR_SIDE / 2)


@kernel
def _narrow(low: f32, high: f32, value: f32, slope: f32) -> tuple[f32, f32]:
    """The part of a span over which `value + slope * x` is not negative."""
    crossing = min(max(-(value + f32(1e-4)) / (slope + f32(1e-12)), f32(-1)), f32(1e4))
    return (max(low, crossing), high) if slope >= 0 else (low, min(high, crossing))


@kernel
def rasterise(
    points: Array, faces: Array, shown: Array, window: Window, nearness: Array, shade: Array, image: Array
) -> None:
    """Draw the faces numbered in `shown` over `image`. `nearness` is zero before and after."""
    left, top, right, bottom = window
    first, last = np.full(2 * SENSOR_SIDE, 2 * SENSOR_SIDE), np.full(2 * SENSOR_SIDE, -1)
    scratch, covered = np.empty(2 * SENSOR_SIDE, f32), np.empty(2 * SENSOR_SIDE, f32)
    zero, one = f32(0), f32(1)
    for face in shown:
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
