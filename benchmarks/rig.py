"""The real daemon on a rigged source: `python -m benchmarks.rig MODE RECORDING NUMBER`.

`chatty` and `bursts` print `started` and the monotonic time when their stream begins.
"""

import itertools
import sys
import time
from collections.abc import Generator
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.fake_camera import HurriedPulse, Script, flood, load_fake, play
from gestured.events import Events
from gestured.recognition.models.model import Model
from gestured.recognition.reader import HandReader
from gestured.recognition.step import HandReading, Step
from gestured.recognition.surface import Box
from gestured.server.run import run
from gestured.server.runtime.daemon import Daemon
from gestured.server.web.listener import authority, listen
from gestured.settings import Settings, load_settings
from gestured.sources.camera import CameraSource
from gestured.sources.playback import Playback
from gestured.sources.raw import RawRecording
from gestured.sources.source import Clock, Item, Opened, Source

CLIP_US = 2_400_000
"""The length of the recording for `faults` and `bursts`, with its closing silence."""

BURST_MEV_S, BURST_US, CALM_US = 50, 2_000_000, 2_800_000
ROUND_US = CALM_US + CLIP_US + BURST_US
"""`bursts` plays calm, the clip and a burst over and over, and ends with calm and the clip."""


class Chatty(HandReader):
    """Runs the model as usual, and then scores one gesture at every step, to give many samples."""

    def _finish_step(self, end_us: int, last: bool = False) -> Step:
        manifest, nothing = self.model.manifest, np.empty(0, np.uint8)
        scores = np.zeros(len(manifest.classes), np.float32)
        scores[manifest.classes.index(manifest.published[end_us // manifest.step_us % 2])] = 1
        box = Box(160, 160, 50)
        hand = HandReading(0, "right", 1.0, scores, 0.0, box, (40, 0, 0, 40), 50, nothing, nothing)
        return replace(super()._finish_step(end_us, last), hands=(hand,), still=False)


@dataclass(frozen=True)
class Timed:
    source: Source

    def stream(self, clock: Clock) -> Generator[Item]:
        items = self.source.stream(clock)
        yield next(items)
        # A playback's clock starts once it has read its first events.
        first = next(items)
        _say_started()
        yield first
        yield from items


def chatty(settings: Settings, path: str, speed: int) -> Daemon:
    reader = Chatty(Model.load())
    playback = Playback(RawRecording(path), "rig", reader.model.spec.step_us, speed, loop=True)
    return Daemon(settings, Timed(playback), reader, wait_for_subscriber=True)


def faults(settings: Settings, path: str, count: int) -> Daemon:
    """The camera plays the clip and is lost, `count` times, without the waits between."""
    hal, events = load_fake(), _read(path)
    daemon = _on_camera(settings)
    daemon.pipeline.pulse = pulse = HurriedPulse()

    class Scripts:
        """Stands in for the fake's list, so that a thousand scripts are not held at once."""

        def pop(self, _: int) -> Script:
            sensor.calls.clear()
            if (number := next(numbers)) >= count:
                pulse.hurried = False
                return []
            script: Script = list(play(events, 0, CLIP_US))
            lost_s = CLIP_US / 1e6 + 0.1
            if number % 3 == 2:
                absence[:] = pulse.now() + lost_s, pulse.now() + lost_s + 1
                return script
            return [*script, (lost_s, hal.OVER if number % 3 else RuntimeError("LIBUSB_ERROR_IO"))]

    numbers, absence = itertools.count(), [0.0, 0.0]
    sensor = hal.Sensor(Scripts(), now=pulse.now, present=lambda: not absence[0] <= pulse.now() < absence[1])
    hal.PLUGGED.append(sensor)
    return daemon


def bursts(settings: Settings, path: str, count: int) -> Daemon:
    events = _read(path)
    script: Script = []
    for start_us in range(0, (count + 1) * ROUND_US, ROUND_US):
        script += play(events[:0], start_us, start_us + CALM_US)
        script += play(events, start_us + CALM_US, burst_us := start_us + CALM_US + CLIP_US)
        is_last = start_us == count * ROUND_US
        script += (
            play(events[:0], burst_us, burst_us + BURST_US)
            if is_last
            else flood(BURST_MEV_S, burst_us, burst_us + BURST_US)
        )
    hal = load_fake()
    hal.PLUGGED.append(hal.Sensor([script]))
    daemon = _on_camera(settings)
    daemon.pipeline.item_observers.append(lambda item: _say_started() if isinstance(item, Opened) else None)
    return daemon


def _on_camera(settings: Settings) -> Daemon:
    reader = HandReader(Model.load())
    source = CameraSource(settings.camera, reader.model.spec.step_us)
    return Daemon(settings, source, reader, wait_for_subscriber=True)


def _read(path: str) -> Events:
    return np.concatenate(list(RawRecording(path)))


def _say_started() -> None:
    print("started", time.monotonic(), flush=True)


def main(mode: str, path: str, number: str) -> None:
    modes = {"chatty": chatty, "faults": faults, "bursts": bursts}
    daemon = modes[mode](load_settings(), path, int(number))
    with listen("127.0.0.1", 0) as listener:
        print(f"http://{authority(listener)}/", flush=True)
        run(daemon, listener, load_settings)


if __name__ == "__main__":
    main(*sys.argv[1:])
