"""The tracked design's stroke loss, and the locator's batches and loss."""

import cmath
import math
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from gestured.recognition.surface import COARSE_SIDE, POOL
from gestured.recognition.tracking.grid import Cell, detections
from gestured_train.data.truth import NO_STROKE
from gestured_train.designs.locator.batches import LocatorBatches
from gestured_train.designs.locator.network import grid_losses
from gestured_train.designs.tracked.losses import stroke_loss
from gestured_train.recipe import load_recipe
from gestured_train.simulation.gestures import CLASSES

STEPS, SURE = 24, 20.0


def loss_of(strokes, answers, readable=True):
    """The whole run's loss. Both map steps to classes, and each answer or silence is sure by 20 nats."""
    logits, ends = torch.zeros(STEPS, 1, len(CLASSES)), torch.full((STEPS, 1), NO_STROKE)
    logits[..., CLASSES.index("rest")] = SURE
    for step, name in answers.items():
        logits[step, 0, CLASSES.index(name)] = 2 * SURE
    for step, name in strokes.items():
        ends[step] = CLASSES.index(name)
    return STEPS * stroke_loss(logits.double(), ends, torch.full((STEPS, 1), readable)).item()


@pytest.mark.parametrize(("lag", "worth"), [(-1, 0.1), (0, 1), (1, 0.85), (2, 0.45)])
def test_an_answer_in_time_costs_only_its_lateness(lag, worth):
    assert loss_of({10: "swipe_left"}, {10 + lag: "swipe_left"}) == pytest.approx(-math.log(worth), abs=1e-4)


MISSED = SURE - math.log(0.1 + 1 + 0.85 + 0.45)


@pytest.mark.parametrize(
    ("answers", "loss"),
    [
        ({}, MISSED),
        ({8: "swipe_left"}, MISSED + SURE),
        ({13: "swipe_left"}, MISSED + SURE),
        ({10: "swipe_right"}, MISSED + SURE),
        ({10: "swipe_left", 11: "swipe_left"}, SURE - math.log(1.85)),
    ],
    ids=["none", "early", "late", "the wrong way", "twice"],
)
def test_any_other_answer_is_a_miss_or_a_false_gesture(answers, loss):
    assert loss_of({10: "swipe_left"}, answers) == pytest.approx(loss, abs=1e-4)


def test_each_closure_of_tapping_needs_its_own_spike():
    taps = {8: "pinch", 10: "double_pinch", 13: "double_pinch"}
    assert loss_of(taps, taps) == pytest.approx(0, abs=1e-4)
    late = {8: "pinch", 11: "double_pinch", 15: "double_pinch"}
    assert loss_of(taps, late) == pytest.approx(-math.log(0.85 * 0.45), abs=1e-4)
    # A late answer to the first would leave no quiet step before the second.
    assert loss_of(taps, {9: "pinch", 10: "double_pinch", 13: "double_pinch"}) > SURE
    assert loss_of(taps, dict.fromkeys(range(8, 14), "double_pinch")) > 2 * SURE


def test_the_other_class_of_closure_costs_one_nat():
    assert loss_of({10: "pinch"}, {10: "double_pinch"}) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(("answers", "loss"), [({}, 0), ({11: "pinch"}, 0), ({14: "pinch"}, SURE)])
def test_a_stroke_that_cannot_be_read_may_fire_or_not(answers, loss):
    assert loss_of({10: "pinch"}, answers, readable=False) == pytest.approx(loss, abs=1e-4)


def test_no_answers_to_any_strokes_earn_a_negative_loss():
    torch.manual_seed(0)
    ends = torch.where(torch.rand(STEPS, 64) < 0.3, torch.randint(4, (STEPS, 64)), NO_STROKE)
    readable, logits = torch.rand(STEPS, 64) < 0.7, torch.zeros(STEPS, 64, len(CLASSES), requires_grad=True)
    optimiser = torch.optim.Adam([logits], 1.0)
    for _ in range(60):
        optimiser.zero_grad()
        stroke_loss(logits, ends, readable).backward()
        optimiser.step()
    each = [stroke_loss(logits[:, [run]], ends[:, [run]], readable[:, [run]]).item() for run in range(64)]
    assert -1e-5 < min(each) <= max(each) < 0.5


