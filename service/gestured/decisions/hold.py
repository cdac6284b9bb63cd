"""A pinch from its press to its release: `down`, `move`, and exactly one `up` or `cancel`."""

import math
from collections import deque

from gestured.decisions.trigger import Stroke
from gestured.protocol import LONGEST_HOLD_S, Phase, PinchMessage

CLOSED, OPEN = 0.5, 0.05
"""The fingers are surely closed when `closed` is above the first, and surely open below the second."""

OPENED_SHARE, DOUBTFUL_SHARE, RECENT_STEPS = 0.25, 0.5, 3
"""Between those, an opening is a fall to this share of the highest `closed` of the recent steps.

A slow fall is no opening: a still hand makes no events, so the model's certainty fades.
"""

CLOSED_LAG_US = 160_000
"""`closed` has this long to rise after the closure."""

RETURN, RETURN_SCORE = "pinch_return", 0.4
"""A model that gives no `closed` shows the opening by this class."""

MIN_MOVE_PALMS = 0.04
"""A smaller change is jitter, and is not sent."""


class Hold:
    """Follows one closure of a hand until it ends."""

    def __init__(self, stroke: Stroke) -> None:
        self.stroke = stroke
        self._palm_px = max(stroke.hand.palm_px, 1.0)
        self._dx = self._dy = 0.0
        self._seen_closed = self._in_doubt = False
        self._recent = deque([1.0], RECENT_STEPS)

    def message(self, phase: Phase, t_us: int) -> PinchMessage:
        return PinchMessage(phase=phase, hand=self.stroke.gesture.hand, dx=self._dx, dy=self._dy, t_us=t_us)

    def update(self, t_us: int) -> Phase | None:
        """An `up` stays where the last `move` was, since opening the hand shifts its centre."""
        hand, held_us = self.stroke.hand, t_us - self.stroke.gesture.t_us
        if hand.scores and self._opened(held_us):
            return "up"
        if hand.lost or held_us >= LONGEST_HOLD_S * 1_000_000:
            return "cancel"
        dx, dy = (hand.x - self.stroke.x) / self._palm_px, (self.stroke.y - hand.y) / self._palm_px
        if self._in_doubt or math.hypot(dx - self._dx, dy - self._dy) < MIN_MOVE_PALMS:
            return None
        self._dx, self._dy = round(dx, 3), round(dy, 3)
        return "move"

    def _opened(self, held_us: int) -> bool:
        hand = self.stroke.hand
        if hand.closed is None:
            return held_us > 0 and hand.scores.get(RETURN, 1.0) >= RETURN_SCORE
        highest = max(self._recent)
        self._recent.append(hand.closed)
        self._in_doubt = hand.closed < DOUBTFUL_SHARE * highest
        self._seen_closed |= hand.closed >= CLOSED
        if not self._seen_closed:
            return held_us >= CLOSED_LAG_US
        return hand.closed < max(OPEN, OPENED_SHARE * highest)


class Presses:
    """The presses that a subscriber has been told of: at most one for each side, and each ended once.

    A press belongs to the stroke that made it, or to `None` if it was injected.
    """

    def __init__(self) -> None:
        self.open: dict[str, tuple[Stroke | None, PinchMessage]] = {}

    def tell(self, stroke: Stroke | None, message: PinchMessage) -> list[PinchMessage]:
        """Of two real hands that are taken for the same side, the one that pressed first keeps it."""
        side, held = message.hand, self.open.get(message.hand)
        if message.phase == "down":
            if held and stroke:
                return []
            before = self.cancel(side, message.t_us)
            self.open[side] = stroke, message
            return [*before, message]
        if held is None or held[0] is not stroke:
            return []
        if message.phase == "move":
            self.open[side] = stroke, message
        else:
            del self.open[side]
        return [message]

    def cancel(self, side: str, t_us: int) -> list[PinchMessage]:
        held = self.open.pop(side, None)
        return [held[1].model_copy(update={"phase": "cancel", "t_us": t_us})] if held else []
