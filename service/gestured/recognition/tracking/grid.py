"""Reads the locator's grid, in which each cell says whether a hand is near it, and how that hand lies."""

import cmath
import math
from collections.abc import Iterator
from typing import NamedTuple

from gestured.events import SENSOR_SIDE
from gestured.recognition.step import Floats
from gestured.recognition.tracking.pose import CropPose

TYPICAL_PALM_PX = 55.0
VELOCITY_UNIT_PX = 10.0


class Cell(NamedTuple):
    """Stage 3's outputs for one cell, in order."""

    hand_log_odds: float
    offset_x: float
    """From the cell's middle to the hand's, in cells."""
    offset_y: float
    log_palm: float
    """Of the palm's length over `TYPICAL_PALM_PX`."""
    top_edge_x: float
    """The direction of the crop's top edge."""
    top_edge_y: float
    velocity_x: float
    """In `VELOCITY_UNIT_PX` for each step."""
    velocity_y: float
    left_log_odds: float


class Detection(NamedTuple):
    chance: float
    pose: CropPose[complex]
    left: bool


def detections(grid: Floats, min_chance: float) -> Iterator[Detection]:
    """From `(row, column, Cell)`, likeliest first. Neighbouring cells may tell of the same hand."""
    side, cells = len(grid), grid.reshape(-1, len(Cell._fields))
    for index in cells[:, 0].argsort()[::-1].tolist():
        cell = Cell(*cells[index].tolist())
        chance = 0.5 + 0.5 * math.tanh(cell.hand_log_odds / 2)
        if not (chance >= min_chance and math.isfinite(sum(cell))):
            return
        row, column = divmod(index, side)
        centre = complex(column + 0.5 + cell.offset_x, row + 0.5 + cell.offset_y) * SENSOR_SIDE / side
        palm_px = TYPICAL_PALM_PX * math.exp(min(max(cell.log_palm, -1), 1))
        palm = cmath.rect(palm_px, math.atan2(cell.top_edge_y, cell.top_edge_x))
        velocity = complex(cell.velocity_x, cell.velocity_y) * VELOCITY_UNIT_PX
        yield Detection(chance, CropPose(centre, palm, velocity), cell.left_log_odds > 0)
