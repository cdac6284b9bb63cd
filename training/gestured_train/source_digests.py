"""Digests of source code, by which a run's folder notices that what it holds is out of date."""

import hashlib
from functools import cache
from importlib.resources import files
from pathlib import Path

SIMULATION = (
    "gestured_train/simulation",
    "gestured_train/data",
    "gestured/sources/video/event_model.py",
    "gestured/recognition/surface.py",
    "gestured/recognition/packing.py",
)
LEARNING = (
    "gestured_train/learning",
    "gestured_train/designs",
    "gestured/recognition/tracking/counts.py",
    "gestured/recognition/tracking/pose.py",
    "gestured/recognition/tracking/surface_crop.py",
)
RECOGNITION = (
    "gestured/recognition",
    "gestured/decisions",
    "gestured_train/evaluation/causes.py",
    "gestured_train/evaluation/episodes.py",
)


@cache
def source_digest(places: tuple[str, ...]) -> str:
    """Of the code and arrays in these files and folders, each of which begins with a package's name."""
    digest = hashlib.sha256()
    for place in places:
        package, _, inside = place.partition("/")
        path = Path(str(files(package))) / inside
        for file in sorted([*path.rglob("*.py"), *path.rglob("*.npz")]) if path.is_dir() else [path]:
            digest.update(file.read_bytes())
    return digest.hexdigest()
