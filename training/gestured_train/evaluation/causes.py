"""Why each gesture was missed, and what each false one was taken from, by the simulator's truth."""

import math
from collections.abc import Sequence
from enum import StrEnum

from gestured.recognition.models.bundle import Manifest
from gestured.recognition.step import HandReading, Step
from gestured.tools.labels import Label
from gestured.tools.scoring import GRACE_US, Outcome, merge_pinches
from gestured_train.simulation.episode import Episode
from gestured_train.simulation.performer import FRAME_US, REST, Span
from gestured_train.simulation.sighting import SeenHand

ANSWER_US = 240_000
"""How long after a stroke's end a score still answers it."""

FAINT_SCORE = 0.2
FITTING_PALMS, FITTING_RATIO = 0.55, 1.8
"""How far off a crop may be, and how many times too large or too small, and still follow a hand."""

OTHER_HAND, BYSTANDER, NO_HAND = "the wearer's other hand", "someone else's hand", "no hand"


class Miss(StrEnum):
    """In the order of the stages."""

    OUT_OF_VIEW = "the hand was out of view"
    NOT_FOLLOWED = "the hand was not followed"
    DOUBTED = "its presence stayed under the threshold"
    MISTAKEN = "another gesture reached the threshold"
    FAINT = f"its score stayed under {FAINT_SCORE}"
    WEAK = f"its score reached {FAINT_SCORE}, but not the threshold"
    NOT_SENT = "its score reached the threshold, but gave another message or none"


class Causes:
    def __init__(self, episode: Episode, manifest: Manifest, steps: Sequence[Step]) -> None:
        self._episode, self._manifest, self._steps = episode, manifest, steps

    def of_miss(self, label: Label) -> Miss:
        """The first stage that failed, in either stroke of a double pinch.

        If none did, an earlier stroke of the same series may have: then the messages are one stroke behind.
        """
        strokes = [each for each in self._episode.strokes if each.end_us <= label.end_us]
        own = [each for each in strokes if each.end_us > label.start_us]
        cause, later = min(map(self._of_stroke, own), key=list(Miss).index), own[0]
        for stroke in reversed(strokes[: -len(own)]):
            in_series = stroke.name == later.name and later.end_us - stroke.end_us <= GRACE_US
            if cause != Miss.NOT_SENT or not in_series:
                break
            cause, later = self._of_stroke(stroke), stroke
        return cause

    def of_false_gesture(self, gesture: Outcome) -> str:
        """The move that the wearer's hand was making when it was scored, or what else the crop held."""
        t_us, reading = self._firing(gesture)
        hands = self._episode.hands
        held = [hand for hand in hands if self._palms_off(reading, hand, t_us) < 1]
        if not held:
            return NO_HAND
        hand = min(held, key=lambda hand: self._palms_off(reading, hand, t_us))
        if hand is not hands[0]:
            return OTHER_HAND if hand.wearers else BYSTANDER
        begun = [move.name for move in self._episode.moves if move.start_us < t_us - self._manifest.step_us]
        return begun[-1] if begun else REST

    def _of_stroke(self, stroke: Span) -> Miss:
        hand, threshold = self._episode.hands[0], self._manifest.threshold
        if not hand.in_view[stroke.end_us // FRAME_US]:
            return Miss.OUT_OF_VIEW
        steps = [step for step in self._steps if stroke.start_us < step.t_us <= stroke.end_us + ANSWER_US]
        readings = [each for step in steps for each in step.hands if self._fits(each, hand, step.t_us)]
        peaks = {
            name: max((self._score(each, name) for each in readings), default=0)
            for name in self._manifest.published
        }
        if peaks.get(stroke.name, 0) >= threshold:
            return Miss.NOT_SENT
        if 2 * len(readings) <= len(steps):
            return Miss.NOT_FOLLOWED
        if max(each.presence for each in readings) < threshold:
            return Miss.DOUBTED
        if max(peaks.values()) >= threshold:
            return Miss.MISTAKEN
        return Miss.WEAK if peaks.get(stroke.name, 0) >= FAINT_SCORE else Miss.FAINT

    def _firing(self, gesture: Outcome) -> tuple[int, HandReading]:
        """The latest reading that could have fired it. A pinch is sent only after its wait for a second."""
        return next(
            (step.t_us, reading)
            for step in reversed(self._steps)
            for reading in step.hands
            if step.t_us <= gesture.t_us and self._score(reading, gesture.gesture) >= self._manifest.threshold
        )

    def _score(self, reading: HandReading, name: str) -> float:
        scores = zip(self._manifest.classes, reading.scores.tolist(), strict=True)
        return math.fsum(score for each, score in scores if merge_pinches(each) == merge_pinches(name))

    def _fits(self, reading: HandReading, hand: SeenHand, t_us: int) -> bool:
        ratio = reading.palm_px / float(hand.palm_px[self._frame(hand, t_us)])
        return (
            1 / FITTING_RATIO < ratio < FITTING_RATIO and self._palms_off(reading, hand, t_us) < FITTING_PALMS
        )

    def _palms_off(self, reading: HandReading, hand: SeenHand, t_us: int) -> float:
        frame = self._frame(hand, t_us)
        if not hand.in_view[frame]:
            return math.inf
        return math.dist(reading.box[:2], hand.centre[frame]) / float(hand.palm_px[frame])

    def _frame(self, hand: SeenHand, t_us: int) -> int:
        """In the middle of the step that ends then."""
        return min(max(t_us - self._manifest.step_us // 2, 0) // FRAME_US, len(hand.in_view) - 1)
