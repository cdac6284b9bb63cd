"""What the networks should say at each step of an episode."""

import numpy as np

from gestured.events import SENSOR_SIDE
from gestured_train.simulation.episode import Episode
from gestured_train.simulation.geometry import Array
from gestured_train.simulation.gestures import CLASSES, GESTURES
from gestured_train.simulation.hand import INDEX, THUMB
from gestured_train.simulation.performer import FRAME_US, REST, UNKNOWN, UNTRACKED

POSITIVE_US = 160_000
"""A stroke is its class for this long, from just before its end."""

WINDOW_SHARE = 0.6

ANSWER_US = 240_000
"""Stage 5 may wait to be sure of a stroke, and answer at any step this long from the stroke's first."""

LANDMARKS = ((THUMB, 3), (THUMB, 2), (INDEX, 3), (INDEX, 1), (INDEX, 0))
"""Digit and joint. The last, the index finger's knuckle, moves only with the whole hand."""

THUMB_TARGETS = 11
_LOOK_BACK_US = 80_000

TRUTH_DTYPE = np.dtype(
    [
        ("step", "i4"),  # Counted from the episode's start.
        ("label", "i1"),
        ("tolerated", "i1"),  # A gesture that is not due here but is no error, or -1.
        ("box", "f4", 3),
        ("heading", "f4"),  # As in `Aim`.
        ("velocity", "f4", 2),  # Pixels for each step, over the last two steps.
        ("in_view", "?"),
        ("moving", "?"),  # A still hand makes no events, so it need not be found.
        ("left", "?"),
        ("second_hand", "?"),
        ("thumb", "f4", THUMB_TARGETS),  # Slide, lift and gap: three steps' changes, then slide and gap.
        ("landmarks", "f4", (4, len(LANDMARKS), 2)),  # In pixels: now, and one to three steps ago.
    ]
)
THUMB_MIRROR = np.array([-1, 1, 1] * 3 + [-1, 1], np.float32)


def step_truth(episode: Episode, step_us: int) -> Array:
    """One row of `TRUTH_DTYPE` for each step, as of the step's end."""
    ends_us = np.arange(1, episode.duration_us // step_us + 1) * step_us
    frames = np.maximum(ends_us[:, None] - np.arange(4) * _LOOK_BACK_US, 0) // FRAME_US
    now = frames[:, 0]
    truth = np.zeros(len(ends_us), TRUTH_DTYPE)
    truth["step"] = np.arange(len(truth))
    truth["label"], truth["tolerated"] = _labels(episode, ends_us)
    truth["in_view"] = episode.in_view[now]
    truth["label"][~truth["in_view"]] = CLASSES.index(UNTRACKED)
    # The box sits where the hand was during the step, since that is where its events are.
    middle = now - step_us // FRAME_US // 2
    truth["box"] = np.clip(episode.boxes[middle], 0, (SENSOR_SIDE, SENSOR_SIDE, 120))
    across, down = (episode.boxes[middle, :2] - episode.joint_pixels[middle, THUMB, 0]).T
    truth["heading"] = np.arctan2(across, -down)
    truth["velocity"] = (truth["box"] - truth["box"][np.maximum(truth["step"] - 2, 0)])[:, :2] / 2
    tips = episode.joint_pixels[frames, :, 3]
    truth["moving"] = np.abs(np.diff(tips, axis=1)).sum(axis=1).max(axis=(1, 2)) > 2.5
    digits, joints = np.transpose(LANDMARKS)
    truth["landmarks"] = episode.joint_pixels[:, digits, joints][frames]
    truth["left"] = episode.conditions.hand == "left"
    truth["second_hand"] = episode.has_second_hand
    thumb = episode.thumb[frames]
    changes = -np.diff(thumb, axis=1).reshape(len(truth), -1) / 0.008
    truth["thumb"] = np.arcsinh(np.concatenate([changes, thumb[:, 0, ::2] / 0.02], axis=1))
    return truth


def stroke_starts(truth: Array) -> Array:
    """Whether a step is the first at which a gesture is due. Time runs along the last axis."""
    starts: Array = truth["label"] < len(GESTURES)
    starts[..., 1:] &= truth["label"][..., 1:] != truth["label"][..., :-1]
    return starts


def answer_steps(step_us: int) -> int:
    return -(-ANSWER_US // step_us)


def excused(truth: Array, step_us: int) -> Array:
    """The gesture that is no error at each step, or -1: it is due, or nearly, or its answer may be fading."""
    gestures = np.where(truth["label"] < len(GESTURES), truth["label"], truth["tolerated"])
    starts = np.where(stroke_starts(truth), truth["label"], -1)
    for lag in range(1, answer_steps(step_us) + 1):
        later = gestures[..., lag:]
        np.copyto(later, starts[..., :-lag], where=(later < 0) & (truth["step"][..., lag:] >= lag))
    return gestures


def window_labels(episode: Episode, step_us: int, window_us: int) -> Array:
    """Helios 2.0's rule: a step keeps the last one's label unless another fills most of its window."""
    frames = np.zeros(episode.duration_us // FRAME_US, int)
    for name, start_us, end_us in [*episode.spans, *episode.gestures]:
        frames[start_us // FRAME_US : end_us // FRAME_US] = CLASSES.index(name)
    frames[~episode.in_view[1:]] = CLASSES.index(UNTRACKED)
    labels: list[int] = []
    for end_us in range(step_us, episode.duration_us + 1, step_us):
        counts = np.bincount(frames[max(end_us - window_us, 0) // FRAME_US : end_us // FRAME_US])
        changes = not labels or counts.max() >= WINDOW_SHARE * counts.sum()
        labels.append(int(counts.argmax()) if changes else labels[-1])
    return np.array(labels, np.int8)


def _labels(episode: Episode, ends_us: Array) -> tuple[Array, Array]:
    spans = episode.spans
    ongoing = np.array([CLASSES.index(UNKNOWN if span.name in GESTURES else span.name) for span in spans])
    labels = ongoing[np.searchsorted([span.end_us for span in spans], ends_us - _LOOK_BACK_US // 2)]
    tolerated = np.full(len(labels), -1)
    for name, start_us, end_us in spans:
        if name in GESTURES:
            # A sigmoid's tail cannot be seen, so a stroke seems to end a little early.
            since_us = ends_us - (end_us - 0.15 * (end_us - start_us))
            early = (ends_us > (start_us + end_us) / 2) & (since_us < 0)
            late = (
                (since_us >= POSITIVE_US) & (since_us < 1.5 * POSITIVE_US) & (labels == CLASSES.index(REST))
            )
            tolerated[early | late] = CLASSES.index(name)
            labels[(since_us >= 0) & (since_us < POSITIVE_US)] = CLASSES.index(name)
    return labels, tolerated
