"""Events with an array for each field, which numpy works through far faster than a structured array."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gestured.events import EVENT_DTYPE, Events

# glibc hands freed memory back, to fault it in again for the next chunk, until it has freed one block
# that is larger than a chunk's arrays together. This one is never touched.
np.empty(4 << 20, np.uint8)


@dataclass(frozen=True, slots=True)
class Columns:
    """An event's time is `origin_us` plus its `t`, which is 32 bits wide where that is enough.

    No `x` or `y` reaches `side`, and `p` is 0 or 1.
    """

    x: NDArray[np.uint32]
    y: NDArray[np.uint32]
    p: NDArray[np.uint32]
    t: NDArray[np.signedinteger[Any]]
    origin_us: int
    side: int

    @classmethod
    def of(cls, events: Events) -> Self:
        """Raises `ValueError` for a polarity other than 0 and 1."""
        # Seen as unsigned, a negative value is too large.
        x, y, p = (events[field].astype(np.uint32) for field in "xyp")
        if p.max(initial=0) > 1:
            raise ValueError("a polarity is neither 0 nor 1")
        side = 1 + int(max(x.max(initial=0), y.max(initial=0)))
        return cls(x, y, p, events["t"].astype(np.int64), 0, side)

    def __len__(self) -> int:
        return len(self.t)

    @property
    def earliest_us(self) -> int:
        return self.origin_us + int(self.t.min())

    @property
    def latest_us(self) -> int:
        return self.origin_us + int(self.t.max())

    def events(self) -> Events:
        events = np.empty(len(self), EVENT_DTYPE)
        halves = events.view("<u4")
        halves[0::4] = self.y << 16 | self.x
        halves[1::4] = self.p  # clears the padding after `p` too, so equal events have equal bytes
        events["t"] = self.t + np.int64(self.origin_us)
        return events
