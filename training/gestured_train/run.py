"""A run's folder: the simulated sets and the checkpoints of one recipe.

Each thing's name ends in a digest of the settings that decide it. So an interrupted run goes on
where it stopped, and a changed recipe redoes only what the change touches.
"""

import hashlib
import multiprocessing
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from pydantic_core import to_json
from tqdm import tqdm

from gestured_train.cluster import map_on_ray
from gestured_train.recipe import Episodes, Recipe
from gestured_train.simulation.gestures import CLASSES
from gestured_train.simulation.recordings import write_recording, write_truth
from gestured_train.simulation.shards import write_shard

Result = TypeVar("Result")


@dataclass(frozen=True)
class Run:
    recipe: Recipe
    folder: Path
    workers: int = 1
    ray: str | None = None
    """The address of a Ray cluster that runs the shards."""

    @property
    def bundle(self) -> Path:
        return self.folder / "bundle"

    @property
    def report(self) -> Path:
        return self.folder / "report"

    @property
    def training_sets(self) -> list[str]:
        return [
            name for name in ("patches", "frames", "mining", "streams") if getattr(self.recipe.data, name)
        ]

    def path(self, name: str, *settings: object) -> Path:
        return self.folder / f"{name}-{hashlib.sha256(to_json(settings)).hexdigest()[:8]}"

    def shard_folders(self, purpose: str) -> list[Path]:
        recipe = self.recipe
        episodes: Episodes = getattr(recipe.data, purpose)
        each = episodes.model_dump(exclude={"shards"})
        folder = self.path(purpose, recipe.seed, recipe.world, recipe.stored_surface, CLASSES, each)
        return [folder / f"{number:04}" for number in range(episodes.shards)]

    def simulate(self, purpose: str, part: int = 0, parts: int = 1) -> list[Path]:
        """The shards of the set `data.<purpose>`, simulating those that are not there yet.

        Processes that share the folder can each simulate one `part` of so many `parts`.
        """
        folders = self.shard_folders(purpose)
        missing = [number for number in range(part, len(folders), parts) if not folders[number].exists()]
        if missing:
            self.map(purpose, partial(self.simulate_shard, purpose), missing)
        return folders

    def map(self, title: str, work: Callable[[int], Result], shards: Sequence[int]) -> list[Result]:
        """Do some work for each shard in worker processes if it can use several, with a progress bar."""
        if self.ray:
            return map_on_ray(self.ray, self.workers, self.folder, title, work, shards)
        if min(self.workers, len(shards)) <= 1:
            return [work(shard) for shard in tqdm(shards, title)]
        pool = ProcessPoolExecutor(self.workers, multiprocessing.get_context("spawn"))
        try:
            return list(tqdm(pool.map(work, shards), title, len(shards)))
        finally:
            pool.shutdown(cancel_futures=True)

    def simulate_shard(self, purpose: str, number: int) -> None:
        """A shard's folder appears only once it is complete."""
        folder = self.shard_folders(purpose)[number]
        unfinished = folder.with_suffix(".partial")
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        episodes, spec = self.recipe.episodes(purpose, number), self.recipe.stored_surface
        if purpose in ("patches", "frames", "mining"):
            write_shard(unfinished, episodes, spec, whole_sensor=purpose == "frames")
        else:
            for index, episode in enumerate(episodes):
                path = unfinished / f"{index:03}.raw"
                write_recording(path, episode, "evt2")
                write_truth(path, episode, spec.step_us)
        unfinished.rename(folder)


def shard_names(folders: Sequence[Path]) -> list[str]:
    """What stands for some shards in the digest of a thing made from them."""
    return [f"{folder.parent.name}/{folder.name}" for folder in folders]