HAND = {"centre": 182.5 + 122.5j, "forearm": 142.5 + 152.5j, "velocity": 20 + 15j, "palm_px": 45.0}


def hands(count=1, **changes):
    flags = {"left": True, "exists": True, "in_view": True, "findable": True}
    return {name: torch.full((count, 1), value) for name, value in (HAND | flags | changes).items()}


def test_the_grid_that_the_loss_asks_for_is_read_as_the_true_pose():
    grid = torch.zeros(1, 8, 8, len(Cell._fields), requires_grad=True)
    optimiser = torch.optim.Adam([grid])
    for rate in np.geomspace(0.5, 1e-3, 200):
        optimiser.zero_grad()
        optimiser.param_groups[0]["lr"] = rate
        sum(grid_losses(grid, hands()).values()).backward()
        optimiser.step()
    found = list(detections(grid[0].detach().numpy(), 0.6))
    assert found and found[0].chance > 0.95
    for _, (centre, palm, velocity), left in found:
        assert (centre, velocity, left) == pytest.approx((HAND["centre"], HAND["velocity"], True), abs=0.2)
        # The fingers point along (4, -3), so the crop's top edge runs along (3, 4).
        assert palm == pytest.approx(27 + 36j, abs=0.2)


@pytest.mark.parametrize(
    ("cell", "changes", "missed", "false"),
    [
        ((3, 4), {}, 0, 0),
        ((7, 0), {}, 30, 10),
        ((3, 4), {"in_view": False, "findable": False}, 0, 0),
        ((3, 4), {"exists": False, "in_view": False, "findable": False}, 0, 10),
        ((7, 0), {"findable": False}, 0, 10),
    ],
    ids=["on the hand", "far from it", "on someone else's", "on no hand", "with a still hand"],
)
def test_a_claim_is_false_only_away_from_every_hand(cell, changes, missed, false):
    grid = torch.full((1, 8, 8, len(Cell._fields)), -30.0)
    grid[0, *cell, 0] = 10
    losses = grid_losses(grid, hands(**changes))
    assert (losses["missed"], losses["false"]) == pytest.approx((missed, false), abs=1e-3)


def test_a_turned_or_mirrored_picture_keeps_its_hand_where_its_truth_says():
    """Each age of the stack shows one point: the centre, the forearm, or where the velocity leads."""
    coarse = torch.zeros(1, 3, COARSE_SIDE, COARSE_SIDE, 2, dtype=torch.uint8)
    for step, point in enumerate([HAND["centre"] + HAND["velocity"], HAND["forearm"], HAND["centre"]]):
        row, column = int(point.imag // POOL), int(point.real // POOL)
        coarse[0, step, row - 1 : row + 2, column - 1 : column + 2] = 200
    shard = {name: values[None] for name, values in hands(3).items()} | {"coarse": coarse}
    shards = SimpleNamespace(draw=lambda *_: [shard])
    run = SimpleNamespace(recipe=load_recipe("smoke"), shards=lambda *_: shards)
    torch.manual_seed(0)
    batch = next(LocatorBatches(run, "cpu")(np.random.default_rng(0), 90, 1.0))

    pixels, sides = (np.arange(COARSE_SIDE) + 0.5) * POOL, []
    for number, image in enumerate(batch["images"].numpy()[..., ::2].astype(float)):
        if image.any(axis=(0, 1)).all():
            seen = ((pixels + 1j * pixels[:, None])[..., None] * image).sum((0, 1)) / image.sum((0, 1))
            centre, forearm, velocity, palm_px, left = (
                batch[name][number].item() for name in [*HAND, "left"]
            )
            assert seen == pytest.approx([centre, forearm, centre + velocity], abs=5)
            assert palm_px / abs(centre - forearm) == pytest.approx(45 / 50, rel=1e-3)
            assert left == (cmath.phase(velocity / (centre - forearm)) > 0)
            sides.append(left)
    assert min(sides.count(True), sides.count(False)) > 5
