"""A user's recordings, divided into those to learn from and those to be judged on."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain
from pathlib import Path

import numpy as np

from gestured.events import Events
from gestured.recognition.reader import HandReader
from gestured.sources.recording import Recording, open_recording
from gestured.tools.folders import find_recordings
from gestured.tools.labels import Label, labels_path, read_labels
from gestured.tools.replay import WHOLE, TimeRange, check_sensor
from gestured.tools.scoring import GRACE_US
from gestured_train.simulation.geometry import Rng

MIN_WEARERS, MIN_HELD_WEARERS = 4, 2
MIN_GESTURES = 20
"""On each side: to learn from, and to be judged on."""

MIN_IDLE_US = 5_000_000


@dataclass(frozen=True)
class Clip:
    """A recording, or a stretch of one, with the labels that lie in it."""

    recording: Recording
    labels: list[Label]
    wearer: str
    during: TimeRange = WHOLE

    def events(self) -> Iterator[Events]:
        for events in self.recording:
            if self.during != WHOLE:
                events = events[(events["t"] >= self.during.start_us) & (events["t"] <= self.during.end_us)]
            if len(events):
                yield events

    @property
    def idle_us(self) -> range:
        """All of a clip with no label, or a long stretch after the last. Ask once it has been read."""
        start_us = max((label.end_us + GRACE_US for label in self.labels), default=0)
        end_us = int(min(self.recording.end_us, self.during.end_us)) + GRACE_US
        return range(start_us, end_us) if not self.labels or end_us - start_us >= MIN_IDLE_US else range(0)

    @property
    def duration_us(self) -> int:
        """Ask once it has been read."""
        recording, during = self.recording, self.during
        return int(max(min(recording.end_us, during.end_us) - max(recording.start_us, during.start_us), 0))


def read_clips(folder: Path, reader: HandReader, format: str | None) -> list[Clip]:
    """Every recording under `folder`. Only headers and labels are read, so that a fault shows at once.

    Each subfolder of the deepest folder that holds them all is a wearer.
    """
    files = [Path(file) for file in find_recordings([str(folder)])]
    top, clips = os.path.commonpath([file.absolute().parent for file in files]), []
    for file in files:
        check_sensor(recording := open_recording(file, format), reader)
        wearer, *_ = file.absolute().parent.relative_to(top).parts or ["."]
        clips.append(Clip(recording, read_labels(labels_path(file), reader.model.manifest.published), wearer))
    return clips


def gesture_count(clips: Sequence[Clip]) -> int:
    return sum(len(clip.labels) for clip in clips)


def gesturing_wearers(clips: Sequence[Clip]) -> set[str]:
    return {clip.wearer for clip in clips if clip.labels}


def hold_out(clips: Sequence[Clip], share: float, seed: int) -> tuple[list[Clip], list[Clip]]:
    """Clips to learn from, and about `share` of the wearers to test on, or more if they make few gestures.

    Of a single wearer, recordings are held out, and one that is alone of its kind is cut in two.
    Those who gesture and those who are idle are divided apart, so both sides have both.
    """
    rng, alone = np.random.default_rng(seed), len(gesturing_wearers(clips)) <= 1
    groups: dict[object, list[Clip]] = defaultdict(list)
    for number, clip in enumerate(clips):
        groups[number if alone else clip.wearer].append(clip)
    learnt: list[Clip] = []
    held: list[Clip] = []
    for labelled in (True, False):
        kind = [group for group in groups.values() if bool(gesture_count(group)) == labelled]
        if alone and len(kind) == 1:
            sides = _cut(kind[0][0], share)
        else:
            sides = _divide(kind, share, MIN_HELD_WEARERS if labelled and not alone else 1, rng)
        learnt += sides[0]
        held += sides[1]
    return learnt, held


def shortage(learnt: Sequence[Clip], held: Sequence[Clip]) -> str | None:
    """Why these are too little to tell whether tuning helps, if they are."""
    if 1 < (wearers := len(gesturing_wearers([*learnt, *held]))) < MIN_WEARERS:
        return (
            f"{wearers} wearers made gestures, and it takes {MIN_WEARERS}. Record more wearers, "
            "or give one wearer's folder for a model of their own"
        )
    if min(gesture_count(learnt), gesture_count(held)) < MIN_GESTURES:
        return (
            f"there are {gesture_count(learnt)} labelled gestures to learn from and {gesture_count(held)} "
            f"to test on, and it takes {MIN_GESTURES} of each. Record more"
        )
    return None


def _divide(groups: list[list[Clip]], share: float, least: int, rng: Rng) -> tuple[list[Clip], list[Clip]]:
    order = [groups[each] for each in rng.permutation(len(groups))]
    count = min(max(round(share * len(order)), least), len(order) - 1)
    while count < len(order) // 2 and 0 < sum(map(gesture_count, order[:count])) < MIN_GESTURES:
        count += 1
    return list(chain(*order[count:])), list(chain(*order[:count]))


def _cut(clip: Clip, share: float) -> tuple[list[Clip], list[Clip]]:
    """The clip's start and its end, parted where no label is open."""
    recording, labels = clip.recording, sorted(clip.labels, key=lambda label: label.start_us)
    if labels:
        closed_us = list(accumulate((label.end_us + GRACE_US for label in labels), max))
        gaps = [count for count in range(1, len(labels)) if closed_us[count - 1] < labels[count].start_us]
        if not gaps:
            return [clip], []
        count = min(
            gaps,
            key=lambda count: (len(labels) - count < MIN_GESTURES, abs(count - (1 - share) * len(labels))),
        )
        cut_us = closed_us[count - 1]
    else:
        for _ in recording:  # Its length is known once it has been read.
            pass
        count, cut_us = 0, recording.end_us - round(share * recording.duration_us)
    return (
        [replace(clip, labels=labels[:count], during=TimeRange(end_us=cut_us))],
        [replace(clip, labels=labels[count:], during=TimeRange(start_us=cut_us + 1))],
    )
