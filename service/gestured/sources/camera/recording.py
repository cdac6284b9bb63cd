"""Saves a camera's events as a `.raw` file that stays readable however the recording ends."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gestured.errors import GesturedError
from gestured.sources.camera.device import Camera
from gestured.sources.camera.diagnosis import CameraError
from gestured.sources.camera.feed import MAX_LAG_US
from gestured.sources.camera.live import PROBE_S, STEP_US
from gestured.sources.camera.timeline import Timeline
from gestured.sources.damage import RecordingError
from gestured.sources.raw import RawRecording
from gestured.sources.raw_writer import RawWriter
from gestured.sources.source import Clock, Interrupted

POLL_S = 0.01


@dataclass
class Saved:
    """What a file holds. `fault` is what cut it short."""

    events: int = 0
    duration_us: int = 0
    jumps: int = 0
    fell_behind: bool = False
    fault: str | None = None


class Recorder:
    """Drops nothing for being late. OpenEB's own log hides a full disk."""

    def __init__(self, camera: Camera, header: dict[str, str], clock: Clock) -> None:
        self._camera, self._header, self._clock = camera, header, clock

    def record(self, path: Path, seconds: float, stopped: Callable[[], bool]) -> Saved:
        """For `seconds` of sensor time, or until `stopped()`. It replaces the file."""
        saved = Saved()
        try:
            with RawWriter(path, comments=self._header) as writer:
                self._copy(writer, saved, seconds * 1e6, stopped)
        except CameraError as error:
            saved.fault = str(error)
        except OSError as error:
            saved.fault = f"cannot write {path}: {error.strerror}. Free some space, or record elsewhere"
            _salvage(path, saved)
        return saved

    def _copy(self, writer: RawWriter, saved: Saved, limit_us: float, stopped: Callable[[], bool]) -> None:
        camera, clock, timeline = self._camera, self._clock, Timeline(STEP_US)
        camera.start()
        heard_s = started_s = clock.now()
        streams = 0
        while timeline.now_us < limit_us and not stopped():
            batch, now_s = camera.read(), clock.now()
            if batch:
                heard_s = now_s
            elif now_s - started_s > limit_us / 1e6 + PROBE_S:
                return
            elif now_s - heard_s >= PROBE_S:
                heard_s = now_s
                camera.probe()
            for item in timeline.place(batch, now_s) if batch else ():
                if isinstance(item, Interrupted):
                    saved.jumps, streams = streams, streams + 1
                    continue
                saved.fell_behind |= timeline.present_us - int(item["t"][0]) > MAX_LAG_US
                events = item[item["t"] < limit_us] if timeline.now_us >= limit_us else item
                if len(events):
                    np.maximum(events["t"], 0, out=events["t"])
                    writer.write(events)
                    saved.events += len(events)
                    saved.duration_us = int(events["t"][-1])
            if batch is None or batch.drained:
                clock.sleep(POLL_S)


def _salvage(path: Path, saved: Saved) -> None:
    """Cut the file back to whole words, and count what reached the disk."""
    saved.events = saved.duration_us = 0
    try:
        recording = RawRecording(path)
        for events in recording:
            saved.events += len(events)
            saved.duration_us = int(events["t"][-1])
    except RecordingError:
        raise GesturedError(f"{saved.fault}. Nothing was saved") from None
    os.truncate(path, path.stat().st_size - recording.damage.trailing_bytes)
