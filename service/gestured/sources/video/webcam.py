"""The daemon's source when it runs on a webcam, whose frames are turned into events as they come."""

from collections.abc import Generator, Iterator

import cv2

from gestured.errors import GesturedError
from gestured.events import SENSOR_SIDE
from gestured.sources.placement import Placement
from gestured.sources.source import Clock, Item, Opened, Reached, Waiting
from gestured.sources.video.converter import Converter
from gestured.sources.video.event_model import FRAME_US
from gestured.sources.video.framing import Framing

WIDTH, HEIGHT, FPS = 640, 480, 30
RETRY_S = 1.0


class WebcamSource:
    """A webcam that is missing at the start is an error. One that is lost later is waited for.

    The picture is not mirrored, so a right hand stays a right hand.
    """

    def __init__(self, number: int) -> None:
        self._number = number
        self._capture = cv2.VideoCapture()
        self._now_us = 0
        if not self._open():
            self._capture.release()
            raise GesturedError(
                f"webcam {number} gives no picture. Plug it in, close other programs that use it, and check "
                "that you are in the `video` group. `ls /dev/video*` shows the numbers to give after --webcam"
            )

    def stream(self, clock: Clock) -> Generator[Item]:
        again = False
        try:
            while True:
                yield Opened(SENSOR_SIDE, SENSOR_SIDE, f"webcam {self._number}, turned into events", again)
                yield from self._watch(clock)
                again = True
                while True:
                    yield Waiting(f"webcam {self._number} gives no picture; plug it in again")
                    clock.sleep(RETRY_S)
                    if self._open():
                        break
        finally:
            self._capture.release()

    def _open(self) -> bool:
        if not self._capture.open(self._number):
            return False
        self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, WIDTH)
        self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, HEIGHT)
        self._capture.set(cv2.CAP_PROP_FPS, FPS)
        return self._capture.grab()

    def _watch(self, clock: Clock) -> Iterator[Item]:
        """Until the webcam fails. Sensor time goes on from where the last stream left it."""
        converter, origin_us = None, 0
        while (result := self._capture.read())[0]:
            clock.sleep(0)
            frame = result[1]
            # The driver's time of capture stays right when frames have queued. Some drivers give none.
            stamp_ms = self._capture.get(cv2.CAP_PROP_POS_MSEC)
            stamp_us = round(stamp_ms * 1000 if stamp_ms > 0 else clock.now() * 1e6)
            if converter is None:
                converter = Converter(Framing(frame.shape[1], frame.shape[0], Placement()))
                origin_us = stamp_us - self._now_us
            origin_us = min(origin_us, stamp_us - self._now_us - FRAME_US)
            self._now_us = stamp_us - origin_us
            yield from converter.events(frame, self._now_us)
            yield Reached(converter.now_us)
        self._capture.release()
