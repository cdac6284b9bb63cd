"""Cuts a step's crop for each of many runs, as the runtime does, and varies the sensor that made them."""

import numpy as np
import torch
from torch import Tensor

from gestured.recognition.tracking.counts import (
    CHANNELS,
    SLICES,
    add_counts,
    project,
    projection,
    squash,
    unpack,
)
from gestured.recognition.tracking.pose import CropPose
from gestured_train.designs.tracked.clips import Clips
from gestured_train.learning.tensors import Dice


class Cropper:
    def __init__(self, clips: Clips, size: int, palms: float) -> None:
        self._clips, self._size, self._palms = clips, size, palms
        runs, device = len(clips.step_ms), clips.events.device
        self._totals = clips.bounds.diff(dim=0).sum(dim=1).tolist()
        self._mixing = channel_mixing(runs, device) * clips.truth["event_weight"][0, :, None, None]
        # Some crops are seen through another run's scene, if that has no hand.
        dice, empty = (
            Dice((runs, 1, 1), device),
            ~(clips.truth["in_view"] | clips.truth["crowded"]).any(dim=0),
        )
        self._scenes = torch.multinomial(empty + 1e-9, runs, replacement=True)
        self._scene_weight = dice.uniform(0.1, 0.8) * dice.chance(0.15) * empty[self._scenes, None, None]
        # No two sensors have the same keen and dull pixels.
        grain = Dice((runs, size * size, 1), device).normal() * dice.uniform(0, 0.45) * dice.chance(0.5)
        self._grain = grain.exp()

    def __call__(self, step: int, pose: CropPose[Tensor]) -> Tensor:
        """uint8 `(run, row, column, channel)`."""
        clips, size = self._clips, self._size
        numbers = torch.stack(projection(pose, size, self._palms, clips.step_ms, *clips.axes)).float()
        arguments = (
            clips.events,
            clips.bounds[step],
            clips.bounds[step + 1],
            clips.start_ms[step],
            numbers,
            size,
        )
        counts = (
            count_by_scatter(*arguments, self._totals[step])
            if numbers.is_cuda
            else count_by_kernel(*arguments)
        )
        counts = counts[:, 1:-1, 1:-1].flatten(1, 2) @ self._mixing
        counts.addcmul_(counts[self._scenes], self._scene_weight).mul_(self._grain)
        images: Tensor = squash(counts).byte().unflatten(1, (size, size))
        return images


def count_by_kernel(
    events: Tensor, firsts: Tensor, ends: Tensor, start_ms: Tensor, numbers: Tensor, size: int
) -> Tensor:
    """Each run's counts, with the border that `add_counts` needs. `numbers` has a column for each run."""
    counts, packed = (
        np.zeros((len(firsts), size + 2, size + 2, CHANNELS), np.float32),
        events.numpy().view(np.uint32),
    )
    rows = zip(
        firsts.tolist(), ends.tolist(), start_ms.tolist(), numbers.T.contiguous().numpy(), counts, strict=True
    )
    for first, end, since_ms, own, counted in rows:
        add_counts(packed[first:end], since_ms, own, counted)
    return torch.from_numpy(counts)


def count_by_scatter(
    events: Tensor, firsts: Tensor, ends: Tensor, start_ms: Tensor, numbers: Tensor, size: int, total: int
) -> Tensor:
    """The same in whole-tensor operations, for a GPU. `total` is the number of the runs' events."""
    side, lengths = size + 2, ends - firsts
    run, order = (
        torch.repeat_interleave(lengths, output_size=total),
        torch.arange(total, device=events.device),
    )
    x, y, polarity, ms = unpack(events[order + (ends - lengths.cumsum(0))[run]], start_ms.int()[run])
    own = numbers[:, run]
    column, row, time = project(x, y, ms, own)
    inside = (column >= 0) & (column < side - 1) & (row >= 0) & (row < side - 1)
    left, top, density = column.floor(), row.floor(), own[9] * inside
    across, lower = column - left, (row - top) * density
    upper = density - lower
    cell = (top * side + left) * CHANNELS + 2 * time.floor().clamp(max=SLICES - 1) + polarity
    # An event outside the crop adds nothing. They are spread out, so that they do not queue for one cell.
    at = run * (side * side * CHANNELS) + torch.where(inside, cell.long(), order % (size * size))
    counts = torch.zeros(len(firsts) * side * side * CHANNELS, device=events.device)
    for rows, share in ((0, upper), (side, lower)):
        counts[rows * CHANNELS :].index_add_(0, at, share - share * across)
        counts[(rows + 1) * CHANNELS :].index_add_(0, at, share * across)
    return counts.view(-1, side, side, CHANNELS)


def channel_mixing(runs: int, device: torch.device) -> Tensor:
    """For each run, a matrix that makes its sensor more or less sensitive, and its timing less exact.

    It exchanges light and dark in some, which leaves their motion as it was.
    """
    dice = Dice((runs, 1, 1), device)
    slices = torch.arange(SLICES, device=device)
    blur = (dice.uniform(0, 0.6) * dice.chance(0.3)) ** (slices - slices[:, None]).square()
    blur /= blur.sum(dim=2, keepdim=True)
    same = torch.eye(2, device=device)
    gains = (dice.uniform(-0.4, 0.4) + Dice((runs, 2, 1), device).normal() * 0.1).exp()
    polarities = torch.where(dice.chance(0.3), 1 - same, same) * gains
    return torch.einsum("rst,rpq->rsptq", blur, polarities).reshape(runs, CHANNELS, CHANNELS)
