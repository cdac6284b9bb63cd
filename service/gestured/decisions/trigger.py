"""From one hand's scores to one stroke for each movement of its thumb."""

from collections.abc import Sequence
from dataclasses import dataclass

from gestured.decisions.hands import FollowedHand
from gestured.recognition.step import Hand

PINCH, DOUBLE_PINCH = "pinch", "double_pinch"

REARM_SHARE = 0.5
"""A gesture can fire again once its score has fallen below this share of the threshold."""

DIP_SHARE = 0.6
"""Where scores are spikes, a fall to this share of the last spike is enough, and a rise from there fires."""

MIN_REPEAT_US = 160_000
"""No thumb closes twice in less."""

QUICK_REPEAT_US, LATELY_US = 480_000, 1_000_000


@dataclass(frozen=True, slots=True)
class Gesture:
    """`t_us` is the sensor time at which the gesture was decided."""

    gesture: str
    confidence: float
    hand: Hand
    t_us: int


@dataclass(frozen=True, slots=True)
class Stroke:
    """A swipe, or one closure of a pinch, with the hand that made it and where that hand then was."""

    gesture: Gesture
    hand: FollowedHand
    x: float
    y: float


class HandTrigger:
    """Fires on a score's rising edge.

    Both pinch classes mean that the fingers have just closed, so their scores count as one. A model that
    tells whether the fingers are closed scores a closure as a spike, and any other as a plateau.
    """

    def __init__(self, hand: FollowedHand, published: Sequence[str], threshold: float) -> None:
        self._hand, self._threshold = hand, threshold
        self._pairs = PINCH in published and DOUBLE_PINCH in published
        self._names = [name for name in published if not (self._pairs and name == DOUBLE_PINCH)]
        self._peaks: dict[str, float] = {}
        self._dips: dict[str, float] = {}
        self._closed_us = -(1 << 62)
        self._closure_was_first = False

    def update(self, t_us: int) -> list[Stroke]:
        hand = self._hand
        if hand.top_score < (REARM_SHARE * self._threshold if self._peaks else self._threshold):
            self._peaks.clear()
            self._dips.clear()
            return []
        strokes = []
        for name in self._names:
            second = hand.scores[DOUBLE_PINCH] if self._pairs and name == PINCH else 0.0
            score = hand.scores[name] + second
            if self._rises(name, score) or (second and self._closed_again(t_us, score, second)):
                self._peaks[name] = score
                self._dips.pop(name, None)
                gesture = Gesture(name, round(min(score, 1.0), 3), hand.side, t_us)
                count = self._count_closures(t_us, second > score / 2) if name == PINCH else 1
                strokes += [Stroke(gesture, hand, hand.x, hand.y)] * count
        return strokes

    def _rises(self, name: str, score: float) -> bool:
        if score < REARM_SHARE * self._threshold:
            self._peaks.pop(name, None)
            return False
        if (peak := self._peaks.get(name)) is None:
            return score >= self._threshold
        if (dip := self._dips.get(name)) is not None:
            self._dips[name] = min(dip, score)
            return score >= self._threshold and DIP_SHARE * score > dip
        if self._hand.closed is not None and name == PINCH and score < DIP_SHARE * peak:
            self._dips[name] = score
        self._peaks[name] = max(peak, score)
        return False

    def _closed_again(self, t_us: int, score: float, second: float) -> bool:
        """Whether the model sees a second closure that came too soon for the score to fall."""
        since_us = t_us - self._closed_us
        if self._hand.closed is None:
            return self._closure_was_first and since_us <= QUICK_REPEAT_US and second >= self._threshold
        high = max(self._threshold, DIP_SHARE * self._peaks.get(PINCH, 0.0))
        return since_us >= MIN_REPEAT_US and score >= high and second > score / 2

    def _count_closures(self, t_us: int, taken_for_second: bool) -> int:
        """Two if the model calls this a second closure, and the first was too quick to fire by itself."""
        alone = t_us - self._closed_us > LATELY_US
        self._closed_us, self._closure_was_first = t_us, alone and not taken_for_second
        return 2 if alone and taken_for_second else 1
