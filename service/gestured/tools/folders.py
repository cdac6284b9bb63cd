"""Finds the recordings in folders."""

from collections import deque
from collections.abc import Iterable, Iterator
from os.path import realpath
from pathlib import Path

from gestured.sources.damage import RecordingError
from gestured.sources.formats import TEXT_SUFFIXES
from gestured.sources.video import SUFFIXES as VIDEO_SUFFIXES
from gestured.tools.labels import labels_path, recording_name

_ONLY_WITH_LABELS = (".npy", *TEXT_SUFFIXES)
_SUFFIXES = (".raw", ".dat", *_ONLY_WITH_LABELS, *VIDEO_SUFFIXES)
"""Of several files that differ only in these, the earliest is taken: the others hold the same gestures."""


def find_recordings(paths: Iterable[str]) -> list[str]:
    """Each file as it was given, and in place of each folder the recordings under it. None comes twice."""
    found: dict[tuple[str, str], str] = {}
    for path in paths:
        for file in _recordings_under(Path(path)) if Path(path).is_dir() else [path]:
            found.setdefault((realpath(file), realpath(labels_path(file))), file)
    return list(found.values())


def unused_labels(paths: Iterable[str], recordings: Iterable[str]) -> list[Path]:
    """The files of labels, in these folders, that belong to none of the recordings."""
    used = {realpath(labels_path(file)) for file in recordings}
    files = {file for path in map(Path, paths) if path.is_dir() for file in _files_under(path)}
    return sorted(file for file in files if file.name.endswith(".labels.csv") and realpath(file) not in used)


def _recordings_under(folder: Path) -> list[str]:
    files = [file for file in _files_under(folder) if _is_recording(file)]
    chosen: dict[Path, Path] = {}
    for file in sorted(files, key=lambda file: _SUFFIXES.index(file.suffix.lower())):
        chosen.setdefault(file.parent / recording_name(file), file)
    if not chosen:
        raise RecordingError(
            f"{folder}: no .raw file, .dat file, video, or labelled table of events in this folder; "
            "give a recording or a folder of them"
        )
    return [str(file) for file in sorted(chosen.values())]


def _files_under(top: Path) -> Iterator[Path]:
    """Without hidden files and folders. Links are followed last, so that a folder keeps its own name."""
    waiting, seen = deque([top]), set()
    while waiting:
        folder = waiting.popleft()
        if (real := realpath(folder)) in seen:
            continue
        seen.add(real)
        for entry in sorted(folder.iterdir()):
            if entry.name.startswith("."):
                continue
            if not entry.is_dir():
                if not entry.exists() and not entry.suffix:
                    raise RecordingError(f"{entry}: this link leads nowhere; mend it or remove it")
                yield entry
            elif not entry.is_symlink():
                waiting.appendleft(entry)
            elif not Path(real).is_relative_to(realpath(entry)):
                waiting.append(entry)


def _is_recording(file: Path) -> bool:
    if file.suffix.lower() in _ONLY_WITH_LABELS:
        return labels_path(file).exists()
    return file.suffix.lower() in _SUFFIXES and not file.name.endswith("_trigger.dat")
