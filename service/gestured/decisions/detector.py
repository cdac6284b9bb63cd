"""What the hands did, at one threshold and pairing time, before anything is kept from a subscriber."""

from collections.abc import Sequence
from typing import NamedTuple

from gestured.decisions.hands import FollowedHand
from gestured.decisions.hold import Hold
from gestured.decisions.pairing import Pairing
from gestured.decisions.trigger import PINCH, Gesture, HandTrigger, Stroke
from gestured.protocol import PinchMessage


class Finding(NamedTuple):
    """A gesture or a phase of a pinch, with the stroke that began it."""

    stroke: Stroke
    what: Gesture | PinchMessage


class Detector:
    def __init__(self, published: Sequence[str], threshold: float, pairing_ms: int, *, holds: bool) -> None:
        self.threshold = threshold
        self.pairing = Pairing(pairing_ms * 1000)
        self._published, self._follows_holds = published, holds
        self._triggers: dict[FollowedHand, HandTrigger] = {}
        self._holds: dict[FollowedHand, Hold] = {}

    def strokes(self, t_us: int, hands: Sequence[FollowedHand]) -> list[Stroke]:
        strokes = []
        for hand in hands:
            if (trigger := self._triggers.get(hand)) is None:
                self._triggers = {each: kept for each, kept in self._triggers.items() if each in hands}
                trigger = self._triggers[hand] = HandTrigger(hand, self._published, self.threshold)
            strokes += trigger.update(t_us)
        return strokes

    def findings(self, t_us: int, strokes: Sequence[Stroke], *, pairs: bool, last: bool) -> list[Finding]:
        """Unless it `pairs`, each closure is a pinch at once."""
        found: list[tuple[Stroke, Gesture | PinchMessage]] = []
        for stroke in strokes:
            if self._follows_holds:
                found += self._press(stroke)
            found += self.pairing.take(stroke) if pairs else [(stroke, stroke.gesture)]
        if self.pairing.waiting:
            found += self.pairing.singles(t_us, flush=last)
        for hand, hold in list(self._holds.items()):
            if phase := hold.update(t_us):
                found.append((hold.stroke, hold.message(phase, t_us)))
                if phase != "move":
                    del self._holds[hand]
        return [Finding(*each) for each in found]

    def _press(self, stroke: Stroke) -> list[tuple[Stroke, PinchMessage]]:
        """A hand that closes again has opened. So has one that swipes, unless the model says otherwise."""
        hand, t_us, closes = stroke.hand, stroke.gesture.t_us, stroke.gesture.gesture == PINCH
        found = []
        if (closes or hand.closed is None) and (ended := self._holds.pop(hand, None)):
            found.append((ended.stroke, ended.message("up", t_us)))
        if closes:
            hold = self._holds[hand] = Hold(stroke)
            found.append((stroke, hold.message("down", t_us)))
        return found
