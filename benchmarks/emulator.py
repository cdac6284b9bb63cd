"""A bundle on Qualcomm's emulator of the Hexagon against the CPU, on the same simulated wearers.

    python -m benchmarks.emulator [--shards N] [--model BUNDLE]

The wearers are the first of the bundle's own test set. It exits with 1 if the macro F1 differs by over 0.02.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

from tqdm import tqdm

from benchmarks.table import Row, print_table
from gestured.decisions.trigger import Gesture
from gestured.recognition.models.model import Model
from gestured.tools.scoring import Score
from gestured_train.evaluation.episodes import EpisodeResult, run_episode
from gestured_train.recipe import testing_recipe_of

MAX_DIFFERENCE = 0.02


def agreement_rows(on_cpu: Sequence[EpisodeResult], emulated: Sequence[EpisodeResult]) -> Iterator[Row]:
    cpu, qnn = (sum((each.score() for each in results), Score()) for results in (on_cpu, emulated))
    difference = qnn.macro_f1 - cpu.macro_f1
    alike = sum(
        _names(one.gestures) == _names(other.gestures) for one, other in zip(on_cpu, emulated, strict=True)
    )
    yield Row("Simulated gestures", str(len(cpu.hits) + len(cpu.misses)))
    yield Row("Macro F1 on the CPU", f"{cpu.macro_f1:.3f}")
    yield Row("Macro F1 on the emulator", f"{qnn.macro_f1:.3f}")
    yield Row(
        "Difference", f"{difference:+.3f}", f"at most {MAX_DIFFERENCE}", abs(difference) <= MAX_DIFFERENCE
    )
    yield Row("Wearers who got the same gestures from both", f"{alike} of {len(on_cpu)}")


def _names(gestures: Sequence[Gesture]) -> list[str]:
    return [each.gesture for each in gestures]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--shards", type=int, default=2)
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()

    models = [Model.load(options.model, provider) for provider in ("cpu", "qnn-emulator")]
    recipe = testing_recipe_of(models[0].manifest)
    episodes = (each for shard in range(options.shards) for each in recipe.episodes("test_gestures", shard))
    count = options.shards * recipe.data.test_gestures.per_shard
    results = [run_episode(each, models) for each in tqdm(episodes, "wearers", count, disable=None)]
    raise SystemExit(not print_table(agreement_rows(*zip(*results, strict=True))))


if __name__ == "__main__":
    main()
