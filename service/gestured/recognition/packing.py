"""An event in 32 bits, as a model reads a step's events and the trainer stores them.

From the lowest bit up: x, y, polarity, and the time in whole milliseconds.
"""

import numpy as np
from numpy.typing import NDArray

Packed = NDArray[np.uint32]

Y_SHIFT, POLARITY_SHIFT, TIME_SHIFT = 9, 18, 19
COORDINATE_MASK = (1 << Y_SHIFT) - 1
TIME_MASK = (1 << 32 - TIME_SHIFT) - 1
