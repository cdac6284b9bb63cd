"""Keeps the gestures that one subscriber has claimed from the others, whole and in parts."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Protocol

from gestured.decisions.detector import Detector, Finding
from gestured.decisions.trigger import DOUBLE_PINCH, PINCH, Gesture, Stroke
from gestured.protocol import MAX_PAIRING_MS

SLACK_US = 160_000
"""At two different thresholds, one closure can fire this far apart."""

KEPT_US = 3000 * MAX_PAIRING_MS
"""Longer than a closure can wait for a claimant's pairing and then for the subscriber's own."""


class Subscriber(Protocol):
    detector: Detector


Claims = Mapping[tuple[str, str], Subscriber]
"""Who has each gesture of each side to itself."""


class Focus:
    """One subscriber's share of the gestures.

    While another claims `double_pinch`, a closure is unsettled until that one's pairing has had its say,
    and all that follows from the closure waits in line.
    """

    def __init__(self, owner: Subscriber) -> None:
        self.claims: Claims = {}
        self._owner = owner
        self._unsettled: list[Stroke] = []
        self._taken: list[Stroke] = []
        self._line: deque[Finding] = deque()

    def allows(self, gesture: str, side: str) -> bool:
        """An unclaimed double pinch is made of pinches, and so goes with them."""
        claimant = self.claims.get((gesture, side))
        if claimant is None and gesture == DOUBLE_PINCH:
            claimant = self.claims.get((PINCH, side))
        return claimant is None or claimant is self._owner

    def screen(
        self, t_us: int, strokes: Iterable[Stroke], findings: list[Finding], *, last: bool
    ) -> list[Finding]:
        """The findings that may go out now. Every claimant's detector must have seen this step."""
        if not (self.claims or self._unsettled or self._taken):
            return findings
        self._taken = [each for each in self._taken if t_us - each.gesture.t_us < KEPT_US]
        closures = [*self._unsettled, *(each for each in strokes if each.gesture.gesture == PINCH)]
        self._unsettled = []
        for closure in closures:
            if self._is_taken(closure):
                self._taken.append(closure)
            elif not last and self._may_yet_be_paired(closure, t_us):
                self._unsettled.append(closure)
        self._line += findings
        passed = []
        while self._line and self._line[0].stroke not in self._unsettled:
            if self._passes(finding := self._line.popleft()):
                passed.append(_restamped(finding, t_us))
        return passed

    def forget(self) -> None:
        self._unsettled, self._taken, self._line = [], [], deque()

    def _passes(self, finding: Finding) -> bool:
        stroke, what = finding
        name = what.gesture if isinstance(what, Gesture) else PINCH
        if name == DOUBLE_PINCH and self.claims.get((name, what.hand)) is self._owner:
            return True
        return stroke not in self._taken and self.allows(name, what.hand)

    def _is_taken(self, closure: Stroke) -> bool:
        t_us = closure.gesture.t_us
        return not self.allows(PINCH, closure.gesture.hand) or any(
            pair.first.hand is closure.hand
            and pair.first.gesture.hand == side
            and pair.first.gesture.t_us - slack_us <= t_us <= pair.second.gesture.t_us + slack_us
            for side, rival, slack_us in self._rivals()
            for pair in rival.pairing.pairs
        )

    def _may_yet_be_paired(self, closure: Stroke, now_us: int) -> bool:
        t_us = closure.gesture.t_us
        for side, rival, slack_us in self._rivals():
            first = rival.pairing.waiting.get(closure.hand)
            if first and first.gesture.hand == side and first.gesture.t_us <= t_us + slack_us:
                return True
            if closure.gesture.hand == side and now_us < t_us + slack_us:
                return True
        return False

    def _rivals(self) -> Iterator[tuple[str, Detector, int]]:
        for side in ("left", "right"):
            claimant = self.claims.get((DOUBLE_PINCH, side))
            if claimant is not None and claimant is not self._owner:
                alike = claimant.detector.threshold == self._owner.detector.threshold
                yield side, claimant.detector, 0 if alike else SLACK_US


def _restamped(finding: Finding, t_us: int) -> Finding:
    stroke, what = finding
    if what.t_us == t_us:
        return finding
    if isinstance(what, Gesture):
        return Finding(stroke, replace(what, t_us=t_us))
    return Finding(stroke, what.model_copy(update={"t_us": t_us}))
