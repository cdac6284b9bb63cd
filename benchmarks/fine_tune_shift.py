"""What fine-tuning does on a simulated shift of domain: a sensor or a lens unlike any in training.

    python benchmarks/fine_tune_shift.py FOLDER [--shift NAME] [--model BUNDLE] [--wearers N]

It simulates a labelled recording for each wearer into FOLDER/NAME, keeping those that are there, and runs
`gestured-train fine-tune` on them, with any other options. The figures are of held-out simulated wearers.
"""

import argparse
from pathlib import Path
from typing import Any

from tqdm import tqdm

from gestured.assets import DEFAULT_MODEL
from gestured.tools.labels import labels_path
from gestured_train.cli import main as gestured_train
from gestured_train.data.recordings import write_recording
from gestured_train.simulation.episode import Episode
from gestured_train.simulation.settings import World

WORN = {"heedless_chance": 0, "swiping_chance": 1, "facing_chance": 0, "video_chance": 0}
"""As in a trial, every wearer has the camera on, and makes every gesture where it can be seen."""

SHIFTS: dict[str, dict[str, Any]] = {
    "insensitive": {"sensor": {"contrast_threshold": (0.45, 0.6)}},
    "noisy": {"sensor": {"noise_hz_per_pixel": (7, 9)}},
    # The simulator picks a hand's size in pixels, so it must be told that a wide lens makes hands smaller.
    "wide": {"mount": {"field_of_view_degrees": 105}, "palm_px": (19, 83)},
}
SEED, SECONDS = 7, 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--shift", choices=SHIFTS, default="insensitive")
    parser.add_argument("--model", type=Path, default=DEFAULT_MODEL)
    parser.add_argument("--wearers", type=int, default=160)
    options, others = parser.parse_known_args()

    recordings, world = options.folder / options.shift, World.model_validate(WORN | SHIFTS[options.shift])
    for wearer in tqdm(range(options.wearers), "recordings"):
        # The labels are written last, so a recording that has them is whole.
        if not labels_path(path := recordings / f"{wearer:03}" / "gestures.raw").exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            write_recording(path, Episode(world, [SEED, wearer], SECONDS, "gesturing"), "evt2")
    arguments = ["--model", options.model, "--hold-out", 0.5, "-o", options.folder / "tuned", "--force"]
    gestured_train(["fine-tune", str(recordings), *map(str, arguments), *others])


if __name__ == "__main__":
    main()
