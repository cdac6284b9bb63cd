"""What the tracked design learns: gestures, following a hand, and how that hand's digits move."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from gestured_train.data.truth import DOUBLE_PINCH, LANDMARKS, NO_STROKE, PINCH, THUMB_MEASURES
from gestured_train.designs.tracked.head import Outputs
from gestured_train.learning.network import Batch, Losses
from gestured_train.learning.tensors import as_pairs, cell_centres, huber, log_loss, masked_mean
from gestured_train.simulation.gestures import CLASSES, GESTURES

ANSWER_WORTH = {-1: 0.1, 0: 1.0, 1: 0.85, 2: 0.45}
"""What an answer is worth, so many steps after the one in which its stroke ends. Doubt can wait a step."""

READABLE_PALMS, LOST_PALMS = 0.55, 0.95
"""How far off a crop may be and still show a gesture, and how far off it no longer shows the hand."""

READABLE_RATIO = 1.8
"""How many times too large or too small a crop may be and still show a gesture."""

LANDMARK_OUTPUTS = 3 * len(LANDMARKS)
POSTURE_OUTPUTS = 2 * THUMB_MEASURES + 2 * len(LANDMARKS) + 2

_CLOSURES = CLASSES.index(PINCH), CLASSES.index(DOUBLE_PINCH)
_NEVER = -1e4
_ALONG_INDEX, _OFF_INDEX = 4, 5
"""Among the thumb's measures."""


class View(NamedTuple):
    """How well each step's crop shows the hand."""

    readable: Tensor
    lost: Tensor
    seen: Tensor
    """Whether the hand has moved yet in this run. Until then nothing can be known of it."""


def view_of(batch: Batch) -> View:
    centre, palm = batch["centre"][:-1], batch["palm"][:-1]
    off, in_view = ((batch["pose"][..., 0] - centre) / palm).abs(), batch["in_view"][:-1]
    seen = (batch["moving"][:-1] & in_view).cumsum(dim=0) > 0
    fits = (batch["pose"][..., 1] / palm).abs().log().abs() < math.log(READABLE_RATIO)
    return View(in_view & fits & (off < READABLE_PALMS), ~in_view | (off > LOST_PALMS), seen)


def stroke_loss(logits: Tensor, strokes: Tensor, readable: Tensor) -> Tensor:
    """Minus the log chance, for each step, that each stroke fires once in time, and that nothing else does.

    So a score is a spike, and falls again before the next closure of even quick tapping. `strokes` has
    each stroke's class at the step in which it ends. One that cannot be read may fire or not.
    """
    silent = logits[..., len(GESTURES) :].logsumexp(dim=-1)
    log_odds = logits[..., : len(GESTURES)] - silent[..., None]
    # The trigger adds the two classes of closure, so the wrong one is partly right.
    first, second = (log_odds[..., each] for each in _CLOSURES)
    columns = list(log_odds.unbind(dim=-1))
    columns[_CLOSURES[0]], columns[_CLOSURES[1]] = first.logaddexp(second - 1), second.logaddexp(first - 1)
    log_odds = torch.stack(columns, dim=-1)

    ends = strokes != NO_STROKE
    step = torch.arange(len(ends), device=ends.device)[:, None]
    counted = ends & readable & (step > 1) & (step < len(ends) - max(ANSWER_WORTH))
    answers, excused, clear = [], torch.zeros_like(ends), ends
    for lag, worth in ANSWER_WORTH.items():
        if lag < 0:
            allowed = ends & ~torch.stack([_later(ends, -back) for back in (1, 2, 3, 4)]).any(dim=0)
        else:
            # One quiet step must be left before the next stroke's end.
            allowed = clear = clear & ~_later(ends, lag) & ~_later(ends, lag + 1) if lag else ends
        answer = _later(log_odds, lag).gather(-1, strokes.clamp(min=0)[..., None])[..., 0]
        answers.append(torch.where(allowed, answer + math.log(worth), _NEVER))
        excused |= _later(allowed & ~counted, -lag)
    quiet = torch.where(excused, 0, logits.logsumexp(dim=-1) - silent)
    return (quiet - torch.where(counted, torch.stack(answers).logsumexp(dim=0), 0)).mean()


def _later(values: Tensor, steps: int) -> Tensor:
    """What comes so many steps later, and zeros beyond the run."""
    padding = torch.zeros_like(values[: abs(steps)])
    return torch.cat([values[steps:], padding] if steps >= 0 else [padding, values[:steps]])


