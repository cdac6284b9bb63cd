"""A set's shards as training draws them. It starts on the first few, while the rest are simulated."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from gestured_train.simulation.geometry import Rng

ALL_IN_USE_AT = 0.25
"""The share of training by which every shard is in use. It does not depend on how fast they come."""


class Shards[Contents]:
    """`wait_for` returns once a shard's folder is complete, and `read` is called once for each."""

    def __init__(
        self, folders: Sequence[Path], wait_for: Callable[[Path], object], read: Callable[[Path], Contents]
    ) -> None:
        self._folders, self._wait_for, self._read = folders, wait_for, cache(read)

    def draw(self, rng: Rng, count: int, progress: float) -> list[Contents]:
        """Up to `count` different ones. Later shards are likelier, since the earlier have had a start."""
        in_use = math.ceil(len(self._folders) * min(progress / ALL_IN_USE_AT + 0.01, 1))
        weights = np.linspace(1, 3, in_use)
        chosen = [
            self._folders[each]
            for each in rng.choice(in_use, min(count, in_use), False, weights / weights.sum())
        ]
        for folder in chosen:
            self._wait_for(folder)
        return [self._read(folder) for folder in chosen]
