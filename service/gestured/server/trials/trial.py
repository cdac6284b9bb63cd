"""One trial: prompts at set sensor times, and the recording, labels and notes that it leaves."""

import json
import os
import random
import re
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from gestured.errors import GesturedError
from gestured.sources.playback import MAX_LATENESS_US, MAX_SILENCE_US
from gestured.sources.raw_writer import RawWriter
from gestured.sources.source import Interrupted, Item, Opened, Reached
from gestured.tools.labels import Label, labels_path, write_labels

MIN_FREE_BYTES = 256 << 20


class Plan(BaseModel):
    """A rest outlasts the scorer's grace, so that no gesture can answer two prompts."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    gestures: list[str] = Field(min_length=1, max_length=32)
    repeats: int = Field(default=15, ge=1, le=50)
    limit_s: float = Field(default=2.0, ge=0.5, le=10)
    rest_s: float = Field(default=1.5, ge=1, le=10)
    wearer: str = Field(min_length=1, max_length=40)
    hand: Literal["left", "right"] = "right"
    experience: Literal["new", "practised", "expert"] | None = None
    hand_length_cm: float | None = Field(default=None, ge=8, le=30)
    skin_tone: Annotated[int, Field(ge=1, le=10, description="On the Monk scale")] | None = None
    lighting: str = Field(default="", max_length=60)
    motion: str = Field(default="", max_length=60)
    notes: str = Field(default="", max_length=500)


@dataclass(frozen=True, slots=True)
class Cue:
    """What the wearer is shown next: a gesture to make, or `None` to rest. `done` counts whole prompts."""

    gesture: str | None
    done: int
    total: int
    seconds: float


class _CuttableWriter(RawWriter):
    def flushed_size(self) -> int:
        self._file.flush()
        return self._file.tell()


class Trial:
    """`take` and `stop` may be called from different threads. `tell` gets each cue, and `None` at the end."""

    def __init__(self, folder: Path, plan: Plan, step_us: int, tell: Callable[[Cue | None], None]) -> None:
        self.path = _claim_name(folder / (re.sub(r"[^\w-]+", "-", plan.wearer).strip("-") or "wearer"))
        self.labels: list[Label] = []
        self.prompts = list(dict.fromkeys(plan.gestures)) * plan.repeats
        random.shuffle(self.prompts)
        self.interruption: str | None = None
        self._plan, self._step_us, self._tell = plan, step_us, tell
        self._lock = threading.RLock()
        self._over = False
        self._origin_us: int | None = None
        self._now_us = self._due_us = 0
        self._open_prompt: tuple[Label, int] | None = None
        self._save()
        self._writer = _CuttableWriter(self.path)

    def take(self, item: Item) -> None:
        with self._lock:
            try:
                if not self._over:
                    self._take(item)
            except OSError as error:
                self.stop(f"its files cannot be written: {error.strerror}")
            except GesturedError as error:
                self.stop(str(error))

    def stop(self, interruption: str | None) -> None:
        """End the trial. A prompt that is cut short leaves neither label nor events."""
        with self._lock:
            if self._over:
                return
            self._over, self.interruption = True, interruption
            with suppress(OSError):
                self._writer.close()
            with suppress(OSError):
                if self._open_prompt:
                    os.truncate(self.path, self._open_prompt[1])
                self._save()
            self._tell(None)

    def _take(self, item: Item) -> None:
        if isinstance(item, Opened):
            if self._origin_us is not None:
                self.stop("the source restarted")
        elif isinstance(item, Reached):
            self._advance(self._since_origin(item.t_us))
        elif isinstance(item, Interrupted) and self._open_prompt:
            self.stop("the source lost events during a prompt")
        elif isinstance(item, np.ndarray) and len(item):
            self._since_origin(int(item["t"][0]))
            now_us = self._since_origin(int(item["t"][-1]))
            events = item.copy()
            events["t"] = (events["t"] - self._origin_us).clip(0)
            self._writer.write(events)
            self._advance(now_us)

    def _since_origin(self, t_us: int) -> int:
        """Times move by whole steps, so that a replay cuts the events where the daemon did."""
        if self._origin_us is None:
            self._origin_us = t_us - t_us % self._step_us
            self._cue(None, self._plan.rest_s)
        if not -MAX_LATENESS_US <= t_us - self._origin_us - self._now_us <= MAX_SILENCE_US:
            raise GesturedError("the sensor's clock jumped")
        return t_us - self._origin_us

    def _advance(self, now_us: int) -> None:
        self._now_us = now_us
        if now_us < self._due_us:
            return
        if self._open_prompt:
            self.labels.append(self._open_prompt[0])
            self._open_prompt = None
            self._writer.flushed_size()
            self._save()
            self._cue(None, self._plan.rest_s)
        elif len(self.labels) == len(self.prompts):
            self.stop(None)
        else:
            _check_room(self.path.parent)
            gesture = self.prompts[len(self.labels)]
            self._cue(gesture, self._plan.limit_s)
            self._open_prompt = Label(gesture, now_us, self._due_us), self._writer.flushed_size()

    def _cue(self, gesture: str | None, seconds: float) -> None:
        self._due_us = self._now_us + round(seconds * 1e6)
        self._tell(Cue(gesture, len(self.labels), len(self.prompts), seconds))

    def _save(self) -> None:
        """Each file is replaced whole, so a power cut or a full disk leaves the one before."""
        notes = self._plan.model_dump() | {
            "labels_span": "prompt",
            "prompts": len(self.prompts),
            "done": len(self.labels),
            "interruption": self.interruption,
        }
        draft = self.path.with_suffix(".draft")
        write_labels(draft, self.labels)
        draft.replace(labels_path(self.path))
        draft.write_text(json.dumps(notes, ensure_ascii=False, indent=2) + "\n", encoding="utf-8")
        draft.replace(self.path.with_suffix(".trial.json"))


def _claim_name(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    _check_room(folder)
    stamp = time.strftime("%Y%m%d-%H%M%S")
    names = (folder / f"{stamp}{f'-{number}' if number else ''}.raw" for number in count())
    path = next(name for name in names if not name.exists())
    path.touch(exist_ok=False)
    return path


def _check_room(folder: Path) -> None:
    if shutil.disk_usage(folder).free < MIN_FREE_BYTES:
        raise GesturedError(f"the trials' disk has under {MIN_FREE_BYTES >> 20} MiB free. Make room on it")
