"""A contact sheet of an episode: frames, surfaces and crops, with boxes and labels."""

from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from gestured.events import SENSOR_SIDE
from gestured.recognition.surface import Bytes, Surface
from gestured.recognition.tracking.counts import SLICES, count_crop
from gestured.recognition.tracking.pose import CropPose
from gestured_train.data.patches import pack
from gestured_train.data.truth import frame_truth
from gestured_train.evaluation.episodes import step_labels
from gestured_train.learning.tensors import top_edge
from gestured_train.recipe import Recipe
from gestured_train.simulation.episode import Episode
from gestured_train.simulation.geometry import Array
from gestured_train.simulation.performer import FRAME_US

COLUMNS = 8
_ROWS = ("frame", "hand", "surface", "crop")
_CORNERS = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) / 2


def draw_preview(path: Path, recipe: Recipe, episode: Episode) -> None:
    """One column for each of some steps: first one of each class, then steps spread over the episode."""
    spec, truth = recipe.surface, frame_truth(episode)
    frames = spec.step_us // FRAME_US
    labels = step_labels(truth, frames)
    firsts = np.unique(labels[1:], return_index=True)[1] + 1
    spread = np.linspace(0, len(labels) - 1, COLUMNS).astype(int)
    steps = sorted(list(dict.fromkeys([*firsts.tolist(), *spread.tolist()]))[:COLUMNS])
    centres = truth["centre"]
    palms = top_edge(torch.from_numpy(centres), torch.from_numpy(truth["forearm"])).numpy() * truth["palm_px"]

    figure = Figure(figsize=(2.2 * len(steps), 2.3 * len(_ROWS)), layout="constrained")
    columns = dict(zip(steps, figure.subplots(len(_ROWS), len(steps), squeeze=False).T, strict=True))
    surface = Surface(spec)
    for step, events in enumerate(episode.events(spec.step_us)):
        packed, middle, end = (
            pack(events, step * spec.step_us),
            step * frames + frames // 2,
            (step + 1) * frames,
        )
        surface.paint_packed(packed)
        if step in columns:
            pose = CropPose(
                complex(centres[middle]),
                complex(palms[middle]),
                complex(centres[end] - centres[end - frames]),
            )
            crop = count_crop(packed, 1, pose, recipe.crop_size, recipe.crop_palms, spec.step_us / 1000)
            frame, corners = (
                _exposed(episode.renderer.draw(end)),
                pose.centre + _CORNERS * pose.palm * recipe.crop_palms,
            )
            pictures = (frame, frame, _by_polarity(spec.values[surface.planes[0]]), _by_age(crop))
            for axes, name, picture in zip(columns[step], _ROWS, pictures, strict=True):
                axes.imshow(picture, cmap="gray", vmin=0, vmax=1, extent=(0, SENSOR_SIDE, SENSOR_SIDE, 0))
                axes.set(xticks=[], yticks=[], ylabel=name if step == steps[0] else "")
                if name != "crop" and truth["in_view"][middle]:
                    axes.add_patch(
                        Polygon(np.column_stack([corners.real, corners.imag]), fill=False, color="lime")
                    )
                if name == "hand":
                    axes.set(
                        xlim=(min(corners.real), max(corners.real)),
                        ylim=(max(corners.imag), min(corners.imag)),
                    )
            columns[step][0].set_title(f"{end * FRAME_US / 1e6:.2f} s  {labels[step]}", fontsize=10)
        surface.roll()
    about = episode.conditions
    figure.suptitle(
        f"Simulated: {about.activity}, {about.hand} hand, skin tone {about.skin_tone}, {about.lux:.0f} lux, "
        f"{'walking' if about.walking else 'standing'}. Surface: orange is brighter, blue darker. "
        "Crop: red is the step's end, blue its start."
    )
    figure.savefig(path, dpi=90)


def _exposed(radiance: Array) -> Array:
    picture: Array = np.sqrt(np.clip(radiance / np.quantile(radiance, 0.995), 0, 1))
    return picture


def _by_polarity(values: Bytes) -> Array:
    picture: Array = np.clip(np.sqrt(values / 255) @ np.array([(0.1, 0.5, 1), (1, 0.5, 0.1)]), 0, 1)
    return picture


def _by_age(crop: Bytes) -> Array:
    lateness = np.linspace(0, 1, SLICES).repeat(2)
    picture: Array = np.clip(
        crop / 160 @ np.column_stack([lateness, np.full(len(lateness), 0.3), 1 - lateness]), 0, 1
    )
    return picture
