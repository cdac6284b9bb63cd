"""Where a picture goes on the 320x320 sensor: fitted into it, zoomed, turned and mirrored."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gestured.errors import GesturedError
from gestured.events import EVENT_DTYPE, SENSOR_SIDE, Events
from gestured.kernels import kernel

MIN_ZOOM, MAX_ZOOM = 0.1, 8


@dataclass(frozen=True)
class Placement:
    """As the camera's settings do, it turns clockwise and then mirrors left and right."""

    rotation_degrees: float = 0.0
    flip: bool = False
    zoom: float = 1.0

    def __post_init__(self) -> None:
        if not math.isfinite(self.rotation_degrees):
            raise GesturedError(f"--rotation cannot be {self.rotation_degrees}; give degrees, such as 90")
        if not MIN_ZOOM <= self.zoom <= MAX_ZOOM:
            raise GesturedError(f"--zoom cannot be {self.zoom:g}; use {MIN_ZOOM} to {MAX_ZOOM}")

    def scale(self, width: float, height: float) -> float:
        """Sensor pixels for each pixel of a picture."""
        return self.zoom * SENSOR_SIDE / max(width, height)

    def origins(self, width: int, height: int, scale: float) -> tuple[NDArray[np.float64], ...]:
        """The x and y, in a picture, of each sensor pixel, and whether that lies inside the picture."""
        down, right = (np.indices((SENSOR_SIDE, SENSOR_SIDE)) - (SENSOR_SIDE - 1) / 2) / scale
        right = -right if self.flip else right
        radians = math.radians(self.rotation_degrees % 360)
        cosine, sine = round(math.cos(radians), 12), round(math.sin(radians), 12)
        x = cosine * right + sine * down + (width - 1) / 2
        y = cosine * down - sine * right + (height - 1) / 2
        return x, y, (x >= -0.5) & (x < width - 0.5) & (y >= -0.5) & (y < height - 0.5)


class EventPlacer:
    """Gives each sensor pixel the events of the recorded pixel that it shows.

    So a zoom or a turn leaves no holes, and each pixel fires as often as a recorded one did.
    """

    def __init__(self, placement: Placement, width: int, height: int) -> None:
        x, y, inside = placement.origins(width, height, placement.scale(width, height))
        shown = (np.floor(y + 0.5) * width + np.floor(x + 0.5))[inside.astype(bool)].astype(np.int64)
        rows, columns = np.nonzero(inside)
        self._targets = np.column_stack((columns, rows))[shown.argsort(kind="stable")].astype(np.uint16)
        self._starts = np.append(0, np.bincount(shown, minlength=width * height).cumsum()).astype(np.int32)
        self._width = width

    def place(self, events: Events) -> Events:
        pixels = events["y"].astype(np.intp) * self._width + events["x"]
        starts, stops = self._starts[pixels], self._starts[pixels + 1]
        placed = np.zeros((stops - starts).sum(), EVENT_DTYPE)
        _copy_to_targets(events, starts, stops, self._targets, placed)
        return placed


@kernel
def _copy_to_targets(
    events: Events,
    starts: NDArray[np.int32],
    stops: NDArray[np.int32],
    targets: NDArray[np.uint16],
    placed: Events,
) -> None:
    count = 0
    for index in range(len(events)):
        for target in range(starts[index], stops[index]):
            copy, event = placed[count], events[index]
            copy.x, copy.y, copy.p, copy.t = targets[target, 0], targets[target, 1], event.p, event.t
            count += 1
