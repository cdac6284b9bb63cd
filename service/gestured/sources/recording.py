"""Opens any recording: a file of events, or a video that is turned into events as it is read."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Protocol

from gestured.events import SENSOR_SIDE, Events
from gestured.sources.damage import Damage, RecordingError
from gestured.sources.placement import Placement
from gestured.sources.raw import RawRecording
from gestured.sources.video import is_video, require_opencv


class Recording(Protocol):
    """Every iteration reads afresh. The attributes from `damage` on describe what it has read so far."""

    path: Path
    width: int
    height: int
    damage: Damage
    start_us: int
    end_us: int
    share_read: float

    @property
    def format(self) -> str: ...

    @property
    def duration_us(self) -> int: ...

    def __iter__(self) -> Iterator[Events]:
        """Arrays of events in file order, none of them empty."""


def open_recording(
    path: str | PathLike[str],
    format: str | None = None,
    size: tuple[int, int] | None = None,
    video_placement: Placement | None = None,
) -> Recording:
    """`format` is for a dump with no header. `size`, as width and height, outranks a header."""
    if not is_video(path):
        return RawRecording(path, format, size)
    if size not in (None, (SENSOR_SIDE, SENSOR_SIDE)):
        raise RecordingError(f"{path}: a video is always fitted into 320x320; leave out --size")
    require_opencv(str(path))
    from gestured.sources.video.recording import VideoRecording

    return VideoRecording(path, video_placement)
