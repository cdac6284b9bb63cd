"""What to draw of a recording: its steps, its verdicts, and the steps most worth a look."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import chain

import numpy as np

from gestured.decisions.decider import Decider
from gestured.decisions.trigger import Gesture
from gestured.errors import GesturedError
from gestured.events import Events
from gestured.protocol import Subscription
from gestured.recognition.reader import HandReader
from gestured.recognition.step import Step
from gestured.recognition.surface import Bytes
from gestured.sources.recording import Recording
from gestured.sources.video import is_video
from gestured.tools.labels import Label
from gestured.tools.replay import WARM_UP_US, Reader, TimeRange, replay_steps
from gestured.tools.scoring import GRACE_US, score_recording

_MARGIN_US = GRACE_US + 1_000_000
"""So much more than the time range is replayed, so that a label at its edge gets its true verdict."""

MAX_KEPT_BYTES = 256 << 20
"""A video's events are kept for the second run if they fit in this, since converting is slow."""


class Clip:
    """A part of a recording. It is run once to plan and once to draw, so that no surface is kept."""

    def __init__(
        self,
        recording: Recording,
        reader: HandReader,
        subscription: Subscription,
        during: TimeRange,
        read: Reader = iter,
    ) -> None:
        self.recording, self.reader, self.subscription, self.during = recording, reader, subscription, during
        self._wider = TimeRange(during.start_us - _MARGIN_US, during.end_us + _MARGIN_US)
        self._read = read
        self._kept: list[Events] = []

    def steps_with_margins(self) -> Iterator[Step]:
        read = self._read_and_keep if is_video(self.recording.path) else self._read
        return replay_steps(self.recording, self.reader, self._wider, read)

    def shots(self, chosen: set[int]) -> Iterator[tuple[Step, Bytes]]:
        """The steps of these numbers, each with its plane, which holds only until the next."""
        again = replay_steps(
            self.recording, self.reader, self._wider, lambda each: self._kept or self._read(each)
        )
        steps = (step for step in again if step.t_us in self.during)
        for number, step in zip(range(max(chosen) + 1), steps, strict=False):
            if number in chosen:
                # The stack has rolled on by now. One that is a single plane deep shows it a step older.
                yield step, self.reader.surface.planes[:2][-1]

    def _read_and_keep(self, recording: Recording) -> Iterator[Events]:
        size_bytes = 0
        for events in self._read(recording):
            if events["t"][-1] >= self._wider.start_us - WARM_UP_US:
                size_bytes += events.nbytes
                self._kept.append(events)
            if size_bytes > MAX_KEPT_BYTES:
                self._kept.clear()
            yield events


class Storyboard:
    """`labels` is None for a recording that has none, whose gestures are neither hits nor false."""

    def __init__(self, clip: Clip, labels: list[Label] | None, max_steps: int | None = None) -> None:
        manifest = clip.reader.model.manifest
        decider = Decider(manifest, clip.subscription)
        unpaired = Decider(manifest, clip.subscription.model_copy(update={"pairing_ms": 0}))
        self.times_us: list[int] = []
        self.labels, self.threshold = labels, decider.threshold
        self.gestures: list[Gesture] = []
        self._strokes_us: list[int] = []
        for step in clip.steps_with_margins():
            self.gestures += decider.gestures([step])
            self._strokes_us += (stroke.t_us for stroke in unpaired.gestures([step]))
            if step.t_us in clip.during:
                self.times_us.append(step.t_us)
            if max_steps and len(self.times_us) > max_steps:
                raise GesturedError(
                    f"an animation holds at most {max_steps * manifest.step_us / 1e6:g} s; "
                    "choose a part with --start and --end, or write a .png contact sheet"
                )
        if not self.times_us:
            raise GesturedError(
                f"{clip.recording.path} has no events to draw there; see its length with `gestured info`"
            )
        self.span = TimeRange(min(self.times_us), max(self.times_us))
        score = score_recording(self.gestures, labels or [], 0)
        self.missed = {miss.label for miss in score.misses if miss.label}
        self.false = {(false.gesture, false.t_us) for false in score.false_gestures if labels is not None}

    def highlights(self, count: int) -> set[int]:
        """The numbers of `count` steps: errors first, then gestures and labels, then an even spread."""
        order = sorted(range(len(self.times_us)), key=self.times_us.__getitem__)
        moments_us = chain(
            sorted(label.end_us for label in self.missed),
            sorted(t_us for _, t_us in self.false),
            self._strokes_us,
            (gesture.t_us for gesture in self.gestures),
            (label.end_us for label in self.labels or []),
        )
        chosen: set[int] = set()
        for t_us in moments_us:
            if t_us in self.span and len(chosen) < count:
                chosen.add(order[bisect_left(order, t_us, key=self.times_us.__getitem__)])
        others = [number for number in order if number not in chosen]
        places = np.linspace(0, len(others) - 1, min(count - len(chosen), len(others)), dtype=int)
        return chosen | {others[place] for place in places}
