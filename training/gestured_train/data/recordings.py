"""Episodes as `.raw` files with labels."""

from pathlib import Path

from gestured.sources.raw_writer import RawWriter
from gestured.tools.labels import Label, labels_path, write_labels
from gestured_train.simulation.episode import Episode


def write_recording(path: Path, episode: Episode, format: str = "evt21") -> None:
    """Write `NAME.raw` and `NAME.labels.csv`."""
    with RawWriter(path, format, comments={"simulated_by": "gestured-train"}) as writer:
        for events in episode.events():
            writer.write(events)
    write_labels(labels_path(path), [Label(*span) for span in episode.gestures])
