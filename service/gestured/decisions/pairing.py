"""Makes a double pinch of two closures of one hand."""

from dataclasses import dataclass, replace

from gestured.decisions.hands import FollowedHand
from gestured.decisions.trigger import DOUBLE_PINCH, PINCH, Gesture, Stroke

PAIRS_KEPT_US = 1_000_000


@dataclass(frozen=True, slots=True)
class Pair:
    """The closures of a double pinch."""

    first: Stroke
    second: Stroke


class Pairing:
    """`waiting` holds each hand's closure that may get a second, and `pairs` the recent double pinches."""

    def __init__(self, pairing_us: int) -> None:
        self.pairing_us = pairing_us
        self.waiting: dict[FollowedHand, Stroke] = {}
        self.pairs: list[Pair] = []

    def take(self, stroke: Stroke) -> list[tuple[Stroke, Gesture]]:
        """Each gesture, with the stroke that began it. A swipe ends its hand's wait, to keep the order."""
        first, gesture = self.waiting.pop(stroke.hand, None), stroke.gesture
        t_us = gesture.t_us
        if first and gesture.gesture == PINCH and t_us - first.gesture.t_us <= self.pairing_us:
            recent = [pair for pair in self.pairs if t_us - pair.second.gesture.t_us < PAIRS_KEPT_US]
            self.pairs = [*recent, Pair(first, stroke)]
            return [(first, Gesture(DOUBLE_PINCH, gesture.confidence, first.gesture.hand, t_us))]
        single = [_single(first, t_us)] if first else []
        if gesture.gesture != PINCH:
            return [*single, (stroke, gesture)]
        self.waiting[stroke.hand] = stroke
        return single

    def singles(self, t_us: int, *, flush: bool = False) -> list[tuple[Stroke, Gesture]]:
        """The pinches whose wait is over, or with `flush` all that wait."""
        due = [each for each in self.waiting.values() if flush or t_us >= each.gesture.t_us + self.pairing_us]
        return [_single(self.waiting.pop(each.hand), t_us) for each in due]


def _single(stroke: Stroke, t_us: int) -> tuple[Stroke, Gesture]:
    return stroke, replace(stroke.gesture, t_us=t_us)
