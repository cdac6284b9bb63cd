"""Batches for the tracked design: the network follows hands by itself, and then learns from its own crops.

So it meets the errors that it will make in use, and learns to recover from them.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch import Tensor

from gestured.recognition.tracking.pose import CropPose, leaned, motion_inputs, next_pose
from gestured_train.designs.tracked.clips import Clips, cut_clips, read_episodes
from gestured_train.designs.tracked.crops import Cropper
from gestured_train.designs.tracked.mining import MINED_FROM, SURPLUS, hardest
from gestured_train.learning.network import Batch
from gestured_train.learning.tensors import Dice
from gestured_train.run import Run
from gestured_train.simulation.geometry import Rng

Follow = Callable[[Tensor, Tensor, list[Tensor]], tuple[Tensor, Tensor, list[Tensor]]]
"""From a step's crops, motion and state, to complex `(run, 3)` corrections, `firing` and a state."""

BATCHES_AT_ONCE = 16
RUN_STEPS = (12, 12, 12, 16, 32, 64)
"""Short runs teach gestures and how a track starts, and long ones what to remember."""

MIN_RUNS = 8
MAX_EPISODES = 1024

GUIDED_UNTIL = 0.12
"""The share of training during which crops are still put on the hand, ever less often."""

LOST_PALMS = 1.1
_LASTING_ERRORS, _PASSING_ERRORS = (0.1, 0.11, 0.2, 0), (0.12, 0.12, 0.3, 0)


class Rollouts:
    """A batch's size counts steps."""

    def __init__(self, run: Run, device: str, follow: Follow) -> None:
        self._shards = run.shards("patches", partial(read_episodes, device=device))
        self._recipe, self._follow = run.recipe, follow

    def __call__(self, rng: Rng, count: int, progress: float) -> Iterator[Batch]:
        recipe, patches = self._recipe, self._recipe.data.patches
        available = int(patches.seconds * 1e6 / recipe.surface.step_us) - 2
        steps = min(int(rng.choice(RUN_STEPS)), available, max(count // MIN_RUNS, min(RUN_STEPS)))
        runs = max(count // steps, 1)
        kept = runs * BATCHES_AT_ONCE
        drawn = round(kept * SURPLUS) if progress >= MINED_FROM else kept
        shards = self._shards.draw(rng, math.ceil(min(drawn, MAX_EPISODES) / patches.per_shard) + 1, progress)
        clips = cut_clips(shards, drawn, steps, recipe.surface.step_us)
        cropper = Cropper(clips, recipe.crop_size, recipe.crop_palms)
        followed = hardest(roll_out(clips, cropper, self._follow, 1 - progress / GUIDED_UNTIL), kept)
        for first in range(0, kept, runs):
            yield {name: values[:, first : first + runs] for name, values in followed.items()}


@torch.no_grad()
def roll_out(clips: Clips, cropper: Cropper, follow: Follow, guidance: float) -> Batch:
    """The clips' truth, with each step's crop, its pose, its motion inputs and the chance of a gesture."""
    truth = clips.truth
    true = torch.stack([truth["centre"], truth["palm"], truth["velocity"]], dim=1)
    steps, runs = len(true) - 1, true.shape[2]
    dice = Dice((steps, runs), true.device)
    found = _displaced(true[:-1], dice, _locator_errors(dice))
    guides = _displaced(true[:-1], dice, (0.03, 0.03, 0.06, 0.12))
    # Half of the things that are no hand are followed exactly, or a steady crop would itself mean a hand.
    guided = torch.where(truth["in_view"][:-1], dice.chance(guidance), Dice(runs, true.device).chance(0.5))
    restarts = dice.chance(torch.where(truth["in_view"][:-1], 0.015, 0.02))
    restarts[0] = True
    # The locator is imitated. Much of its error lasts for as long as a hand lies the same way.
    sightings = _displaced(
        _displaced(true[:-1], Dice(runs, true.device), _LASTING_ERRORS), dice, _PASSING_ERRORS
    )
    # Some runs get no help from it, so that the network learns to hold a hand alone.
    helped = dice.chance(Dice(runs, true.device).uniform(-0.2, 0.9))
    leans = dice.uniform(0, 0.6) * (helped & truth["moving"][:-1] & truth["in_view"][:-1])
    # The network has seen these episodes before, so it follows them better than it will follow others.
    slips = dice.uniform() ** 12
    nudges = (
        torch.stack([dice.vector() * 0.15, dice.vector() * 0.04, dice.vector() * 0.15], dim=1)
        * slips[:, None]
    )
    nudges[:, 2] = nudges[:, 2].exp()

    pose, state = found[0], list[Tensor]()
    poses, motions, images, firing = [], [], [], []
    for step in range(steps):
        pose = torch.stack(leaned(CropPose(*pose), CropPose(*sightings[step]), leans[step]))
        fresh = restarts[step] | _is_lost(pose, true[step])
        pose = torch.where(fresh, found[step], torch.where(guided[step], guides[step], pose))
        current = CropPose(*pose)
        poses.append(pose)
        motions.append(torch.stack(motion_inputs(current, fresh.float()), dim=1))
        images.append(cropper(step, current))
        corrections, chance, state = follow(images[-1], motions[-1], state)
        firing.append(chance)
        (shift, speed_up, turn), nudge = corrections.T, nudges[step]
        pose = torch.stack(next_pose(current, shift + nudge[0], speed_up + nudge[1], turn * nudge[2]))
    return truth | {
        "images": torch.stack(images),
        "firing": torch.stack(firing),
        "motion": torch.stack(motions),
        "pose": torch.stack(poses).transpose(1, 2),
    }


def _locator_errors(dice: Dice) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    roughness = dice.uniform(0.4, 1.8)
    heading = torch.where(dice.chance(0.15), 2.0, 0.3 * roughness)
    size = torch.where(dice.chance(0.15), 0.5, 0.16 * roughness)
    return 0.17 * roughness, size, heading, 0.4 * roughness


def _displaced(true: Tensor, dice: Dice, errors: tuple[Tensor | float, ...]) -> Tensor:
    """`errors` are the spreads of place in palms, of log size, of heading, and of velocity as a share."""
    (centre, palm, velocity), (place, size, heading, speed) = true.unbind(dim=1), errors
    return torch.stack(
        [
            centre + dice.vector() * place * palm.abs(),
            palm * torch.complex(dice.normal() * size, dice.normal() * heading).exp(),
            velocity * (1 - dice.uniform() * speed) + dice.vector() * speed * (0.5 * velocity.abs() + 1),
        ],
        dim=1,
    )


def _is_lost(pose: Tensor, true: Tensor) -> Tensor:
    ratio = (pose[1] / true[1]).abs()
    held = ((pose[0] - true[0]).abs() < LOST_PALMS * true[1].abs()) & (ratio > 0.33) & (ratio < 2.5)
    return ~held
