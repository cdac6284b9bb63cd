"""Skinning, and shading with soft shadows, one vertex at a time."""

import numpy as np

from gestured.kernels import kernel
from gestured.sources.video.event_model import Window, f32
from gestured_train.simulation.geometry import Array
from gestured_train.simulation.raster import OPTICAL_CENTRE

_NEAREST = f32(0.05)


@kernel
def _moved(m: Array, a: f32, b: f32, c: f32) -> tuple[f32, f32, f32]:
    return (
        m[0] * a + m[1] * b + m[2] * c + m[3],
        m[4] * a + m[5] * b + m[6] * c + m[7],
        m[8] * a + m[9] * b + m[10] * c + m[11],
    )


@kernel
def in_window(balls: Array, transforms: Array, focal: f32, window: Window) -> bool:
    """Whether any bone's ball, a centre and a radius, reaches into the pyramid that `window` sees."""
    left, top = (window[0] - OPTICAL_CENTRE) / focal, (window[1] - OPTICAL_CENTRE) / focal
    right, bottom = (window[2] - OPTICAL_CENTRE) / focal, (window[3] - OPTICAL_CENTRE) / focal
    for bone in range(len(balls)):
        x, y, z = _moved(transforms[bone], balls[bone, 0], balls[bone, 1], balls[bone, 2])
        across = max((left * z - x) / np.sqrt(1 + left**2), (x - right * z) / np.sqrt(1 + right**2))
        down = max((top * z - y) / np.sqrt(1 + top**2), (y - bottom * z) / np.sqrt(1 + bottom**2))
        if max(across, down, -z) < balls[bone, 3]:
            return True
    return False


@kernel
def shade(
    vertices: Array,
    normals: Array,
    albedo: Array,
    bones: Array,
    weights: Array,
    transforms: Array,
    capsules: Array,
    directions: Array,
    light: Array,
    focal: f32,
    points: Array,
) -> None:
    """Fill `points` with each vertex's supersampled x and y, inverse depth and radiance."""
    key, ambient, sky, gloss, softness, occlusion = light[0], light[1], light[2], light[3], light[4], light[5]
    lx, ly, lz, reach_m = directions[0, 0], directions[0, 1], directions[0, 2], light[6]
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
    for capsule in capsules:
        radius, bone = capsule[6], np.int32(capsule[7])
        ax, ay, az = _moved(transforms[bone], capsule[0], capsule[1], capsule[2])
        bx, by, bz = _moved(transforms[bone], capsule[3], capsule[4], capsule[5])
        dx, dy, dz = bx - ax, by - ay, bz - az
        length2, d_light = dx * dx + dy * dy + dz * dz, dx * lx + dy * ly + dz * lz
        per_length2, per_across2 = one / length2, one / (length2 - d_light * d_light + f32(1e-8))
        for v in range(count):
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
        points[v, 0] = f32(2) * (focal * x[v] * nearness + OPTICAL_CENTRE) - half
        points[v, 1] = f32(2) * (focal * y[v] * nearness + OPTICAL_CENTRE) - half
        lit = min(reach_m * nearness, one)
        points[v, 2], points[v, 3] = nearness, radiance * lit * lit * lit