def gesture_losses(outputs: Outputs, batch: Batch, view: View) -> Losses:
    present, left, closed = outputs.hand.unbind(dim=-1)
    known = view.readable & view.seen
    unpublished = outputs.classes[..., len(GESTURES) :].log_softmax(dim=-1)
    movement = unpublished.gather(-1, batch["movement"][:-1, :, None] - len(GESTURES))
    decided = known | (view.lost & ~batch["crowded"][:-1])
    return {
        "stroke": 12 * stroke_loss(outputs.classes, batch["stroke"][:-1], view.readable),
        "movement": -0.3 * masked_mean(movement, known),
        "presence": 1.5 * masked_mean(log_loss(present, known), decided),
        "side": 0.3 * masked_mean(log_loss(left, batch["left"][:-1]), known),
        "closed": masked_mean(log_loss(closed, batch["closed"][:-1]), known),
    }


def pose_losses(outputs: Outputs, batch: Batch, view: View) -> Losses:
    """The correction should lead to the next step's true pose. With no hand to see, it should hold still."""
    centre, palm, velocity = batch["pose"].unbind(dim=-1)
    followed, ratio = ~view.lost & view.seen, batch["palm"][1:] / palm
    shift = outputs.shift - as_pairs((batch["centre"][1:] - centre - velocity) / palm)
    speed_up = outputs.speed_up - as_pairs((batch["velocity"][1:] - velocity) / palm)
    # A hand that points at the camera has no clear heading.
    length = ((batch["centre"] - batch["forearm"]) / batch["palm"])[1:].abs().clamp(max=1)
    heading = (outputs.top_edge - as_pairs(ratio.sgn())).square() * length[..., None]
    idle = torch.cat(
        [outputs.shift, outputs.speed_up + as_pairs(velocity / palm) / 2, outputs.log_scale], dim=-1
    )
    return {
        "place": 6 * masked_mean(huber(shift, 0.03), followed),
        "velocity": 12 * masked_mean(huber(speed_up, 0.01), followed),
        "size": 2 * masked_mean(huber(outputs.log_scale[..., 0] - ratio.abs().log(), 0.05), followed),
        "heading": 2 * masked_mean(heading, followed),
        "idle": 0.2 * masked_mean(idle.abs(), ~followed),
    }


def posture_losses(guesses: Tensor, batch: Batch, view: View) -> Losses:
    """Where the digits are says far more for each step than its class does, so features learn faster."""
    centre, palm, velocity = batch["pose"].unbind(dim=-1)
    landmarks = (batch["landmarks"][:-1] - centre[..., None]) / palm[..., None]
    thumb, moves, known = batch["thumb"][:-1], batch["thumb_moves"][:-1].clone(), view.readable & view.seen
    # Toward the wearer's left, as a swipe is named.
    moves[..., _ALONG_INDEX] *= torch.where(batch["left"][:-1], -1, 1)
    targets = [
        torch.asinh(thumb * 5),
        torch.asinh(moves * 20),
        2 * as_pairs(landmarks).flatten(2),
        torch.asinh(as_pairs((batch["velocity"][:-1] - velocity) / palm) * 30),
    ]
    errors = huber(guesses - torch.cat(targets, dim=-1), 0.2)
    parts = torch.split(errors, [each.shape[-1] for each in targets], dim=-1)
    sliding = known & (thumb[..., _OFF_INDEX] < 0.1) & ~batch["closed"][:-1]
    return {
        "posture": torch.stack([masked_mean(each, known) for each in parts]).sum(),
        "slide": 1.5 * masked_mean(parts[1][..., _ALONG_INDEX], sliding),
    }


def landmark_losses(cells: Tensor, batch: Batch, view: View, crop_palms: float) -> Losses:
    """Each cell of a map says which landmarks it holds, and how they moved in the steadied crop."""
    side, count = cells.shape[2], len(LANDMARKS)
    centre, palm, velocity = batch["pose"][..., None, :].unbind(dim=-1)
    places = ((batch["landmarks"][:-1] - centre) / palm / crop_palms + (0.5 + 0.5j)) * side
    middles = cell_centres(side, cells.device)[:, None]
    closeness = torch.exp(
        -(
            (places.real[:, :, None] - middles.real).square()
            + (places.imag[:, :, None] - middles.imag).square()
        )
        / 0.7
    )
    total = closeness.sum(dim=2)
    visible = (view.readable & batch["moving"][:-1])[..., None] & (total > 0.5)
    shares = closeness / (total[:, :, None] + 1e-6)
    where, across, down = torch.split(cells.flatten(2, 3), count, dim=-1)
    moves = torch.asinh(as_pairs((batch["landmark_moves"][:-1] - velocity) / palm) * 25)
    guesses = torch.stack([(shares * across).sum(dim=2), (shares * down).sum(dim=2)], dim=-1)
    return {
        "where": -0.25 * masked_mean((shares * functional.log_softmax(where, dim=2)).sum(dim=2), visible),
        "flow": 1.5 * masked_mean(huber(guesses - moves, 0.2), visible),
    }
