"""What recognition makes of each step: the scores of every hand that it follows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from gestured.recognition.surface import Box, Bytes

Floats = NDArray[np.float32]
Hand = Literal["left", "right"]


@dataclass(frozen=True, slots=True)
class HandReading:
    """One hand at one step. Places and lengths are in the sensor's pixels."""

    track: int
    """The same for as long as this hand is followed, even if `hand` changes its mind."""
    hand: Hand
    presence: float
    scores: Floats
    """For each of the manifest's classes, times `presence`."""
    closed: float | None
    """The chance that the tips of thumb and index finger touch. None if the model cannot tell."""
    box: Box
    """The crop's centre and side."""
    axes: tuple[float, float, float, float]
    """The crop's top edge and then its left edge, each as x and y."""
    palm_px: float
    features: Bytes | Floats
    """What stage 4 made of the crop."""
    crop: Bytes
    motion: Floats | None = None
    """What stage 5 was told of the crop's movement, if the design tells it any."""


@dataclass(frozen=True, slots=True)
class Step:
    """The step that ends at `t_us`."""

    t_us: int
    hands: tuple[HandReading, ...]
    still: bool = False
    """Nothing moved, so the model did not run. Then `hands` is empty, though a still hand may be there."""
    last: bool = False
    """The stream ends here, and the next step, if any, begins another."""
