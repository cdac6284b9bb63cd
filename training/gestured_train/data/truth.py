"""What is true of an episode's hand at each of the simulator's frames. Points are complex pixels."""

import numpy as np

from gestured_train.simulation.episode import Episode
from gestured_train.simulation.geometry import Array
from gestured_train.simulation.gestures import CLASSES, GESTURES, MIRRORS
from gestured_train.simulation.hand import INDEX, THUMB
from gestured_train.simulation.performer import FRAME_US, UNKNOWN, UNTRACKED

LANDMARKS = (*((digit, 3) for digit in range(5)), (THUMB, 2), (THUMB, 1), (INDEX, 1), (INDEX, 0), (4, 0))
"""Digit and joint: the five tips first."""

THUMB_MEASURES = 6
"""As in `Episode.thumb`."""

PINCH, DOUBLE_PINCH = "pinch", "double_pinch"
NO_STROKE = -1

MIRRORED = np.array([*(CLASSES.index(MIRRORS.get(name, name)) for name in CLASSES), NO_STROKE])
"""For each class's index, and for `NO_STROKE`, what it becomes in a mirror."""

QUICK_REPEAT_US = 280_000
"""A closure this soon after another is of the class `double_pinch`, in case the first was missed."""

_MOVING_FRAMES, _MOVING_PX = 30, 2.5


def as_complex(points: Array) -> Array:
    joined: Array = (points[..., 0] + 1j * points[..., 1]).astype(np.complex64)
    return joined


def is_moving(joints: Array) -> Array:
    """Whether a fingertip has lately moved enough to make events. `joints` are as in `SeenHand`."""
    tips = as_complex(joints[:, :, 3])
    travelled = np.cumsum(np.abs(np.diff(tips, axis=0, prepend=tips[:1])), axis=0)
    before = travelled[np.maximum(np.arange(len(tips)) - _MOVING_FRAMES, 0)]
    moving: Array = (travelled - before).max(axis=1) > _MOVING_PX
    return moving


def frame_truth(episode: Episode) -> dict[str, Array]:
    """An array for each name, with a row for each frame."""
    hand, *others = episode.hands
    centre = as_complex(hand.centre)
    digits, joints = np.transpose(LANDMARKS)
    crowded = np.zeros(len(centre), bool)
    for other in others:
        crowded |= np.abs(as_complex(other.centre) - centre) < hand.palm_px + other.palm_px / 2
    return {
        "centre": centre,
        "forearm": as_complex(hand.forearm),
        "palm_px": hand.palm_px.astype(np.float32),
        "landmarks": as_complex(hand.joints[:, digits, joints]),
        "thumb": episode.thumb.astype(np.float16),
        "in_view": hand.in_view,
        "moving": is_moving(hand.joints),
        "crowded": crowded,
        "closed": episode.closed,
        "left": np.full(len(centre), hand.left),
        "movement": _movements(episode),
        "stroke": _stroke_ends(episode),
    }


def span_classes(episode: Episode) -> Array:
    """The class of the movement that each frame lies in. A gesture's class covers its whole label."""
    classes = np.full(len(episode.closed), CLASSES.index(UNKNOWN), np.int8)
    for name, start_us, end_us in [*episode.spans, *episode.gestures]:
        classes[start_us // FRAME_US : end_us // FRAME_US] = CLASSES.index(name)
    classes[~episode.hands[0].in_view] = CLASSES.index(UNTRACKED)
    return classes


def _movements(episode: Episode) -> Array:
    """The unpublished class of each frame. Until a stroke has ended, it is unknown what it will be."""
    classes = span_classes(episode)
    classes[classes < len(GESTURES)] = CLASSES.index(UNKNOWN)
    return classes


def _stroke_ends(episode: Episode) -> Array:
    """A stroke's class at the one frame in which it is seen to end, and `NO_STROKE` elsewhere."""
    strokes, closed_us = np.full(len(episode.closed), NO_STROKE, np.int8), -QUICK_REPEAT_US
    for name, start_us, end_us in sorted(episode.strokes, key=lambda stroke: stroke.end_us):
        # A swipe slows to its end, so the last of it cannot be seen.
        seen_us = end_us if name == PINCH else end_us - 0.15 * (end_us - start_us)
        repeats = name == PINCH and end_us - closed_us < QUICK_REPEAT_US
        if (frame := int(seen_us // FRAME_US)) < len(strokes):
            strokes[frame] = CLASSES.index(DOUBLE_PINCH if repeats else name)
        closed_us = end_us if name == PINCH else closed_us
    return strokes
