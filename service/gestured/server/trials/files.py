"""A trial's recording, labels and notes, which agree with each other whenever the daemon dies."""

import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from gestured.errors import GesturedError
from gestured.events import Events
from gestured.server.trials.wearers import NOTES_SUFFIX, wearer_folder
from gestured.sources.raw_writer import RawEncoder
from gestured.tools.labels import Label, labels_path, write_labels

MIN_FREE_BYTES = 256 << 20


@dataclass(frozen=True, slots=True)
class Mark:
    """A place in the recording to which it can be cut back."""

    offset: int
    encoder: RawEncoder


class TrialFiles:
    """Events wait in a nameless file until `save` adds them to the recording, along with their labels.

    `path` is None while nothing is saved.
    """

    def __init__(self, trials: Path, wearer: str, comments: dict[str, str]) -> None:
        trials.mkdir(parents=True, exist_ok=True)
        self.path: Path | None = None
        self._trials, self._folder = trials, wearer_folder(trials, wearer)
        self.check_room()
        self._stamp = time.strftime("%Y%m%d-%H%M%S")
        self._encoder = RawEncoder(comments=comments)
        # The encoder's first use may compile it, which is better done before the first cue.
        RawEncoder().encode_time(1)
        self._unsaved = tempfile.TemporaryFile(dir=trials)  # noqa: SIM115
        self._saved_bytes = 0

    def check_room(self) -> None:
        if shutil.disk_usage(self._trials).free < MIN_FREE_BYTES:
            raise GesturedError(
                f"the trials' disk has under {MIN_FREE_BYTES >> 20} MiB free. Make room on it"
            )

    def write(self, events: Events) -> None:
        self._unsaved.write(self._encoder.encode(events))

    def write_time(self, t_us: int) -> None:
        """So that the recording lasts until then, even if the scene was still."""
        self._unsaved.write(self._encoder.encode_time(t_us))

    def mark(self) -> Mark:
        return Mark(self._saved_bytes + self._unsaved.tell(), deepcopy(self._encoder))

    def cut(self, mark: Mark) -> None:
        """Forget the events since the mark. Follow it with `save`, for the labels."""
        self._encoder = deepcopy(mark.encoder)
        if self.path and mark.offset < self._saved_bytes:
            os.truncate(self.path, len(self._encoder.header) + mark.offset)
            self._saved_bytes = mark.offset
        self._keep_unsaved(mark.offset - self._saved_bytes)

    def save(self, labels: Iterable[Label], notes: dict[str, Any]) -> None:
        """If the events cannot be added, the files stay as they were."""
        path = self.path or self._claim_name()
        # The recording gets its name last, so that `score` never meets one without events or labels.
        recording = self.path or _draft(path)
        try:
            self._add_unsaved(recording)
            write_labels(_draft(labels_path(path)), labels)
            _draft(labels_path(path)).replace(labels_path(path))
        except OSError:
            if self.path:
                os.truncate(path, len(self._encoder.header) + self._saved_bytes)
            else:
                delete_trial(path)
            raise
        self.path = recording.replace(path)
        self._saved_bytes += self._unsaved.tell()
        self._keep_unsaved(0)
        self.save_notes(notes)

    def save_notes(self, notes: dict[str, Any]) -> None:
        if self.path:
            draft = _draft(path := self.path.with_suffix(NOTES_SUFFIX))
            text = json.dumps(notes, ensure_ascii=False, indent=2) + "\n"
            draft.write_text(text, encoding="utf-8", errors="backslashreplace")
            draft.replace(path)

    def delete(self) -> None:
        if self.path:
            delete_trial(self.path)
            self.path = None

    def close(self) -> None:
        with suppress(OSError):
            self._unsaved.close()

    def _add_unsaved(self, recording: Path) -> None:
        self._unsaved.seek(0)
        with recording.open("r+b" if self.path else "wb") as file:
            file.write(self._encoder.header)
            file.seek(self._saved_bytes, os.SEEK_CUR)
            shutil.copyfileobj(self._unsaved, file)

    def _keep_unsaved(self, size: int) -> None:
        self._unsaved.seek(size)
        self._unsaved.truncate()

    def _claim_name(self) -> Path:
        self._folder.mkdir(exist_ok=True)
        names = (self._folder / f"{self._stamp}{f'-{number}' if number else ''}.raw" for number in count())
        path = next(name for name in names if not name.exists() and not labels_path(name).exists())
        labels_path(path).touch(exist_ok=False)
        return path


def delete_trial(recording: Path) -> None:
    """Its files, and its wearer's folder if that leaves it empty."""
    for path in (recording, labels_path(recording), recording.with_suffix(NOTES_SUFFIX)):
        path.unlink(missing_ok=True)
        _draft(path).unlink(missing_ok=True)
    with suppress(OSError):
        recording.parent.rmdir()


def _draft(path: Path) -> Path:
    return path.with_name(f".{path.name}.draft")
