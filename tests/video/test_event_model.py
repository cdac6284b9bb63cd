import subprocess
import sys

import numpy as np

from gestured.sources.video.event_model import FRAME_US, PixelArray, PixelTraits


def test_it_needs_no_opencv():
    code = "import sys, gestured.sources.video.event_model; sys.exit('cv2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_refractory_time_holds_after_days():
    def offsets_us(first):
        pixels = PixelArray(np.full((2, 320, 320), 0.2, np.float32), PixelTraits(0, 0, 0, 0, 0.3))
        for frame in range(5):
            image = np.full((320, 320), np.exp(frame), np.float32)
            pixels.expose(first + frame, image, (0, 0, 1, 1), np.zeros(320**2, np.float32))
        return (pixels.take_events()["t"] - first * FRAME_US).tolist()

    assert np.diff(offsets_us(0)).min() >= 0.3 * FRAME_US
    assert offsets_us(4094) == offsets_us(10**8) == offsets_us(0)
