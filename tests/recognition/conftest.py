import numpy as np
import pytest

from gestured.recognition.models.bundle import Manifest

CLASSES = ("rest", "swipe_left", "swipe_right", "pinch", "double_pinch", "swipe_return")


@pytest.fixture(scope="session")
def manifest():
    return Manifest(
        name="scripted",
        window_us=240_000,
        step_us=80_000,
        decay=5,
        channels=6,
        crop_size=32,
        memory_steps=3,
        classes=CLASSES,
        published=CLASSES[1:5],
        mirrors={"swipe_left": "swipe_right", "swipe_right": "swipe_left"},
        threshold=0.65,
        mount={},
        recipe={},
        seed=0,
        sha256={},
    )


@pytest.fixture
def rng():
    return np.random.default_rng(0)
