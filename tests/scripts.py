"""Steps from a script, in which one letter is one step of one hand."""

from itertools import zip_longest
from types import SimpleNamespace

import numpy as np

from gestured.decisions.decider import Decider
from gestured.decisions.trigger import Gesture
from gestured.protocol import Subscription
from gestured.recognition.step import HandReading, Step

STEP_US, PALM_PX = 80_000, 50
PUBLISHED = ("swipe_left", "swipe_right", "pinch", "double_pinch")
CLASSES = (*PUBLISHED, "pinch_return", "rest")
MANIFEST = SimpleNamespace(
    name="scripted", classes=CLASSES, published=PUBLISHED, threshold=0.65, step_us=STEP_US
)

LETTERS = {
    ".": ({"rest": 1.0}, 0.0),
    "L": ({"swipe_left": 0.9}, 0.0),
    "l": ({"swipe_left": 0.6}, 0.0),
    "R": ({"swipe_right": 0.9}, 0.0),
    "P": ({"pinch": 0.9}, 0.9),
    "Q": ({"pinch": 0.9}, 0.1),
    "D": ({"double_pinch": 0.9}, 0.9),
    "p": ({"pinch": 0.45, "double_pinch": 0.35}, 0.9),
    "v": ({"pinch": 0.45}, 0.6),
    "=": ({"rest": 1.0}, 0.95),
    "?": ({"rest": 1.0}, 0.4),
    "~": ({"pinch_return": 1.0}, 0.0),
}
"""Each letter's scores and `closed`. Besides, at a space the hand is not seen, and at `_` all is still."""


def reading(letter, *, hand="right", track=0, x=None, y=160, presence=1.0, spiky=True):
    scores, closed = LETTERS[letter]
    box = ({"left": 60, "right": 220}[hand] if x is None else x, y, PALM_PX)
    row = np.array([scores.get(name, 0) for name in CLASSES], np.float32)
    return HandReading(track, hand, presence, row, closed if spiky else None, box, None, PALM_PX, None, None)


def readings(script, **traits):
    """A trait that is a list gives each step its own value, and its last to those beyond."""
    return [
        letter
        if letter in " _"
        else reading(
            letter,
            **{
                name: trait[min(index, len(trait) - 1)] if isinstance(trait, list) else trait
                for name, trait in traits.items()
            },
        )
        for index, letter in enumerate(script)
    ]


def steps(*hands, first=0):
    """Each hand is a script, or the `readings` of one."""
    rows = zip_longest(*(readings(hand) if isinstance(hand, str) else hand for hand in hands), fillvalue=" ")
    return [
        Step(index * STEP_US, () if "_" in row else tuple(each for each in row if each != " "), "_" in row)
        for index, row in enumerate(rows, first)
    ]


def brief(decision):
    """A name and the number of the step."""
    if isinstance(decision, Gesture):
        name = decision.gesture
    elif decision.type == "pinch":
        name = decision.phase
    elif decision.type == "wake":
        name = "wake" if decision.awake else "sleep"
    else:
        name = f"{decision.hand} {'in' if decision.present else 'out'}"
    return name, decision.t_us // STEP_US


def decisions(some_steps, manifest=MANIFEST, **parameters):
    decider = Decider(manifest, Subscription(**parameters))
    return [each for step in some_steps for each in decider.update(step)]


def decide(*hands, **parameters):
    return [brief(each) for each in decisions(steps(*hands), **parameters)]
