"""How many seconds of training data the simulator writes in a CPU second, for each of a recipe's sets.

    python benchmarks/simulation_speed.py [--recipe NAME] [--episodes N]

The last row weighs the sets as the recipe does. Compiling the kernels and making the stock of textures
are not counted.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from gestured_train.recipe import Recipe, load_recipe
from gestured_train.run import TRAINING_SETS, Run


def cpu_seconds(recipe: Recipe, purpose: str, episodes: int) -> float:
    """To write one shard of so many episodes."""
    smaller = getattr(recipe.data, purpose).model_copy(update={"per_shard": episodes})
    recipe = recipe.model_copy(update={"data": recipe.data.model_copy(update={purpose: smaller})})
    with TemporaryDirectory() as folder:
        start = time.process_time()
        Run(recipe, Path(folder)).simulate_shard(purpose, 0)
        return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--recipe", default="default")
    parser.add_argument("--episodes", type=int, default=60)
    options = parser.parse_args()
    recipe = load_recipe(options.recipe)

    cpu_seconds(recipe, "frames", 60)
    print("| Set | Hours | Seconds in a CPU second |\n|---|---|---|")
    simulated = spent = 0.0
    for purpose in TRAINING_SETS:
        episodes = getattr(recipe.data, purpose)
        speed = options.episodes * episodes.seconds / cpu_seconds(recipe, purpose, options.episodes)
        seconds = episodes.shards * episodes.per_shard * episodes.seconds
        simulated, spent = simulated + seconds, spent + seconds / speed
        print(f"| `{purpose}` | {seconds / 3600:.1f} | {speed:.1f} |")
    print(f"| All | {simulated / 3600:.1f} | {simulated / spent:.1f} |")


if __name__ == "__main__":
    main()
