"""The event array that every source yields and the recognizer takes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

EVENT_DTYPE = np.dtype([("x", "<u2"), ("y", "<u2"), ("p", "<i2"), ("t", "<i8")], align=True)
"""Laid out as OpenEB's `EventCD`. `p` is 1 for brighter and 0 for darker; `t` is in microseconds."""

Events = NDArray[Any]

SENSOR_SIDE = 320
"""The GenX320's width and height in pixels."""
