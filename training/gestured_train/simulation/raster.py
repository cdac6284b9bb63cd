"""A supersampled rasteriser. Only a *window* of the image is drawn: `(left, top, right, bottom)`."""

from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.extending import intrinsic

from gestured.events import SENSOR_SIDE
from gestured.kernels import kernel
from gestured.sources.video.event_model import Window, f32
from gestured_train.simulation.geometry import Array

WHOLE_SENSOR: Window = (0, 0, SENSOR_SIDE, SENSOR_SIDE)

OPTICAL_CENTRE = f32(SENSOR_SIDE / 2)

_SAMPLES = 2 * SENSOR_SIDE
_LANES = 8
_ON_EDGE = -1e-4


@intrinsic
def _fill(typing_context: Any, nearness: Any, shade: Any, place: Any, values: Any, slopes: Any) -> Any:
    """Draw `_LANES` samples of a row at once, from `place` in the flattened arrays.

    `values` and `slopes` give five lines: three barycentric weights, the inverse depth and the radiance.
    Numba does not vectorise so short a loop itself, and most triangles are only a few samples wide.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), _LANES)
        first_lane = ir.Constant(ir.VectorType(ir.IntType(32), _LANES), None)

        def spread(numbers: Any, number: int) -> Any:
            scalar, empty = builder.extract_value(numbers, number), ir.Constant(vector, ir.Undefined)
            return builder.shuffle_vector(
                builder.insert_element(empty, scalar, ir.IntType(32)(0)), empty, first_lane
            )

        lanes = ir.Constant(vector, [float(lane) for lane in range(_LANES)])
        *weights, depth, radiance = (
            builder.fadd(spread(arguments[3], line), builder.fmul(spread(arguments[4], line), lanes))
            for line in range(5)
        )
        arrays = (context.make_array(signature.args[n])(context, builder, arguments[n]) for n in (0, 1))
        targets = [builder.bitcast(builder.gep(a.data, [arguments[2]]), vector.as_pointer()) for a in arrays]
        old = [builder.load(target, align=4) for target in targets]
        drawn = builder.fcmp_ordered(">", depth, old[0])
        for weight in weights:
            inside = builder.fcmp_ordered(">=", weight, ir.Constant(vector, [_ON_EDGE] * _LANES))
            drawn = builder.and_(drawn, inside)
        for target, new, kept in zip(targets, (depth, radiance), old, strict=True):
            builder.store(builder.select(drawn, new, kept), target, align=4)

    return types.void(nearness, shade, place, values, slopes), generate


@kernel
def _cull(points: Array, faces: Array, shown: Array, window: Window) -> Array:
    """Those of `shown` that face the camera and reach into the window. Branches would cost more."""
    left, top, right, bottom = f32(2 * window[0]), f32(2 * window[1]), f32(2 * window[2]), f32(2 * window[3])
    kept, count = np.empty_like(shown), np.uint32(0)
    for face in shown:
        a, b, c = np.uint32(faces[face, 0]), np.uint32(faces[face, 1]), np.uint32(faces[face, 2])
        ax, bx, cx, ay, by, cy = (
            points[a, 0],
            points[b, 0],
            points[c, 0],
            points[a, 1],
            points[b, 1],
            points[c, 1],
        )
        seen = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay) < f32(-1e-4)
        seen &= max(np.ceil(min(ax, bx, cx)), left) <= min(max(ax, bx, cx), right - f32(1))
        seen &= max(np.ceil(min(ay, by, cy)), top) <= min(max(ay, by, cy), bottom - f32(1))
        seen &= min(points[a, 2], points[b, 2], points[c, 2]) > 0
        kept[count] = face
        count = np.uint32(count + np.uint32(seen))
    return kept[:count]


@kernel
def rasterise(
    points: Array, faces: Array, shown: Array, window: Window, nearness: Array, shade: Array, image: Array
) -> None:
    """Draw the faces numbered in `shown` over `image`. `nearness` is zero before and after."""
    left, top, right, bottom = f32(2 * window[0]), f32(2 * window[1]), f32(2 * window[2]), f32(2 * window[3])
    first_x, first_y, last_x, last_y, one = _SAMPLES, _SAMPLES, -1, -1, f32(1)
    for face in _cull(points, faces, shown, window):
        a, b, c = np.uint32(faces[face, 0]), np.uint32(faces[face, 1]), np.uint32(faces[face, 2])
        ax, bx, cx, ay, by, cy = (
            points[a, 0],
            points[b, 0],
            points[c, 0],
            points[a, 1],
            points[b, 1],
            points[c, 1],
        )
        x0, x1 = int(max(np.ceil(min(ax, bx, cx)), left)) & -_LANES, int(min(max(ax, bx, cx), right - one))
        y0, y1 = int(max(np.ceil(min(ay, by, cy)), top)), int(min(max(ay, by, cy), bottom - one))
        first_x, first_y, last_x, last_y = (
            min(first_x, x0),
            min(first_y, y0),
            max(last_x, x1),
            max(last_y, y1),
        )
        per_area = one / ((bx - ax) * (cy - ay) - (cx - ax) * (by - ay))
        ux, uy = (cy - ay) * per_area, (ax - cx) * per_area
        vx, vy = (ay - by) * per_area, (bx - ax) * per_area
        za, zb, zc = points[a, 2], points[b, 2] - points[a, 2], points[c, 2] - points[a, 2]
        sa, sb, sc = points[a, 3], points[b, 3] - points[a, 3], points[c, 3] - points[a, 3]
        slopes = (ux, vx, -ux - vx, ux * zb + vx * zc, ux * sb + vx * sc)
        # One loop over the whole box, since the end of each loop is a mispredicted branch.
        x, y = x0, y0
        while y <= y1:
            across, down = f32(x) - ax, f32(y) - ay
            u, v = ux * across + uy * down, vx * across + vy * down
            values = (u, v, one - u - v, za + u * zb + v * zc, sa + u * sb + v * sc)
            _fill(nearness, shade, y * _SAMPLES + x, values, slopes)  # type: ignore[call-arg]
            wraps = np.int64(x + _LANES > x1)
            x, y = x + _LANES - wraps * (x + _LANES - x0), y + wraps
    _resolve(
        nearness, shade, (first_x // 2, first_y // 2, (last_x | _LANES - 1) // 2 + 1, last_y // 2 + 1), image
    )


@kernel
def _resolve(nearness: Array, shade: Array, drawn: Window, image: Array) -> None:
    """Blend each pixel's four samples over `image`, and clear them."""
    left, top, right, bottom = drawn
    (mixed, covered), zero = np.empty((2, max(2 * (right - left), 0)), f32), f32(0)
    for row in range(top, bottom):
        z0, z1 = nearness[2 * row, 2 * left : 2 * right], nearness[2 * row + 1, 2 * left : 2 * right]
        s0, s1 = shade[2 * row, 2 * left : 2 * right], shade[2 * row + 1, 2 * left : 2 * right]
        out = image[row, left:right]
        for i in range(len(mixed)):
            mixed[i] = s0[i] * f32(z0[i] > zero) + s1[i] * f32(z1[i] > zero)
        for i in range(len(mixed)):
            covered[i] = f32(z0[i] > zero) + f32(z1[i] > zero)
        for i in range(len(out)):
            bare = f32(4) - covered[2 * i] - covered[2 * i + 1]
            out[i] = max((out[i] * bare + mixed[2 * i] + mixed[2 * i + 1]) * f32(0.25), zero)
        for i in range(len(mixed)):
            z0[i], z1[i] = zero, zero
