from types import SimpleNamespace

import numpy as np

from gestured.recognition.step import Step
from gestured.tools.labels import Label
from gestured.tools.peaks import Peaks


def test_peaks_lie_in_the_label_s_window_and_pinches_add_up():
    labels = [Label(name, 1_000_000, 1_200_000) for name in ("double_pinch", "swipe_left", "unlearnt")]
    peaks = Peaks(("pinch", "double_pinch", "swipe_left"), labels)
    for t_us, presence, scores in [
        (2_000_001, 1, [1, 0, 1]),
        (2_000_000, 0.7, [0.2, 0.3, 0.1]),
        (999_999, 1, [1, 0, 1]),
        (1_000_000, 0.8, [0.4, 0, 0.25]),
    ]:
        idle = SimpleNamespace(presence=0.1, scores=np.zeros(3, np.float32))
        peaks.update(Step(t_us, (idle, SimpleNamespace(presence=presence, scores=np.float32(scores)))))
    assert [peaks.during(label) for label in labels] == [(0.5, 0.8), (0.25, 0.8), (0, 0.8)]


def test_a_recording_with_no_step_has_no_peak():
    label = Label("pinch", 1, 2)
    assert Peaks(("pinch",), [label]).during(label) == (0, 0)
