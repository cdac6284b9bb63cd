import math

import numpy as np
import pytest
from gestured.recognition.tracking.crop import CROP_SHARE, Aim, crop
from gestured.recognition.tracking.tracker import Correction
from gestured_train.learning.aims import jittered_aims, truth_in_crops
from gestured_train.simulation.labelling import step_truth

from gestured.recognition.surface import SurfaceSpec
from gestured_train.simulation.episode import Episode
from gestured_train.simulation.gestures import CLASSES, MIRRORS
from gestured_train.simulation.settings import World


@pytest.fixture(scope="module", params=[0, 1, 2])
def steps(request):
    truth = step_truth(Episode(World(), [request.param], 6, "gesturing"), 80_000)
    rows = np.flatnonzero(truth["in_view"][:-1])
    aims = jittered_aims(np.random.default_rng(0), truth[rows], np.full(len(rows), 0.76), found_share=1)
    seen = truth_in_crops(truth[rows], truth[rows + 1], aims)
    return list(zip(truth[rows], truth[rows + 1], [Aim(*aim) for aim in aims.tolist()], seen, strict=True))


def test_the_taught_correction_leads_to_the_next_steps_truth(steps):
    for _, following, aim, seen in steps:
        aimed = Correction(*seen["correction"].tolist(), 1 if seen["left"] else -1, 0, 0).apply(aim)
        assert aimed.box == pytest.approx(following["box"], abs=1e-2)
        assert (aimed.vx, aimed.vy) == pytest.approx(following["velocity"], abs=1e-2)
        assert math.remainder(aimed.heading - following["heading"], math.tau) == pytest.approx(0, abs=1e-3)
        assert aimed.left == following["left"]


def test_a_landmark_is_taught_where_the_crop_shows_it(steps):
    errors = []
    for truth, _, aim, seen in steps[::5]:
        planes = np.zeros((3, 320, 320, 2), np.uint8)
        x, y = truth["landmarks"][1, 0].astype(int)
        planes[1, y - 1 : y + 2, x - 1 : x + 2] = 240
        shown = np.argwhere(crop(planes, aim, 64, SurfaceSpec())[1, ..., 0])
        if len(shown):
            off = (shown.mean(axis=0)[::-1] + 0.5) / 64 - seen["landmarks"][1, 0]
            errors.append(np.abs(off).max() * aim.side * CROP_SHARE)
    assert len(errors) > 5
    assert max(errors) < 2  # Pixels: the dot and the shift for its age are both rounded.


def test_a_mirrored_crop_has_mirrored_labels(steps):
    for truth, _, aim, seen in steps:
        name = CLASSES[truth["label"]]
        if seen["in_view"]:
            assert CLASSES[seen["label"]] == (MIRRORS.get(name, name) if aim.left else name)
