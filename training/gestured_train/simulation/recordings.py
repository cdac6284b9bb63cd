"""Episodes as `.raw` files with labels, and with the simulator's fuller truth beside them."""

from pathlib import Path

import numpy as np

from gestured.sources.raw_writer import RawWriter
from gestured.tools.labels import Label, labels_path, write_labels
from gestured_train.simulation.episode import Episode
from gestured_train.simulation.geometry import Array
from gestured_train.simulation.labelling import step_truth


def write_recording(path: Path, episode: Episode, format: str = "evt21") -> None:
    """Write `NAME.raw` and `NAME.labels.csv`."""
    with RawWriter(path, format, comments={"simulated_by": "gestured-train"}) as writer:
        for events in episode.events():
            writer.write(events)
    write_labels(labels_path(path), [Label(*span) for span in episode.gestures])


def write_truth(path: Path, episode: Episode, step_us: int) -> None:
    """Write each step's truth beside the recording at `path`."""
    np.save(path.with_suffix(".truth.npy"), step_truth(episode, step_us))


def read_truth(path: Path) -> Array:
    truth: Array = np.load(path.with_suffix(".truth.npy"))
    return truth
