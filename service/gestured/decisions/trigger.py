"""From each step's scores to one gesture for each physical gesture."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from gestured.recognition.models.stages import Reading
from gestured.recognition.step import Hand

PINCH, DOUBLE_PINCH = "pinch", "double_pinch"

REARM_SHARE = 0.5
"""A gesture can fire again once its score has fallen below this share of the threshold."""


@dataclass(frozen=True, slots=True)
class Gesture:
    """`t_us` is the sensor time at which the gesture was decided."""

    gesture: str
    confidence: float
    hand: Hand
    t_us: int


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
