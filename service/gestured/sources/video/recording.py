"""A video file, read as the events that a GenX320 might have made of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import cv2

from gestured.events import SENSOR_SIDE, Events
from gestured.sources.damage import Damage, RecordingError
from gestured.sources.placement import Placement
from gestured.sources.video.container import missing_bytes
from gestured.sources.video.converter import Converter
from gestured.sources.video.event_model import FRAME_US
from gestured.sources.video.framing import Framing
from gestured.sources.video.interpolation import Picture

USUAL_FPS = 30
MAX_BAD_FRAMES = 300
"""The end of a file reads as a bad frame does, so only this many in a row are taken for it."""


class VideoRecording:
    """Times are the video's own. The first frame is checked at once, and every iteration decodes afresh."""

    format = "video"
    width = height = SENSOR_SIDE

    def __init__(self, path: str | PathLike[str], placement: Placement | None = None) -> None:
        self.path = Path(path)
        self.start_us = self.end_us = 0
        self.share_read = 0.0
        with self._open() as capture:
            _, frame = next(self._frames(capture))
            self._framing = Framing(*_shown_size(capture, frame), placement or Placement())

    @property
    def duration_us(self) -> int:
        return self.end_us

    def __iter__(self) -> Iterator[Events]:
        converter = Converter(self._framing)
        with self._open() as capture:
            for t_us, frame in self._frames(capture):
                yield from converter.events(frame, t_us)

    def _frames(self, capture: cv2.VideoCapture) -> Iterator[tuple[int, Picture]]:
        """With times that rise, and at most one frame for each of the event model's."""
        fps, stated = capture.get(cv2.CAP_PROP_FPS), capture.get(cv2.CAP_PROP_FRAME_COUNT)
        period_us = round(1e6 / (fps if 0.1 <= fps < 1000 else USUAL_FPS))
        t_us, used, shift_us = -period_us, -1, 0
        for count in self._grabs(capture):
            stamp_us = round(capture.get(cv2.CAP_PROP_POS_MSEC) * 1000) + shift_us
            if stamp_us < t_us - 1_000_000:  # Clips that were joined each start their clock again.
                shift_us += t_us + period_us - stamp_us
            t_us = max(stamp_us if stamp_us > t_us else t_us + period_us, 0)
            self.end_us = t_us + period_us
            self.share_read = min(count / stated, 1.0) if stated > 0 else 0.0
            if t_us // FRAME_US > used:
                decoded, frame = capture.retrieve()
                if decoded:
                    used = t_us // FRAME_US
                    yield t_us, frame
        if used < 0:
            raise self._unreadable()
        self.share_read = 1.0

    def _grabs(self, capture: cv2.VideoCapture) -> Iterator[int]:
        """Step to each frame that can be decoded, and count them."""
        count = bad = 0
        while bad < MAX_BAD_FRAMES:
            if capture.grab():
                self.damage.bad_frames += bad
                count, bad = count + bad + 1, 0
                yield count
            else:
                bad += 1

    def _unreadable(self) -> RecordingError:
        if self.damage.missing_bytes:
            return RecordingError("the video is cut short, and no frame can be read; copy it again")
        return RecordingError(
            "no frame can be decoded: the video is broken or unfinished, has only sound, or has a codec "
            "that OpenCV lacks; save it again as H.264, with `ffmpeg -i FILE new.mp4`"
        )

    @contextmanager
    def _open(self) -> Iterator[cv2.VideoCapture]:
        """Whatever goes wrong meanwhile is reported under the file's name."""
        capture = cv2.VideoCapture()
        try:
            if self.path.exists() and not self.path.is_file():
                raise RecordingError("not a regular file; give the path of a video")
            with self.path.open("rb", buffering=0) as file:
                self.damage = Damage()
                self.damage.missing_bytes, self.damage.bad_frames = missing_bytes(file), 0
                file.seek(0)
                # By its descriptor, since FFmpeg takes some names for addresses or patterns.
                if not capture.open(f"/dev/fd/{file.fileno()}", cv2.CAP_FFMPEG):
                    raise self._unreadable()
                capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
                yield capture
        except OSError as error:
            raise RecordingError(
                f"{self.path}: {error.strerror}; check the path and its permissions"
            ) from error
        except RecordingError as error:
            raise RecordingError(f"{self.path}: {error}") from None
        finally:
            capture.release()


def _shown_size(capture: cv2.VideoCapture, frame: Picture) -> tuple[float, float]:
    """Width and height as a player shows them. Some cameras' pixels are not square."""
    height, width = frame.shape[:2]
    wide, high = capture.get(cv2.CAP_PROP_SAR_NUM), capture.get(cv2.CAP_PROP_SAR_DEN)
    stretch = wide / high if wide > 0 and high > 0 else 1.0
    on_its_side = capture.get(cv2.CAP_PROP_ORIENTATION_META) % 180 == 90
    return (width, height * stretch) if on_its_side else (width * stretch, height)
