"""Takes each step to every subscriber's session. It has no clock, I/O or threads."""

from collections.abc import Sequence

from gestured.decisions.hands import Hands
from gestured.decisions.session import Session
from gestured.decisions.trigger import Gesture
from gestured.protocol import PinchMessage, Subscription
from gestured.recognition.models.bundle import Manifest
from gestured.recognition.step import Step

SETTLE_US = 960_000
"""For this long after a break, the model may be looking at half a gesture, or take a return for a swipe."""


class Dispatcher:
    """`defaults` give the threshold, pairing time and hand of a subscription that names none."""

    def __init__(self, manifest: Manifest, defaults: Subscription) -> None:
        self.manifest, self.defaults = manifest, defaults
        self.sessions: list[Session] = []
        self.claimed: tuple[str, ...] = ()
        self.t_us = 0
        self._hands = Hands(manifest.classes, manifest.published, manifest.step_us)
        self._injected_in_view: frozenset[str] = frozenset()
        self._settled_us: int | None = None
        self._stream_ended = False
        self._aloof: set[Session] = set()

    def add(self, subscription: Subscription, *, sees_all: bool = False) -> Session:
        """No claim holds against a session that `sees_all`, such as the one that counts gestures."""
        session = Session(subscription, self.manifest, self.defaults)
        session.wake.advance(self.t_us)
        # A gesture that is under way is old news.
        session.detector.strokes(self.t_us, self._hands.followed)
        session.show_hands(self.t_us, self._in_view())
        self.sessions.append(session)
        if sees_all:
            self._aloof.add(session)
        self._settle_claims()
        return session

    def remove(self, session: Session) -> None:
        self.sessions.remove(session)
        self._settle_claims()

    def update(self, step: Step) -> None:
        if self._stream_ended:
            self._stream_ended = False
            self.sleep()
        for t_us in self._hands.advance(step):
            self.t_us, last = t_us, step.last and t_us == step.t_us
            if self._settled_us is not None and t_us > self._settled_us:
                self._settled_us = None
            hands, in_view = self._hands.followed, self._in_view()
            for session in self.sessions:
                session.detect(t_us, hands, trusted=self._settled_us is None, last=last)
            for session in self.sessions:
                session.decide(t_us, in_view, last=last)
        if step.last:
            self.interrupt()
            self._stream_ended, self._settled_us = True, None

    def interrupt(self, resumes_us: int | None = None) -> None:
        """The stream has a break: holds are cancelled, and a waiting pinch is lost.

        If it resumes in the middle of things at `resumes_us`, its first strokes are not trusted.
        """
        self._hands = Hands(self.manifest.classes, self.manifest.published, self.manifest.step_us)
        self._injected_in_view = frozenset()
        self._settled_us = None if resumes_us is None else resumes_us + SETTLE_US
        for session in self.sessions:
            session.cancel_presses(self.t_us)
            session.show_hands(self.t_us, frozenset())
            session.configure(self.manifest, self.defaults)

    def reconfigure(self, manifest: Manifest, defaults: Subscription, resumes_us: int | None) -> None:
        self.manifest, self.defaults = manifest, defaults
        self.interrupt(resumes_us)
        self._settle_claims()

    def sleep(self) -> None:
        """Sensor time has stopped or begun anew, so nobody can tell how long they have been awake."""
        for session in self.sessions:
            if session.wake.gesture:
                session.cancel_presses(self.t_us)
                session.decided += session.wake.sleep(self.t_us)

    def inject(self, gesture: Gesture | None, phases: Sequence[PinchMessage] = ()) -> None:
        for session in self.sessions:
            session.inject(gesture, phases)
            session.show_hands(self.t_us, self._in_view())

    def inject_hand(self, side: str, present: bool) -> None:
        self._injected_in_view = self._injected_in_view - {side} | ({side} if present else set())
        for session in self.sessions:
            session.show_hands(self.t_us, self._in_view(), injected=True)

    def _in_view(self) -> frozenset[str]:
        return self._injected_in_view.union(hand.side for hand in self._hands.followed if hand.in_view)

    def _settle_claims(self) -> None:
        """The latest claim on a gesture wins."""
        claims = {
            (gesture, side): session
            for session in self.sessions
            if session.subscription.exclusive
            for gesture in session.gestures
            for side in session.sides
        }
        self.claimed = tuple(dict.fromkeys(gesture for gesture, _ in claims))
        for session in self.sessions:
            if session not in self._aloof:
                session.heed(claims, self.t_us)
