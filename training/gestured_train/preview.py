"""A contact sheet of an episode: frames, surfaces and crops, with boxes and labels."""

from pathlib import Path

import numpy as np
from gestured.recognition.tracking.crop import Aim, crop
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from gestured.events import SENSOR_SIDE
from gestured.recognition.surface import Bytes, Surface
from gestured_train.recipe import Recipe
from gestured_train.simulation.episode import Episode
from gestured_train.simulation.geometry import Array
from gestured_train.simulation.gestures import CLASSES
from gestured_train.simulation.labelling import step_truth
from gestured_train.simulation.performer import FRAME_US

COLUMNS = 8
_ROWS = ("frame", "hand", "surface", "crop")


def draw_preview(path: Path, recipe: Recipe, episode: Episode) -> None:
    """One column for each of some steps: first one of each class, then steps spread over the episode."""
    spec = recipe.surface
    truth = step_truth(episode, spec.step_us)
    firsts = np.unique(truth["label"][1:], return_index=True)[1] + 1
    spread = np.linspace(0, len(truth) - 1, COLUMNS).astype(int)
    steps = sorted(list(dict.fromkeys([*firsts.tolist(), *spread.tolist()]))[:COLUMNS])

    figure = Figure(figsize=(2.2 * len(steps), 2.3 * len(_ROWS)), layout="constrained")
    columns = dict(zip(steps, figure.subplots(len(_ROWS), len(steps), squeeze=False).T, strict=True))
    surface = Surface(spec)
    for step, events in enumerate(episode.events(spec.step_us)):
        end_us = (step + 1) * spec.step_us
        surface.paint(events["x"], events["y"], events["p"], events["t"], end_us)
        if step in columns:
            row = truth[step]
            box = Aim(*np.hstack([row[name] for name in ("box", "heading", "left", "velocity")]).tolist())
            frame = _exposed(episode.renderer.draw(end_us // FRAME_US))
            cropped = crop(surface.planes, box, recipe.crop_size, spec)
            pictures = (frame, frame, _by_polarity(spec.values[surface.planes[0]]), _by_age(cropped))
            corner = (box.x - box.side / 2, box.y - box.side / 2)
            for axes, name, picture in zip(columns[step], _ROWS, pictures, strict=True):
                axes.imshow(picture, cmap="gray", vmin=0, vmax=1, extent=(0, SENSOR_SIDE, SENSOR_SIDE, 0))
                axes.set(xticks=[], yticks=[], ylabel=name if step == steps[0] else "")
                if name != "crop" and truth["in_view"][step]:
                    axes.add_patch(Rectangle(corner, box.side, box.side, fill=False, color="lime"))
                if name == "hand":
                    axes.set(
                        xlim=(box.x - box.side, box.x + box.side), ylim=(box.y + box.side, box.y - box.side)
                    )
            columns[step][0].set_title(f"{end_us / 1e6:.2f} s  {CLASSES[truth['label'][step]]}", fontsize=10)
        surface.roll()
    about = episode.conditions
    figure.suptitle(
        f"Simulated: {about.activity}, {about.hand} hand, skin tone {about.skin_tone}, {about.lux:.0f} lux, "
        f"{'walking' if about.walking else 'standing'}. Surface: orange is brighter, blue darker. "
        "Crop: red is the newest surface, blue the oldest."
    )
    figure.savefig(path, dpi=90)


def _exposed(radiance: Array) -> Array:
    picture: Array = np.sqrt(np.clip(radiance / np.quantile(radiance, 0.995), 0, 1))
    return picture


def _by_polarity(values: Bytes) -> Array:
    picture: Array = np.clip(np.sqrt(values / 255) @ np.array([(0.1, 0.5, 1), (1, 0.5, 0.1)]), 0, 1)
    return picture


def _by_age(cropped: Bytes) -> Array:
    surfaces = cropped.max(axis=3).transpose(1, 2, 0)
    picture: Array = np.pad(surfaces, [(0, 0), (0, 0), (0, 1)])[..., :3] / 255
    return picture
