"""Follows each physical hand through the tracks that recognition gives it. No threshold enters here."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from gestured.protocol import LONGEST_HOLD_S, MAX_PAIRING_MS
from gestured.recognition.step import Hand, HandReading, Step

SAME_HAND_PALMS = 0.8
"""Two tracks so near each other sit on one hand."""

FOUND_AGAIN_PALMS = 1.3
"""A new track so near to where a hand was lost is that hand."""

JUMP_PALMS = 2.5
"""No hand moves so far in a step, so a track that does has gone over to another."""

ENTER_PRESENCE, STAY_PRESENCE = 0.7, 0.3
ENTER_STEPS = 3
LOST_US = 560_000
"""A hand is in view after `ENTER_STEPS` at the higher presence, until it is below the lower for this long."""

STILL_US = LONGEST_HOLD_S * 1_000_000
"""A hand that stops moving makes no events. It is taken to be there for this long."""

SIDE_RATE, SIDE_MARGIN = 0.3, 0.2
"""Left or right is a running vote, which changes sides after about three steps of dissent."""

PALM_RATE = 0.25
MIN_PLACE_RATE, FAST_PALMS = 0.25, 0.4
"""The place is averaged over about four steps at rest, and not at all when it moves by this much."""


@dataclass(eq=False, slots=True)
class FollowedHand:
    """Places are smoothed, in pixels. `scores` and `closed` are this step's, and empty if it went unseen."""

    track: int
    side: Hand
    x: float
    y: float
    palm_px: float
    seen_us: int
    scores: dict[str, float] = field(default_factory=dict)
    top_score: float = 0.0
    """No gesture's score is higher, even summed with another's."""
    closed: float | None = None
    in_view: bool = False
    lost: bool = False
    _there_us: int = 0
    _resting: bool = False
    _sure_steps: int = 0
    _leftness: float = 0.0

    def palms_from(self, reading: HandReading) -> float:
        return math.hypot(reading.box[0] - self.x, reading.box[1] - self.y) / max(self.palm_px, 1.0)

    def see(self, t_us: int, readings: Sequence[HandReading], scores: dict[str, float]) -> None:
        """The first reading gives the place, and all give scores."""
        first = readings[0]
        rate = min(max(self.palms_from(first) / FAST_PALMS, MIN_PLACE_RATE), 1.0)
        self.x += rate * (first.box[0] - self.x)
        self.y += rate * (first.box[1] - self.y)
        self.palm_px += PALM_RATE * (first.palm_px - self.palm_px)
        self._leftness += SIDE_RATE * ((1 if first.hand == "left" else -1) - self._leftness)
        if abs(self._leftness) > SIDE_MARGIN:
            self.side = "left" if self._leftness > 0 else "right"
        self.track, self.scores, self.closed, self.seen_us = first.track, scores, first.closed, t_us
        presence = max(each.presence for each in readings)
        self._sure_steps = self._sure_steps + 1 if presence >= ENTER_PRESENCE else 0
        self.in_view |= self._sure_steps >= ENTER_STEPS
        self._resting = presence >= STAY_PRESENCE
        self._age(t_us)

    def miss(self, t_us: int, still: bool) -> None:
        self.scores, self.top_score, self.closed, self._sure_steps = {}, 0.0, None, 0
        self._resting &= still and t_us < self.seen_us + STILL_US
        self._age(t_us)

    def is_forgotten(self, t_us: int) -> bool:
        return self.lost and t_us - max(self._there_us, self.seen_us) > 1000 * MAX_PAIRING_MS

    def _age(self, t_us: int) -> None:
        if self._resting:
            self._there_us = t_us
        self.lost = t_us - self._there_us >= LOST_US or t_us - self.seen_us >= STILL_US
        self.in_view &= not self.lost


class Hands:
    """The hands of one stream. Every subscriber reads the same."""

    def __init__(self, classes: Sequence[str], published: Sequence[str], step_us: int) -> None:
        self.followed: list[FollowedHand] = []
        self._classes, self._published, self._step_us = classes, published, step_us
        self._t_us = 0

    def advance(self, step: Step) -> Iterator[int]:
        """Yields the step's time, after that of each step that a silence left out while a hand was followed.

        So a hold ends, and a pinch stops waiting, at the same time however the events were cut up.
        """
        while self.followed and self._t_us + self._step_us < step.t_us:
            self._take(Step(self._t_us + self._step_us, (), still=True))
            yield self._t_us
        self._take(step)
        yield step.t_us

    def _take(self, step: Step) -> None:
        self._t_us = t_us = step.t_us
        found = self._match(step) if step.hands else {}
        for hand in self.followed:
            if readings := found.get(hand):
                rows = [each.scores.tolist() for each in readings]
                best = rows[0] if len(rows) == 1 else max(rows, key=self._published_sum)
                hand.see(t_us, readings, dict(zip(self._classes, best, strict=True)))
                hand.top_score = sum(map(hand.scores.__getitem__, self._published))
            else:
                hand.miss(t_us, step.still)
        self.followed = [hand for hand in self.followed if not hand.is_forgotten(t_us)]

    def _published_sum(self, scores: list[float]) -> float:
        return sum(
            score for name, score in zip(self._classes, scores, strict=True) if name in self._published
        )

    def _match(self, step: Step) -> dict[FollowedHand, list[HandReading]]:
        """Known tracks choose first, the oldest hand's before the others."""
        known = [
            (hand, reading)
            for hand in self.followed
            for reading in step.hands
            if reading.track == hand.track and hand.palms_from(reading) < JUMP_PALMS
        ]
        new = [(None, each) for each in step.hands if all(each is not reading for _, reading in known)]
        found: dict[FollowedHand, list[HandReading]] = {}
        placed: set[int] = set()
        for owner, reading in (*known, *new):
            if reading.track not in placed:
                placed.add(reading.track)
                twin = next((each for each in found if _on_one_hand(found[each][0], reading)), None)
                hand = twin or owner or self._lost_near(reading, found) or self._add(step.t_us, reading)
                found.setdefault(hand, []).append(reading)
        return found

    def _lost_near(
        self, reading: HandReading, found: dict[FollowedHand, list[HandReading]]
    ) -> FollowedHand | None:
        near = [
            hand
            for hand in self.followed
            if hand not in found and hand.palms_from(reading) < FOUND_AGAIN_PALMS
        ]
        return min(near, key=lambda hand: hand.palms_from(reading), default=None)

    def _add(self, t_us: int, reading: HandReading) -> FollowedHand:
        x, y, _ = reading.box
        hand = FollowedHand(reading.track, reading.hand, x, y, reading.palm_px, t_us, _there_us=t_us)
        self.followed.append(hand)
        return hand


def _on_one_hand(one: HandReading, other: HandReading) -> bool:
    return math.dist(one.box[:2], other.box[:2]) < SAME_HAND_PALMS * max(one.palm_px, other.palm_px)
