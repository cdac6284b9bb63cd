"""A run's folder: the simulated sets and the checkpoints of one recipe.

Each thing's name ends in a digest of the settings and the code that decide it. So an interrupted run
goes on where it stopped, and a change redoes only what it touches.
"""

import hashlib
import multiprocessing
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from pydantic_core import to_json
from tqdm import tqdm

from gestured_train.cluster import map_on_ray
from gestured_train.data.frames import write_frames
from gestured_train.data.patches import write_patches
from gestured_train.data.shards import Shards
from gestured_train.recipe import Episodes, Recipe
from gestured_train.source_digests import SIMULATION, source_digest

TRAINING_SETS = ("patches", "frames")
"""In the order that training needs them."""

_in_progress: dict[Path, Future[None]] = {}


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
    def float_bundle(self) -> Path:
        return self.folder / "bundle-in-float"

    @property
    def report(self) -> Path:
        return self.folder / "report"

    def path(self, name: str, *settings: object) -> Path:
        return self.folder / f"{name}-{hashlib.sha256(to_json(settings)).hexdigest()[:8]}"

    def shard_folders(self, purpose: str) -> list[Path]:
        recipe = self.recipe
        episodes: Episodes = getattr(recipe.data, purpose)
        each = episodes.model_dump(exclude={"shards"})
        timing = (recipe.surface.window_us, recipe.surface.step_us) if purpose == "frames" else None
        settings = recipe.seed_of(purpose), recipe.world, timing, each
        folder = self.path(purpose, source_digest(SIMULATION), *settings)
        return [folder / f"{number:04}" for number in range(episodes.shards)]

    def shards[Result](self, purpose: str, read: Callable[[Path], Result]) -> Shards[Result]:
        return Shards(self.shard_folders(purpose), partial(self._wait_for, purpose), read)

    def simulate(self, purpose: str, part: int = 0, parts: int = 1) -> list[Path]:
        """The shards of the set `data.<purpose>`, simulating those that are not there yet.

        Processes that share the folder can each simulate one `part` of so many `parts`.
        """
        folders = self.shard_folders(purpose)
        if missing := [number for number in range(part, len(folders), parts) if not folders[number].exists()]:
            self.map(purpose, partial(self.simulate_shard, purpose), missing)
        return folders

    @contextmanager
    def simulating(self, part: int = 0, parts: int = 1) -> Iterator[None]:
        """Inside, every training shard is there or on its way. On one machine they come in the background."""
        if self.ray or parts > 1 or self.workers == 1:
            for purpose in TRAINING_SETS:
                self.simulate(purpose, part, parts)
            yield
            return
        with self._pool() as pool:
            for purpose in TRAINING_SETS:
                for number, folder in enumerate(self.shard_folders(purpose)):
                    if not folder.exists():
                        _in_progress[folder] = pool.submit(self.simulate_shard, purpose, number)
            try:
                yield
            finally:
                _in_progress.clear()

    def map[Result](self, title: str, work: Callable[[int], Result], shards: Sequence[int]) -> list[Result]:
        """Do some work for each shard in worker processes if it can use several, with a progress bar."""
        if self.ray:
            return map_on_ray(self.ray, self.workers, self.folder, title, work, shards)
        if min(self.workers, len(shards)) <= 1:
            return [work(shard) for shard in tqdm(shards, title)]
        with self._pool() as pool:
            return list(tqdm(pool.map(work, shards), title, len(shards)))

    def simulate_shard(self, purpose: str, number: int) -> None:
        """A shard's folder appears only once it is complete."""
        folder = self.shard_folders(purpose)[number]
        unfinished = folder.with_suffix(".partial")
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        episodes = self.recipe.episodes(purpose, number)
        if purpose == "frames":
            write_frames(unfinished, episodes, self.recipe.surface)
        else:
            write_patches(unfinished, episodes, np.random.default_rng([self.recipe.seed, number]))
        unfinished.rename(folder)

    def _wait_for(self, purpose: str, folder: Path) -> None:
        if folder in _in_progress:
            _in_progress[folder].result()
        elif not folder.exists():
            self.simulate_shard(purpose, int(folder.name))

    @contextmanager
    def _pool(self) -> Iterator[ProcessPoolExecutor]:
        """Workers give way to training, which cannot be shared out as they can."""
        pool = ProcessPoolExecutor(self.workers, multiprocessing.get_context("spawn"), os.nice, (5,))
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)


def shard_names(folders: Sequence[Path]) -> list[str]:
    """What stands for some shards in the digest of a thing made from them."""
    return [f"{folder.parent.name}/{folder.name}" for folder in folders]
