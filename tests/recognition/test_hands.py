"""How hands are found on the locator's grid, and shared out between followers."""

import numpy as np
import pytest

from gestured.recognition.models.model import Model
from gestured.recognition.models.stages import TrackedStages
from gestured.recognition.stopwatch import Stopwatch
from gestured.recognition.surface import Surface
from gestured.recognition.tracking.bids import Bids
from gestured.recognition.tracking.crop import Aim
from gestured.recognition.tracking.tracker import Correction

WEST, EAST = (70, 170), (250, 170)
REST, SWIPE = 0, 1


def bids_of(hands):
    """A grid with a bid at the cell of each hand. Its cells are 20 pixels wide."""
    cells = np.zeros((16, 16, 7), np.float32)
    cells[..., 0], cells[..., 5] = -20, 1
    for (x, y), bid in hands.items():
        cells[y // 20, x // 20, 0] = bid
    return Bids(cells.reshape(-1, 7))


class Scene:
    """Stages over a model that finds the hands it is told of, and sees a swipe in a crop with events."""

    class Told(Model):
        embedding_size = state_size = 1

        def __init__(self, manifest):
            self.manifest, self.spec, self.stopwatch = manifest, manifest.surface, Stopwatch()

        def locate(self, coarse):
            return bids_of(self.hands)

        def describe(self, image):
            return np.float32([np.ptp(image) > 0]), Correction(*[0] * 7, 0, -50)

        def classify(self, vector, state, mirrored):
            return np.eye(6, dtype=np.float32)[int(vector[0])], state + 1

    def __init__(self, manifest, hands=2):
        self.stages = TrackedStages(self.Told(manifest.model_copy(update={"hands": hands})))

    def step(self, hands, swiping=None):
        self.stages.model.hands, planes = hands, Surface(self.stages.model.spec).planes
        if swiping:
            planes[0][swiping[1] - 5 : swiping[1] + 5, swiping[0] - 5 : swiping[0] + 5] = 200
        return self.stages.read(planes)

    @property
    def places(self):
        aims = (follower.reading.aim for follower in self.stages.followers)
        return [aim and (round(aim.x), round(aim.y)) for aim in aims]


@pytest.mark.parametrize(("taken", "place", "chance"), [([], WEST, 1), ([WEST], EAST, 0.5)])
def test_the_best_bid_is_the_highest_that_is_not_taken(taken, place, chance):
    presence, found = bids_of({WEST: 9, EAST: 0}).best(taken=[Aim(*each, 50) for each in taken])
    assert (found[:2], presence) == (place, pytest.approx(chance, abs=1e-3))


def test_a_hand_far_off_the_sensor_takes_no_cell():
    assert bids_of({WEST: 9}).best(taken=[Aim(-200, -200, 50)])[1][:2] == WEST


@pytest.mark.parametrize("swiping", [WEST, EAST])
def test_either_of_two_hands_is_heard(manifest, swiping):
    scene = Scene(manifest)
    assert scene.step({WEST: 9, EAST: 6}).scores.argmax() == REST
    reading = scene.step({WEST: 9, EAST: 6}, swiping)
    assert (reading.scores.argmax(), reading.aim[:2]) == (SWIPE, swiping)


def test_a_bundle_of_one_hand_follows_the_likelier(manifest):
    scene = Scene(manifest, hands=1)
    assert scene.step({WEST: 9, EAST: 6}, swiping=EAST).scores.argmax() == REST
    assert scene.places == [WEST]


@pytest.mark.parametrize(("bid", "place"), [(1, None), (2, EAST)])
def test_a_second_hand_must_be_likely(manifest, bid, place):
    scene = Scene(manifest)
    scene.step({WEST: 9, EAST: bid})
    assert scene.places == [WEST, place]


def test_a_new_hand_does_not_draw_a_follower_from_a_still_one(manifest):
    scene = Scene(manifest)
    scene.step({WEST: 9})
    assert scene.places == [WEST, None]
    scene.step({EAST: 9})
    assert scene.places == [WEST, EAST]


def test_the_reading_stays_with_one_hand_while_neither_gestures(manifest):
    scene = Scene(manifest)
    scene.step({WEST: 9, EAST: 6}, swiping=EAST)
    assert {scene.step({WEST: 9, EAST: bid}).aim[:2] for bid in (2, 12, 2)} == {EAST}


def test_a_hand_is_not_lost_where_another_was(manifest):
    scene = Scene(manifest.model_copy(update={"memory_steps": 64}))
    scene.step({WEST: 9, EAST: 9})
    scene.stages.skip()
    for x in np.repeat(range(70, 251, 20), 3).tolist():
        assert scene.step({(x, 170): 9}).presence > 0.99
    assert sum(place is not None for place in scene.places) == 1


def test_of_two_followers_that_meet_one_lets_go(manifest):
    scene = Scene(manifest)
    scene.step({WEST: 9, EAST: 9})
    for x in np.repeat(range(70, 251, 20), 6).tolist():
        assert scene.step({(x, 170): 9}).presence > 0.8
    assert sum(place is not None for place in scene.places) == 1
