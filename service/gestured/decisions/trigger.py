"""From one hand's scores to one stroke for each movement of its thumb."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from gestured.decisions.hands import FollowedHand
from gestured.recognition.models.stages import Reading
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


class Trigger:
    """Fires on a score's rising edge, and pairs two pinches into a double pinch.

    Both pinch classes mean that the fingers have just closed, so their scores count as one.
    """

    def __init__(
        self, classes: Sequence[str], published: Sequence[str], threshold: float, pairing_us: int
    ) -> None:
        self._threshold = threshold
        self._pairs = PINCH in published and DOUBLE_PINCH in published
        self._pairing_us = pairing_us if self._pairs else 0
        self._columns = {name: [classes.index(name)] for name in published}
        if self._pairs:
            self._columns[PINCH] += self._columns.pop(DOUBLE_PINCH)
        self._high: set[str] = set()
        self._pending: Gesture | None = None
        self._pending_is_first = False
        self._closed_us: int | None = None

    @property
    def due_us(self) -> int | None:
        """When the pinch that waits for a second one stops waiting."""
        return self._pending.t_us + self._pairing_us if self._pending else None

    def update(self, t_us: int, reading: Reading) -> tuple[list[Gesture], list[Gesture]]:
        """This step's gestures twice over: with pinches paired, and with each pinch at once."""
        scores = reading.scores.tolist()
        paired: list[Gesture] = []
        immediate: list[Gesture] = []
        if (due_us := self.due_us) is not None and t_us > due_us:
            paired += self.flush(t_us)
        for name, columns in self._columns.items():
            score = sum(scores[column] for column in columns)
            if score < REARM_SHARE * self._threshold:
                self._high.discard(name)
            elif score >= self._threshold and (name not in self._high or self._closed_again(name, scores)):
                self._high.add(name)
                stroke = Gesture(name, round(min(score, 1.0), 3), reading.hand, t_us)
                immediate.append(stroke)
                if name != PINCH or not self._pairs:
                    paired += [*self.flush(t_us), stroke]
                elif first := self._pending:
                    self._pending = None
                    paired.append(replace(stroke, gesture=DOUBLE_PINCH, hand=first.hand))
                elif scores[columns[1]] > scores[columns[0]] and not self._closed_lately(t_us):
                    # The first closure was too quick to fire by itself.
                    paired.append(replace(stroke, gesture=DOUBLE_PINCH))
                    immediate.append(stroke)
                else:
                    self._pending, self._pending_is_first = stroke, not self._closed_lately(t_us)
                if name == PINCH:
                    self._closed_us = t_us
        if (due_us := self.due_us) is not None and t_us >= due_us:
            paired += self.flush(t_us)
        return paired, immediate

    def flush(self, t_us: int) -> list[Gesture]:
        """Decide at `t_us` that a waiting pinch is a single one."""
        pending, self._pending = self._pending, None
        return [replace(pending, t_us=t_us)] if pending else []

    def _closed_again(self, name: str, scores: list[float]) -> bool:
        """Whether the network sees a second closure that came too soon for the score to fall."""
        waits = name == PINCH and self._pending is not None and self._pending_is_first
        return waits and scores[self._columns[PINCH][1]] >= self._threshold

    def _closed_lately(self, t_us: int) -> bool:
        return self._closed_us is not None and 0 <= t_us - self._closed_us <= 1_000_000
