"""Labels by geometry: when the tips of thumb and index finger meet, and how closures pair."""

from collections.abc import Sequence

import numpy as np

from gestured_train.simulation.geometry import Array
from gestured_train.simulation.performer import FRAME_US, Span

TOUCHING, PARTED = 0.0015, 0.006
"""Metres of air under which the tips touch, and over which they have parted again."""

CLEAR = 0.008
"""Tips that are not pinching stay this far apart, so that no movement is half a pinch."""

PAIRED_US, UNPAIRED_US = 440_000, 620_000
"""Closures this near are a double pinch, and this far apart are two pinches. None falls between."""


def touching(gaps: Array, at_first: bool = False) -> Array:
    """Whether the tips touch at each frame, with hysteresis."""
    decided = (gaps < TOUCHING) | (gaps > PARTED)
    latest = np.maximum.accumulate(np.where(decided, np.arange(len(gaps)), -1))
    return np.where(latest < 0, at_first, gaps[latest] < TOUCHING)


def runs(flags: Array) -> Array:
    """The first frame of each run of true flags, and the frame after its last."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def pinched(gaps: Array, on_track: Array) -> Array:
    """As `touching`, but a thumb that slides along the finger to its tip has not pinched."""
    closed = touching(gaps)
    for first, after in runs(closed):
        closed[first:after] = not on_track[first]
    return closed


def measured_strokes(
    gaps: Array, on_track: Array, meant: Sequence[Span], start_us: int, last_closure_us: int
) -> list[Span] | None:
    """A move's strokes, each closure ending at first contact, or None if the hand did not do as meant.

    `gaps` and `on_track` begin with the frame at `start_us`, which is the last of the move before.
    """
    contacts = [int(first) for first, _ in runs(pinched(gaps, on_track)) if first]
    for first, after in runs(gaps < CLEAR):
        if first and not on_track[first:after].any() and gaps[first:after].min() >= TOUCHING:
            return None
    if len(contacts) != sum(stroke.name == "pinch" for stroke in meant):
        return None
    strokes = []
    for stroke in meant:
        if stroke.name == "pinch":
            contact_us = start_us + contacts.pop(0) * FRAME_US
            in_time = stroke.start_us + 3 * FRAME_US < contact_us <= stroke.end_us
            was_open = gaps[(stroke.start_us - start_us) // FRAME_US] > 1.5 * CLEAR
            if not (in_time and was_open) or PAIRED_US < contact_us - last_closure_us < UNPAIRED_US:
                return None
            stroke, last_closure_us = stroke._replace(end_us=contact_us), contact_us
        strokes.append(stroke)
    return strokes


def pair_closures(strokes: Sequence[Span]) -> list[Span]:
    """The gestures that an app is told of."""
    gestures: list[Span] = []
    for stroke in strokes:
        follows = gestures and stroke.name == gestures[-1].name == "pinch"
        if follows and stroke.end_us - gestures[-1].end_us <= PAIRED_US:
            gestures[-1] = Span("double_pinch", gestures[-1].start_us, stroke.end_us)
        else:
            gestures.append(stroke)
    return gestures
