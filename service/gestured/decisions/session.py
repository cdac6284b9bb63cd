"""One subscriber: its settings, whether it is awake, and what it has been told."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from gestured.decisions.detector import Detector, Finding
from gestured.decisions.focus import Claims, Focus
from gestured.decisions.hands import FollowedHand
from gestured.decisions.hold import Presses
from gestured.decisions.trigger import DOUBLE_PINCH, PINCH, Gesture, Stroke
from gestured.decisions.wake import Wake
from gestured.errors import GesturedError
from gestured.protocol import (
    DEFAULT_AWAKE_S,
    DEFAULT_PAIRING_MS,
    HandChoice,
    HandMessage,
    PinchMessage,
    Subscription,
    WakeMessage,
)
from gestured.recognition.models.bundle import Manifest

Decision = Gesture | PinchMessage | HandMessage | WakeMessage


class Session:
    """Decisions gather in `decided` until they are taken."""

    def __init__(self, subscription: Subscription, manifest: Manifest, defaults: Subscription) -> None:
        wanted, published = subscription.gestures, manifest.published
        for name in wanted or ():
            if name not in published:
                raise GesturedError(f"unknown gesture {name[:32]!r}: use {', '.join(published)}")
        if subscription.wake not in (None, *published):
            raise GesturedError(f"wake cannot be {str(subscription.wake)[:32]!r}: use {', '.join(published)}")
        self.subscription = subscription
        self.gestures = tuple(name for name in published if wanted is None or name in wanted)
        self.decided: list[Decision] = []
        self.wake = Wake(subscription.wake, subscription.awake_s or DEFAULT_AWAKE_S, manifest.step_us)
        self._focus, self._presses = Focus(self), Presses()
        self._told_in_view: frozenset[str] = frozenset()
        self._strokes: list[Stroke] = []
        self._findings: list[Finding] = []
        self.configure(manifest, defaults)

    def configure(self, manifest: Manifest, defaults: Subscription) -> None:
        """Start afresh on the hands. `defaults` hold what the subscription leaves open."""
        own = self.subscription
        self.threshold = own.threshold or defaults.threshold or manifest.threshold
        self.pairing_ms = next(
            each for each in (own.pairing_ms, defaults.pairing_ms, DEFAULT_PAIRING_MS) if each is not None
        )
        self.hand: HandChoice = own.hand or defaults.hand or "both"
        self.sides = ("left", "right") if self.hand == "both" else (self.hand,)
        self._can_pair = PINCH in manifest.published and DOUBLE_PINCH in manifest.published
        self.detector = Detector(
            manifest.published, self.threshold, self.pairing_ms, holds="pinch" in own.events
        )
        self._focus.forget()

    def take(self) -> list[Decision]:
        decided, self.decided = self.decided, []
        return decided

    def detect(self, t_us: int, hands: Sequence[FollowedHand], *, trusted: bool, last: bool) -> None:
        """The first half of a step. Strokes that are not `trusted` only arm the triggers."""
        self.decided += self.wake.advance(t_us, held=bool(self._presses.open))
        strokes = self.detector.strokes(t_us, hands)
        self._strokes = strokes if trusted else []
        self._findings = self.detector.findings(t_us, self._strokes, pairs=self._pairs, last=last)

    def decide(self, t_us: int, in_view: frozenset[str], *, last: bool) -> None:
        """The second half, once every session has had its first."""
        for stroke, what in self._focus.screen(t_us, self._strokes, self._findings, last=last):
            self._tell(stroke, what)
        if self.wake.gesture and self.wake.awake:
            waiting = self.detector.pairing.waiting.values()
            if self._presses.open:
                self.wake.stay_awake()
            elif any(each.gesture.hand in self.sides for each in waiting):
                self.wake.stay_for_a_step()
            self.decided += self.wake.sleep_if_due()
        self.show_hands(t_us, in_view)

    def show_hands(self, t_us: int, in_view: frozenset[str], *, injected: bool = False) -> None:
        if in_view != self._told_in_view and self.wake.awake and "hand" in self.subscription.events:
            self.decided += [
                HandMessage(hand=side, present=side in in_view, t_us=t_us, injected=injected or None)
                for side in sorted(in_view ^ self._told_in_view)
                if side in self.sides
            ]
            self._told_in_view = in_view

    def cancel_presses(self, t_us: int) -> None:
        for side in list(self._presses.open):
            self.decided += self._presses.cancel(side, t_us)

    def heed(self, claims: Claims, t_us: int) -> None:
        """A press ends when another subscriber claims its pinch."""
        self._focus.claims = claims
        for side in list(self._presses.open):
            if not self._focus.allows(PINCH, side):
                self.decided += self._presses.cancel(side, t_us)

    def inject(self, gesture: Gesture | None, phases: Iterable[PinchMessage]) -> None:
        """A made-up gesture with the phases of its closures, or further phases of a made-up hold."""
        if gesture and (
            gesture.confidence < (self.subscription.threshold or 0)
            or not self._focus.allows(gesture.gesture, gesture.hand)
        ):
            return
        for phase in phases:
            if "pinch" in self.subscription.events and self._focus.allows(PINCH, phase.hand):
                self._tell(None, phase)
        if gesture and gesture.gesture == DOUBLE_PINCH and not self._pairs:
            for _ in range(2 if self.wake.awake else 1):
                self._tell(None, replace(gesture, gesture=PINCH))
        elif gesture:
            self._tell(None, gesture)

    @property
    def _pairs(self) -> bool:
        waits_for_one = not self.wake.awake and self.wake.gesture == DOUBLE_PINCH
        return self._can_pair and (DOUBLE_PINCH in self.gestures or waits_for_one)

    def _tell(self, stroke: Stroke | None, what: Gesture | PinchMessage) -> None:
        wake, name = self.wake, what.gesture if isinstance(what, Gesture) else None
        if what.hand not in self.sides:
            return
        if not wake.awake:
            if name == wake.gesture:
                self.decided.append(wake.rouse(what.t_us, injected=stroke is None))
            return
        if stroke and wake.woke_us is not None and stroke.gesture.t_us <= wake.woke_us:
            return
        if isinstance(what, PinchMessage):
            told: Sequence[Decision] = self._presses.tell(stroke, what)
        else:
            told = [what] if name in self.gestures else []
        self.decided += told
        if told or name == wake.gesture:
            wake.stay_awake()
