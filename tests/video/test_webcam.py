from itertools import islice
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from gestured.errors import GesturedError
from gestured.sources.source import Opened, Reached, Waiting
from gestured.sources.video.webcam import WebcamSource
from tests.video.scenes import disc

CLOCK = SimpleNamespace(now=lambda: 0.0, sleep=lambda _: None)


@pytest.fixture
def webcam(film, monkeypatch):
    """Webcam 2 shows a film, and is unplugged at its end."""
    path = film([disc(30 + 4 * frame, 30, (160, 120), 10) for frame in range(8)])
    real = cv2.VideoCapture

    class Filmed:
        def __init__(self):
            self._capture = real()

        def open(self, number):
            return number == 2 and self._capture.open(str(path))

        def __getattr__(self, name):
            return getattr(self._capture, name)

    monkeypatch.setattr(cv2, "VideoCapture", Filmed)


def test_time_never_passes_an_event_and_goes_on_after_an_unplug(webcam):
    items = list(islice(WebcamSource(2).stream(CLOCK), 30))
    states = [
        item.again if isinstance(item, Opened) else "lost"
        for item in items
        if isinstance(item, Opened | Waiting)
    ]
    assert states[:3] == [False, "lost", True]
    now_us = count = 0
    for item in items:
        if isinstance(item, Reached):
            assert item.t_us >= now_us
            now_us = item.t_us
        elif isinstance(item, np.ndarray):
            assert item["t"].min() >= now_us
            assert (item["x"].mean() < 160, item["y"].mean()) == (True, pytest.approx(100.5, abs=3))
            count += len(item)
    assert (now_us > 400_000, count > 10_000) == (True, True)


def test_no_webcam_is_an_error_at_once(webcam):
    with pytest.raises(GesturedError, match="webcam 0 gives no picture"):
        WebcamSource(0)
