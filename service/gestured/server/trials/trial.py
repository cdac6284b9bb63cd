"""One trial: its cues in sensor time, and which of its events and prompts count."""

import random
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from gestured.errors import GesturedError
from gestured.events import Events
from gestured.server.trials.files import Mark, TrialFiles
from gestured.server.trials.plan import Plan
from gestured.sources.playback import MAX_LATENESS_US, MAX_SILENCE_US
from gestured.sources.source import Interrupted, Item, Opened, Reached
from gestured.tools.labels import Label

IDLE_SAVE_US = 5_000_000
"""The idle part is saved this often. If it is cut short, it is kept up to its last save."""

REDO_GAP_US = 160_000
"""The silence that stands where a prompt was cut out."""

UNFINISHED = "the daemon was killed or lost power"
"""What the notes say while the trial runs, and so what they still say if it never ends."""

Part = Literal["rest", "prompt", "idle"]


@dataclass(frozen=True, slots=True)
class Cue:
    """What the wearer is shown next. `begun` counts prompts up to this cue, and `saved` those on disk."""

    number: int
    part: Part
    gesture: str | None
    seconds: float
    begun: int
    saved: int
    total: int


class Trial:
    """`tell` gets each cue, and `None` at the end.

    A cue's time starts when the page confirms it with `shown`. A prompt counts once the page has
    confirmed both the prompt and the rest after it, and so had it on the screen throughout.
    """

    def __init__(
        self,
        files: TrialFiles,
        plan: Plan,
        step_us: int,
        setup: dict[str, Any],
        tell: Callable[[Cue | None], Any],
    ) -> None:
        self.files = files
        self.prompts = list(dict.fromkeys(plan.gestures)) * plan.repeats
        random.shuffle(self.prompts)
        self.labels: list[Label] = []
        self.idle_us = range(0)
        self.interruption: str | None = UNFINISHED
        self._plan, self._step_us, self._setup, self._tell = plan, step_us, setup, tell
        self._over = False
        self._cue = Cue(0, "rest", None, 0, 0, 0, 0)
        self._origin_us: int | None = None
        self._now_us = self._cued_us = self._record_from_us = self._redone = 0
        self._due_us: int | None = None
        self._unconfirmed: Label | None = None
        self._beginning = files.mark(), 0
        self._prompt_marks: list[tuple[Mark, int]] = []
        self._idle_mark = self._beginning[0]

    def take(self, item: Item) -> None:
        """An array's times are changed in place."""
        self._attempt(self._take, item)

    def shown(self, cue_number: int) -> None:
        self._attempt(self._shown, cue_number)

    def redo(self, index: int) -> None:
        """Cut out this prompt and all that followed it, and ask for it again."""
        self._attempt(self._redo, index)

    def stop(self, interruption: str | None) -> None:
        """End the trial. A prompt that does not count leaves neither label nor events."""
        if self._over:
            return
        self._over, self.interruption = True, interruption
        with suppress(OSError):
            if len(self._prompt_marks) > len(self.labels):
                self.files.cut(self._prompt_marks[-1][0])
            elif self._cue.part == "idle":
                self.files.cut(self._idle_mark)
            self._save(self.labels, self.idle_us)
        with suppress(OSError):
            self.files.save_notes(self._notes(self.labels, self.idle_us))
        self.files.close()
        self._tell(None)

    def _attempt(self, action: Callable[[Any], None], argument: object) -> None:
        try:
            if not self._over:
                action(argument)
        except OSError as error:
            self.stop(f"its files cannot be written: {error.strerror}")
        except GesturedError as error:
            self.stop(str(error))

    def _take(self, item: Item) -> None:
        if isinstance(item, Opened):
            if self._origin_us is not None:
                self.stop("the source restarted")
        elif isinstance(item, Reached):
            self._advance(self._since_origin(item.t_us))
        elif isinstance(item, Interrupted) and self._cue.part == "prompt":
            self.stop("the source lost events during a prompt")
        elif isinstance(item, np.ndarray) and len(item):
            self._record(item)

    def _record(self, events: Events) -> None:
        self._since_origin(int(events["t"][0]))
        now_us = self._since_origin(int(events["t"][-1]))
        events["t"] -= self._origin_us
        if events["t"].min() < self._record_from_us:
            events = events[events["t"] >= self._record_from_us]
        self.files.write(events)
        self._advance(now_us)

    def _since_origin(self, t_us: int) -> int:
        """Times move by whole steps, so that a replay cuts the events where the daemon did."""
        if self._origin_us is None:
            self._origin_us = t_us - t_us % self._step_us
            self._show("rest", self._plan.rest_s)
        if not -MAX_LATENESS_US <= t_us - self._origin_us - self._now_us <= MAX_SILENCE_US:
            raise GesturedError("the sensor's clock jumped")
        return t_us - self._origin_us

    def _advance(self, now_us: int) -> None:
        self._now_us = now_us
        if self._due_us is None:
            return
        if now_us >= self._due_us:
            self.files.write_time(self._due_us)
        if self._cue.part == "idle":
            self._advance_idle(done=now_us >= self._due_us)
        elif now_us < self._due_us:
            return
        elif self._cue.gesture:
            self._unconfirmed = Label(self._cue.gesture, self._cued_us, self._due_us)
            self._show("rest", self._plan.rest_s)
        elif len(self.labels) < len(self.prompts):
            self.files.check_room()
            # With no prompt before it, the first rest is cut out too.
            self._prompt_marks.append((self.files.mark(), now_us) if self.labels else self._beginning)
            self._show("prompt", self._plan.limit_s, self.prompts[len(self.labels)])
        elif self._plan.idle_s:
            self._idle_mark = self.files.mark()
            self._show("idle", self._plan.idle_s)
        else:
            self.stop(None)

    def _advance_idle(self, done: bool) -> None:
        save_due = self._now_us - self._cued_us - len(self.idle_us) >= IDLE_SAVE_US
        if done or save_due:
            self.files.write_time(self._now_us)
            self._save(self.labels, range(self._cued_us, self._now_us))
            self._idle_mark = self.files.mark()
            self.files.check_room()
        if done:
            self.stop(None)

    def _show(self, part: Part, seconds: float, gesture: str | None = None) -> None:
        counts = len(self._prompt_marks), len(self.labels), len(self.prompts)
        self._cue = Cue(self._cue.number + 1, part, gesture, seconds, *counts)
        self._cued_us, self._due_us = self._now_us, None
        self._tell(self._cue)

    def _shown(self, cue_number: int) -> None:
        if cue_number != self._cue.number or self._due_us is not None:
            return
        self._due_us = self._now_us + round(self._cue.seconds * 1e6)
        if label := self._unconfirmed:
            self._unconfirmed = None
            self._save([*self.labels, label], self.idle_us)

    def _redo(self, index: int) -> None:
        if self._cue.part == "idle" or self._origin_us is None or not 0 <= index < len(self._prompt_marks):
            return
        mark, mark_us = self._prompt_marks[index]
        del self._prompt_marks[index:], self.labels[index:]
        self._unconfirmed = None
        self._redone += 1
        self.files.cut(mark)
        self._save(self.labels, self.idle_us)
        # The rest is twice as long, and its first half is not recorded: the hand may still be busy.
        self._record_from_us = mark_us + REDO_GAP_US
        back_us = self._now_us - self._record_from_us + round(self._plan.rest_s * 1e6)
        back_us -= back_us % self._step_us
        self._origin_us += back_us
        self._now_us -= back_us
        self._show("rest", 2 * self._plan.rest_s)

    def _save(self, labels: list[Label], idle_us: range) -> None:
        if labels or idle_us:
            self.files.save(labels, self._notes(labels, idle_us))
        else:
            self.files.delete()
        self.labels, self.idle_us = labels, idle_us

    def _notes(self, labels: list[Label], idle_us: range) -> dict[str, Any]:
        idle = {"start_us": idle_us.start, "end_us": idle_us.stop} if idle_us else None
        return self._plan.model_dump() | {
            "labels_span": "prompt",
            "prompts": len(self.prompts),
            "done": len(labels),
            "redone": self._redone,
            "idle": idle,
            "interruption": self.interruption,
            **self._setup,
        }
