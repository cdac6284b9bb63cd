import numpy as np
import pytest

from gestured import Recognizer, read_raw
from gestured.assets import DEMO_RECORDING
from gestured.recognition.models.model import Model
from gestured.tools.sweep import Retrigger


def steps_of(recognizer, events):
    return [*recognizer.steps(events), *recognizer.last_steps()]


@pytest.mark.parametrize("jump_us", [60_000_000, -60_000_000])
def test_it_gives_what_a_run_at_that_threshold_gives(jump_us):
    """The clock jumps while a pinch waits, and the run that is followed never saw that pinch."""
    model = Model.load()
    events = np.concatenate(list(read_raw(DEMO_RECORDING)))
    strokes = [stroke for step in steps_of(Recognizer(model), events) for stroke in step.immediate]
    pinch_us = next(stroke.t_us for stroke in strokes if stroke.gesture == "pinch")
    events["t"][events["t"] >= pinch_us] += jump_us
    followed = Recognizer(model, threshold=1, pairing_ms=0)
    steps = steps_of(followed, events)
    for threshold, pairing_ms in [(0.2, 480), (model.manifest.threshold, 2000)]:
        retrigger = Retrigger(followed, threshold, pairing_ms)
        for step in steps:
            retrigger.update(step)
        rerun = Recognizer(model, threshold=threshold, pairing_ms=pairing_ms)
        assert retrigger.finish() == rerun.feed(events) + rerun.flush() != []
