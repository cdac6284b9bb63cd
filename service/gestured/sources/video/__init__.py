"""Video turned into events. This module and `event_model` work without OpenCV."""

from importlib import import_module
from os import PathLike, environ
from pathlib import Path

from gestured.errors import GesturedError

SUFFIXES = (".mp4", ".mov", ".webm", ".m4v", ".mkv", ".avi")


def is_video(path: str | PathLike[str]) -> bool:
    return Path(path).suffix.lower() in SUFFIXES


def require_opencv(wanted_for: str) -> None:
    """Call before importing the modules here that use OpenCV."""
    # What OpenCV and FFmpeg would print of a broken file is reported as an error or as damage instead.
    environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    try:
        opencv = import_module("cv2")
    except ImportError as error:
        raise GesturedError(
            f"{wanted_for} needs OpenCV ({error}); install gestured's `video` extra, "
            "or run `pip install opencv-python-headless`"
        ) from None
    # On pictures this small, a pool of threads spends more time waiting than it saves.
    opencv.setNumThreads(1)
