"""The causes of errors, on scripted readings of a hand whose truth is known."""

from types import SimpleNamespace

import numpy as np
import pytest

from gestured.tools.labels import Label
from gestured.tools.scoring import Outcome
from gestured_train.evaluation.causes import BYSTANDER, NO_HAND, OTHER_HAND, Causes, Miss
from gestured_train.simulation.performer import Span
from tests.scripts import MANIFEST, PALM_PX, STEP_US, readings, steps

FRAMES = 200
FIRST, SECOND = Span("pinch", STEP_US, 2 * STEP_US), Span("pinch", 6 * STEP_US, 7 * STEP_US)


def seen(x, in_view=True, wearers=True, palm_px=PALM_PX):
    return SimpleNamespace(
        centre=np.tile((x, 160), (FRAMES, 1)),
        palm_px=np.full(FRAMES, palm_px),
        in_view=np.full(FRAMES, in_view),
        wearers=wearers,
    )


def causes(script, hands=None, strokes=(FIRST, SECOND), **traits):
    """The readings are at x = 220, where the wearer's hand is."""
    moves = [Span("clench", STEP_US, 6 * STEP_US), Span("point", 6 * STEP_US, 20 * STEP_US)]
    episode = SimpleNamespace(hands=hands or [seen(220)], strokes=strokes, moves=moves)
    return Causes(episode, MANIFEST, steps(readings(script, **traits)))


@pytest.mark.parametrize(
    ("script", "traits", "cause"),
    [
        ("..P...", {"hands": [seen(220, in_view=False)]}, Miss.OUT_OF_VIEW),
        ("...   ", {}, Miss.NOT_FOLLOWED),
        ("______", {}, Miss.NOT_FOLLOWED),
        ("..P...", {"x": 250}, Miss.NOT_FOLLOWED),
        ("..P...", {"hands": [seen(220, palm_px=2 * PALM_PX)]}, Miss.NOT_FOLLOWED),
        ("..v...", {"presence": 0.5}, Miss.DOUBTED),
        ("..L...", {}, Miss.MISTAKEN),
        ("......P", {}, Miss.FAINT),
        ("..v...", {}, Miss.WEAK),
        ("..p...", {}, Miss.NOT_SENT),
        (".....D", {}, Miss.NOT_SENT),
    ],
)
def test_a_miss_is_put_down_to_the_first_stage_that_failed(script, traits, cause):
    assert causes(script, **traits).of_miss(Label(*FIRST)) == cause


@pytest.mark.parametrize("script", ["..P....v...", "..v....P..."])
def test_a_double_pinch_fails_as_its_worse_closure(script):
    assert causes(script).of_miss(Label("double_pinch", FIRST.start_us, SECOND.end_us)) == Miss.WEAK


@pytest.mark.parametrize(
    ("script", "earlier", "step", "cause"),
    [
        ("..v....P...", FIRST, 7, Miss.WEAK),
        ("..P....P...", FIRST, 7, Miss.NOT_SENT),
        ("..v....P...", FIRST._replace(name="swipe_left"), 7, Miss.NOT_SENT),
        ("..v..........P...", FIRST, 13, Miss.NOT_SENT),
    ],
)
def test_a_stroke_that_fired_takes_the_cause_of_one_just_before_it_that_did_not(script, earlier, step, cause):
    later = Span("pinch", (step - 1) * STEP_US, step * STEP_US)
    assert causes(script, strokes=[earlier, later]).of_miss(Label(*later)) == cause


@pytest.mark.parametrize(
    ("script", "hands", "cause"),
    [
        (".P", None, "rest"),
        ("....P.....L.P", None, "clench"),
        ("........P..", None, "point"),
        ("....P", [seen(60)], NO_HAND),
        ("....P", [seen(220, in_view=False)], NO_HAND),
        ("....P", [seen(190), seen(230)], OTHER_HAND),
        ("....P", [seen(60), seen(220, wearers=False)], BYSTANDER),
    ],
)
def test_a_false_pinch_is_put_down_to_what_its_crop_held_when_it_was_scored(script, hands, cause):
    assert causes(script, hands).of_false_gesture(Outcome("", "pinch", 10 * STEP_US)) == cause
