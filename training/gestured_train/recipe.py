"""A recipe: everything that decides a model, from the simulator's settings to the training budget."""

import tomllib
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import (
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
)

from gestured.errors import GesturedError
from gestured.recognition.surface import SurfaceSpec
from gestured_train.simulation.activity import Activity
from gestured_train.simulation.episode import Episode, pick_activity
from gestured_train.simulation.performer import FRAME_US
from gestured_train.simulation.settings import Strict, World

RECIPES = Path(__file__).with_name("recipes")

Layer = tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt]
"""A convolution's channels, kernel, stride and dilation."""


class Episodes(Strict):
    """A set of episodes, made in `shards` pieces. `activities` gives each activity's share."""

    shards: PositiveInt
    per_shard: PositiveInt
    seconds: float = Field(ge=1, le=120)
    activities: dict[Activity, PositiveFloat] = Field(min_length=1)


class Data(Strict):
    patches: Episodes = Field(description="Simulated around the hand alone, for stages 4 and 5")
    frames: Episodes = Field(description="The whole sensor, for stages 2 to 5")
    streams: Episodes = Field(description="Run through the finished stages 1 to 4, to calibrate stage 5")
    test_gestures: Episodes
    test_idle: Episodes


class Schedule(Strict):
    updates: PositiveInt
    learning_rate: PositiveFloat
    batch: int = Field(64, ge=2)
    weight_decay: float = Field(0.05, ge=0)


class Convolutions(Strict):
    """`layers` are trained in float first, and then quantisation-aware."""

    layers: list[Layer] = Field(min_length=1)
    in_float: Schedule
    quantised: Schedule


class Head(Strict):
    embedding: PositiveInt
    memory_steps: int = Field(ge=1, le=64)
    hidden: PositiveInt
    taught: Schedule
    calibrated: Schedule
    gesture_weight: PositiveFloat = Field(1, description="Below 1, it trades misses for fewer false gestures")


class Recipe(Strict):
    name: str
    seed: int = Field(ge=0)
    world: World = World()
    surface: SurfaceSpec = SurfaceSpec()
    crop_size: int = Field(ge=8, le=128)
    threshold: float = Field(0.65, gt=0, lt=1)
    data: Data
    locator: Convolutions
    features: Convolutions
    head: Head

    @field_validator("surface")
    @classmethod
    def _check_surface(cls, surface: SurfaceSpec) -> SurfaceSpec:
        if surface.step_us % FRAME_US:
            raise ValueError(f"step_us must be a multiple of {FRAME_US}, the simulator's frame")
        surface.check()
        return surface

    def with_shards(self, **counts: int | None) -> Self:
        """The recipe with more or fewer shards in some sets. Those that both have are the same."""
        sets = {
            purpose: getattr(self.data, purpose).model_copy(update={"shards": count})
            for purpose, count in counts.items()
            if count
        }
        return self.model_copy(update={"data": self.data.model_copy(update=sets)})

    def episodes(self, purpose: str, shard: int) -> Iterator[Episode]:
        """One shard of the set `data.<purpose>`. No two sets or shards share a wearer or a scene."""
        episodes: Episodes = getattr(self.data, purpose)
        for number in range(episodes.per_shard):
            seed = [self.seed, zlib.crc32(purpose.encode()), shard, number]
            activity = pick_activity(np.random.default_rng([*seed, 2]), episodes.activities)
            yield Episode(self.world, seed, episodes.seconds, activity)


def load_recipe(name_or_path: str) -> Recipe:
    """A recipe that comes with the package, by name, or a TOML file."""
    included = {path.stem: path for path in sorted(RECIPES.glob("*.toml"))}
    path = included.get(name_or_path, Path(name_or_path))
    if not path.is_file():
        raise GesturedError(f"no recipe {name_or_path!r}: give a TOML file, or one of {', '.join(included)}")
    try:
        return Recipe.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise GesturedError(f"{path}: {faults}") from error
    except ValueError as error:
        raise GesturedError(f"{path} is not TOML in UTF-8: {error}") from error
