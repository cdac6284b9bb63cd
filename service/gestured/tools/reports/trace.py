"""What the model made of a step, as a line of JSON."""

import json
from collections.abc import Sequence
from typing import Any

from gestured.decisions.decider import Decision
from gestured.decisions.trigger import Gesture
from gestured.recognition.step import HandReading, Step


def trace_line(file: str, step: Step, decisions: Sequence[Decision], classes: Sequence[str]) -> str:
    """`hands` lists every hand. The one that made a gesture, or else the surest, also leads the line."""
    gestures = [decision for decision in decisions if isinstance(decision, Gesture)]
    hands = [_hand_fields(hand, classes) for hand in step.hands]
    sides = {gesture.hand for gesture in gestures}
    nobody = {"presence": 0.0, "box": None, "hand": None, "scores": dict.fromkeys(classes, 0.0)}
    leading = max(hands, key=lambda hand: (hand["hand"] in sides, hand["presence"]), default=nobody)
    fields = {
        "file": file,
        "t_us": step.t_us,
        **{key: leading[key] for key in nobody},
        "gestures": [gesture.gesture for gesture in gestures],
        "still": step.still,
        "hands": hands,
    }
    return json.dumps(fields) + "\n"


def _hand_fields(hand: HandReading, classes: Sequence[str]) -> dict[str, Any]:
    return {
        "track": int(hand.track),
        "presence": round(float(hand.presence), 4),
        "box": {
            name: round(float(value), 1) for name, value in zip(("x", "y", "side"), hand.box, strict=True)
        },
        "hand": hand.hand,
        "scores": {name: round(score, 4) for name, score in zip(classes, hand.scores.tolist(), strict=True)},
        "closed": None if hand.closed is None else round(float(hand.closed), 4),
        "palm_px": round(float(hand.palm_px), 1),
    }
