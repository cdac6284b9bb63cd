"""A user's recordings, divided into clips to learn from and clips to be tested on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

import numpy as np

from gestured.decisions.recognizer import Recognizer
from gestured.errors import GesturedError
from gestured.sources.raw import RawRecording
from gestured.tools.labels import Label, labels_path, read_labels
from gestured.tools.replay import WHOLE, TimeRange, check_sensor, find_recordings, replay_steps
from gestured.tools.scoring import GRACE_US, Score, score_recording


@dataclass(frozen=True)
class Clip:
    """A recording, or a stretch of one, with the labels that lie in it."""

    recording: RawRecording
    labels: list[Label]
    during: TimeRange = WHOLE

    def score(self, recognizer: Recognizer) -> Score:
        steps = replay_steps(self.recording, recognizer, self.during)
        gestures = [gesture for step in steps for gesture in step.gestures]
        start_us = max(self.recording.start_us, self.during.start_us)
        end_us = min(self.recording.end_us, self.during.end_us)
        return score_recording(gestures, self.labels, int(max(end_us - start_us, 0)))


def read_clips(folder: Path, recognizer: Recognizer, format: str | None) -> list[Clip]:
    """Every recording under `folder`. Only headers and labels are read, so that a fault shows at once."""
    published, clips = recognizer.model.manifest.published, []
    for file in find_recordings([str(folder)]):
        check_sensor(recording := RawRecording(file, format), recognizer)
        clips.append(Clip(recording, read_labels(labels_path(file), published)))
    return clips


def hold_out(clips: Sequence[Clip], share: float, seed: int) -> tuple[list[Clip], list[Clip]]:
    """Clips to learn from, and about `share` of them to test on.

    Labelled and idle recordings are divided apart, so both sides have both. One that is alone of its kind
    is cut in two.
    """
    rng = np.random.default_rng(seed)
    learnt: list[Clip] = []
    held: list[Clip] = []
    for kind in ([clip for clip in clips if clip.labels], [clip for clip in clips if not clip.labels]):
        order = (
            _cut(kind[0], share) if len(kind) == 1 else [kind[each] for each in rng.permutation(len(kind))]
        )
        count = min(max(round(share * len(order)), 1), len(order) - 1)
        learnt += order[:-count]
        held += order[-count:]
    return learnt, held


def _cut(clip: Clip, share: float) -> list[Clip]:
    """The clip's start and its end, parted where no label is open."""
    recording, labels = clip.recording, sorted(clip.labels, key=lambda label: label.start_us)
    if labels:
        closed_us = list(accumulate((label.end_us + GRACE_US for label in labels), max))
        gaps = [count for count in range(1, len(labels)) if closed_us[count - 1] < labels[count].start_us]
        if not gaps:
            raise GesturedError(
                f"{recording.path} is the only labelled recording, and has no pause between gestures at "
                "which to hold some out: add another recording"
            )
        count = min(gaps, key=lambda count: abs(count - (1 - share) * len(labels)))
        cut_us = closed_us[count - 1]
    else:
        for _ in recording:  # Its length is known once it has been read.
            pass
        count, cut_us = 0, recording.end_us - round(share * recording.duration_us)
    return [
        replace(clip, labels=labels[:count], during=TimeRange(end_us=cut_us)),
        replace(clip, labels=labels[count:], during=TimeRange(start_us=cut_us + 1)),
    ]
