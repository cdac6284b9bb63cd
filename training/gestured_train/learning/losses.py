"""The box loss, the gesture loss, and the losses that teach stage 4 to follow a hand."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gestured.events import SENSOR_SIDE
from gestured.recognition.tracking.bids import HAND_REACH, TYPICAL_BOX_SIDE
from gestured_train.simulation.geometry import Array
from gestured_train.simulation.gestures import CLASSES, GESTURES
from gestured_train.simulation.labelling import LANDMARKS, answer_steps, excused, stroke_starts

LANDMARK_OUTPUTS = len(LANDMARKS) * (1 + 3 * 2)


def column(truth: Array, name: str) -> Tensor:
    return torch.from_numpy(truth[name].copy())


def box_losses(cells: Tensor, truth: Array) -> dict[str, Tensor]:
    """`cells` are `(batch, row, column, 7)`, read as `Bids` reads them.

    Any cell near the hand may win the bidding, so each of those must give the right box. Cells beyond
    its reach must bid for nothing, unless a second hand is somewhere among them.
    """
    side = cells.shape[1]
    box, in_view = column(truth, "box"), column(truth, "in_view")
    offsets = box[:, None, :2] * (side / SENSOR_SIDE) - _cell_centres(side)
    apart = offsets.abs().amax(dim=2)
    near = (apart <= 1) & in_view[:, None]
    beyond = (apart > 0.8 * HAND_REACH * side / SENSOR_SIDE) | ~in_view[:, None]
    alone = ~column(truth, "second_hand")[:, None]
    cells = cells.flatten(1, 2)

    bids = functional.pad(cells[..., 0], (0, 1))
    contested = bids.masked_fill(functional.pad(beyond & ~alone, (0, 1)), -np.inf)
    elsewhere = bids.masked_fill(functional.pad(~(beyond & alone), (0, 1)), -np.inf)
    may_pass = ~(in_view & (column(truth, "moving") | (column(truth, "label") < len(GESTURES))))
    sizes = (box[:, None, 2:] / TYPICAL_BOX_SIDE).log().expand(-1, side * side, -1)
    errors = functional.smooth_l1_loss(
        cells[..., 1:4], torch.cat([offsets, sizes], 2), reduction="none", beta=0.1
    )
    errors = (errors * torch.tensor([1, 1, 2])).sum(dim=2)
    heading, left = column(truth, "heading")[:, None], column(truth, "left")[:, None]
    lie = (cells[..., 4] - heading.sin()).square() + (cells[..., 5] - heading.cos()).square()
    lie = lie + functional.softplus(torch.where(left, -cells[..., 6], cells[..., 6]))
    return {
        "lie": 0.7 * (lie * near).sum() / near.sum().clamp(min=1),
        "presence": surprise(contested, torch.cat([near, may_pass[:, None]], dim=1)).mean(),
        "elsewhere": 0.5 * elsewhere.logsumexp(dim=1).mean(),
        "box": 2 * (errors * near).sum() / near.sum().clamp(min=1),
    }


def gesture_losses(logits: Tensor, truth: Array) -> dict[str, Tensor]:
    """Most of the loss treats the unpublished classes as one, since an app cannot tell them apart."""
    classes = torch.arange(len(CLASSES))
    label = column(truth, "label")[:, None]
    exact = (classes == label) | (classes == column(truth, "tolerated")[:, None])
    published = exact | ((label >= len(GESTURES)) & (classes >= len(GESTURES)))
    return {"gesture": surprise(logits, published).mean(), "class": 0.25 * surprise(logits, exact).mean()}


def run_losses(logits: Tensor, truth: Array, step_us: int, weight: float, haste: float) -> dict[str, Tensor]:
    """For `(run, time)` steps. A stroke needs one sure step, as the trigger does, so stage 5 may wait for it.

    `weight` is a stroke's against a step with none, and `haste` the share of it that the first step bears.
    """
    classes, steps = torch.arange(len(CLASSES)), answer_steps(step_us)
    label, unpublished = column(truth, "label").long(), classes >= len(GESTURES)
    may_be = classes == torch.from_numpy(excused(truth, step_us))[..., None]
    exact = may_be | torch.where((label < len(GESTURES))[..., None], unpublished, classes == label[..., None])

    # A stroke that either end of its run cuts short is left out.
    runs, starts = torch.from_numpy(stroke_starts(truth)[:, 2:-steps]).nonzero().T[:, :, None]
    starts = starts + 2
    answers = logits.log_softmax(dim=2)[runs, starts + torch.arange(steps), label[runs, starts]]
    sureness = (1 - haste) * answers.amax(dim=1) + haste * answers[:, 0]
    return {
        "missed": -weight * sureness.sum() / label.numel(),
        "false": surprise(logits, may_be | unpublished).mean(),
        "class": 0.25 * surprise(logits, exact).mean(),
    }


def aim_losses(outputs: Tensor, truth: Array) -> dict[str, Tensor]:
    """`outputs` are the fields of a `Correction`."""
    lost, moving = column(truth, "lost"), column(truth, "moving")
    errors = (outputs[:, :6] - column(truth, "correction")) * torch.tensor([5, 5, 2.5, 1.5, 8, 8])
    errors = functional.smooth_l1_loss(errors, torch.zeros_like(errors), reduction="none", beta=0.15)
    other_hand = functional.binary_cross_entropy_with_logits(
        outputs[:, 6], column(truth, "left").float(), (~lost).float()
    )
    state = functional.cross_entropy(
        functional.pad(outputs[:, 7:], (0, 1)), torch.where(lost, 1, torch.where(moving, 0, 2))
    )
    return {"aim": 1.5 * (errors.mean(dim=1) * ~lost).mean(), "state": 0.3 * (state + other_hand)}


def thumb_loss(outputs: Tensor, truth: Array) -> Tensor:
    """How the thumb moved says far more for each sample than its class does, so features learn faster."""
    errors = functional.smooth_l1_loss(outputs, column(truth, "thumb"), reduction="none", beta=0.3)
    return 3 * (errors.mean(dim=1) * column(truth, "in_view")).mean()


def landmark_losses(cells: Tensor, truth: Array) -> dict[str, Tensor]:
    """Each cell of a crop says which landmarks it holds, and how they moved in the last three steps."""
    side, count = cells.shape[1], len(LANDMARKS)
    landmarks = column(truth, "landmarks") * side
    places = landmarks[:, 1]
    closeness = torch.exp(-((places[:, :, None] - _cell_centres(side)) ** 2).sum(dim=3) / 0.7)
    visible = (column(truth, "in_view") & column(truth, "moving"))[:, None] & (closeness.sum(dim=2) > 0.5)
    weights = visible[..., None] * closeness / (closeness.sum(dim=2, keepdim=True) + 1e-6)
    cells = cells.flatten(1, 2).transpose(1, 2)
    moves = torch.asinh((landmarks[:, :-1] - landmarks[:, 1:]) * (20 / side)).transpose(1, 2).flatten(2)
    guesses = weights[:, :, None] * cells[:, count:].reshape(len(cells), count, -1, side * side)
    errors = functional.smooth_l1_loss(guesses.sum(dim=3), moves * visible[..., None], beta=0.2)
    return {
        "where": -0.3 * (weights * cells[:, :count].log_softmax(dim=2)).sum(dim=2).mean(),
        "flow": 3 * errors,
    }


def _cell_centres(side: int) -> Tensor:
    return torch.cartesian_prod(torch.arange(side), torch.arange(side)).flip(1) + 0.5


def surprise(logits: Tensor, allowed: Tensor) -> Tensor:
    """Cross-entropy where any of the allowed outcomes is right."""
    return logits.logsumexp(dim=-1) - logits.masked_fill(~allowed, -np.inf).logsumexp(dim=-1)
