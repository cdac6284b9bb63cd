"""The daemon's source when it runs on a camera: it opens, reads, rests and reopens, for ever."""

import time
from collections.abc import Generator, Iterator
from pathlib import Path

from gestured.events import SENSOR_SIDE
from gestured.sources.camera import buses
from gestured.sources.camera.device import Camera
from gestured.sources.camera.diagnosis import CameraError, NeedsNewProcess, load_hal
from gestured.sources.camera.feed import Feed
from gestured.sources.camera.polling import PollSchedule
from gestured.sources.camera.provenance import CameraSetup
from gestured.sources.camera.timeline import Timeline
from gestured.sources.camera_settings import CameraSettings
from gestured.sources.source import Audience, Clock, Item, Opened, Standby, Waiting

STEP_US = 80_000
MIN_RETRY_S, MAX_RETRY_S = 0.1, 2.0

PROBE_S = 2.0
"""How often a camera that is silent or in standby is looked for on its bus."""

MIN_SILENCE_S, MAX_SILENCE_S = 10.0, 600.0
"""A camera that is there but sends not even time is reopened, and given twice as long the next time."""


class _Reopen(Exception):
    """Nothing has failed, but the camera is to be opened afresh. A message counts it as a reconnection."""


def suspended_s() -> float:
    """How long the machine has been suspended since it booted."""
    return time.clock_gettime(time.CLOCK_BOOTTIME) - time.monotonic()


class CameraSource:
    """Any thread may replace `settings`: if they differ, the camera is reopened with them.

    `setup` describes the camera that was opened last.
    """

    def __init__(self, settings: CameraSettings, step_us: int = STEP_US) -> None:
        self.settings = self._applied = settings
        self._step_us = step_us
        self._timeline = Timeline(step_us)
        self._retry_s, self._patience_s = MIN_RETRY_S, MIN_SILENCE_S
        self._suspended_s = 0.0
        self.setup: CameraSetup | None = None
        self._mipi_files: set[tuple[Path, int]] | None = None

    def stream(self, clock: Clock, audience: Audience | None = None) -> Generator[Item]:
        """Without an `audience`, someone is taken to be listening."""
        lost, note = False, ""
        while True:
            self._applied = self.settings
            try:
                with self._open() as camera:
                    again, lost = lost, True
                    yield from self._use(camera, clock, audience, again, note)
            except _Reopen as reopen:
                note = str(reopen)
                lost = bool(note)
                continue
            except CameraError as error:
                note, reason = "", str(error)
            yield Waiting(reason)
            clock.sleep(self._retry_s)
            self._retry_s = min(2 * self._retry_s, MAX_RETRY_S)

    def _open(self) -> Camera:
        load_hal()
        files = buses.usable_mipi_files()
        if self._mipi_files is None:
            self._mipi_files = files
        if files - self._mipi_files and not buses.usb_nodes():
            raise NeedsNewProcess("a camera has appeared on MIPI, where OpenEB looks only when it starts")
        return Camera.open(self._applied)

    def _use(
        self, camera: Camera, clock: Clock, audience: Audience | None, again: bool, note: str
    ) -> Iterator[Item]:
        self._suspended_s = suspended_s()
        self.setup = camera.setup
        while True:
            camera.start()
            self._timeline.restart()
            yield Opened(SENSOR_SIDE, SENSOR_SIDE, f"{camera}{note}", again)
            again, note = False, ""
            yield from self._read(camera, Feed(self._timeline), clock, audience)
            camera.stop()
            yield (standby := Standby("the camera is stopped until a client connects"))
            while audience and not audience.present(within_s=PROBE_S):
                self._check_for_change()
                camera.probe()
                yield standby

    def _read(self, camera: Camera, feed: Feed, clock: Clock, audience: Audience | None) -> Iterator[Item]:
        """Until it is time for standby."""
        wanted_s = heard_s = probed_s = clock.now()
        schedule = PollSchedule(self._step_us, camera.setup.bus, heard_s)
        while True:
            self._check_for_change()
            batch, now_s = camera.read(), clock.now()
            if wanted := audience is None or audience.present():
                wanted_s = now_s
            elif self._applied.standby and now_s - wanted_s >= self._applied.standby_after_s:
                return
            yield from feed.take(batch, now_s, wanted=wanted)
            if batch:
                heard_s = probed_s = now_s
                schedule.note(batch, self._timeline.now_us, now_s)
                self._retry_s, self._patience_s = MIN_RETRY_S, MIN_SILENCE_S
            elif now_s - heard_s >= self._patience_s:
                self._patience_s = min(2 * self._patience_s, MAX_SILENCE_S)
                raise _Reopen(f", reopened after it sent nothing for {now_s - heard_s:.0f} s")
            elif now_s - probed_s >= PROBE_S:
                probed_s = now_s
                camera.probe()
            if batch is None or batch.drained:
                clock.sleep(schedule.delay_s(clock.now()) if wanted else schedule.idle_s)

    def _check_for_change(self) -> None:
        if suspended_s() - self._suspended_s > 1:
            raise _Reopen(", reopened after a suspend")
        if self.settings is not self._applied and self.settings != self._applied:
            raise _Reopen
