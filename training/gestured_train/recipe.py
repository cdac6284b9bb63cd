"""A recipe: everything that decides a model, from the simulator's settings to the training budget."""

import math
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

import numpy as np
from pydantic import (
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_serializer,
    field_validator,
    model_validator,
)

from gestured.errors import GesturedError
from gestured.recognition.models.bundle import DesignName, Manifest, read_bundle
from gestured.recognition.surface import COARSE_SIDE, SurfaceSpec
from gestured_train.recipe_files import Tables, find_recipe, overlaid, read_tables
from gestured_train.simulation import Activity
from gestured_train.simulation.episode import Episode, pick_activity
from gestured_train.simulation.gestures import CLASSES, GESTURES, HELPERS
from gestured_train.simulation.performer import FRAME_US
from gestured_train.simulation.settings import Chance, Strict, World

Layer = tuple[PositiveInt, PositiveInt, PositiveInt, PositiveInt]
"""A convolution's channels, kernel, stride and dilation."""

Caution = Annotated[float, Field(ge=-5, le=5)]
"""What is taken off a gesture's logit."""

Phase = Literal["in_float", "rotated", "quantised"]
PHASES: tuple[Phase, ...] = get_args(Phase)


class Emphasis(Strict):
    """So large a `share` of a set comes from a narrower world, which `world` gives as changes."""

    share: Chance
    world: dict[str, Any]

    def applied_to(self, world: World) -> World:
        return World.model_validate(overlaid(world.model_dump(), self.world))

    @model_validator(mode="after")
    def _check_world(self) -> Self:
        self.applied_to(World())
        return self


class Episodes(Strict):
    """A set of episodes, made in `shards` pieces. `activities` gives each activity's share."""

    shards: PositiveInt
    per_shard: PositiveInt
    seconds: float = Field(ge=1, le=120)
    activities: dict[Activity, PositiveFloat] = Field(min_length=1)
    emphasis: Emphasis | None = None


class Data(Strict):
    patches: Episodes = Field(description="Simulated around the hand alone, for stages 4 and 5")
    frames: Episodes = Field(description="The whole sensor, for stages 2 and 3")
    test_gestures: Episodes
    test_idle: Episodes
    test_tapping: Episodes | None = None
    test_rooms: Episodes | None = Field(None, description="With no hand in view")


class Schedule(Strict):
    updates: PositiveInt
    learning_rate: PositiveFloat
    batch: int = Field(64, ge=2)
    weight_decay: float = Field(0.05, ge=0)
    optimiser: Literal["muon", "adam"] = Field(default="muon", description="For the convolutions")


class Convolutions(Strict):
    """`layers` are trained through each phase that has a schedule, in the order of `PHASES`."""

    layers: list[Layer] = Field(min_length=1)
    memory: list[int] = Field([], description="The layers, from 1, that also read their input of a step ago")
    in_float: Schedule | None = None
    quantised: Schedule | None = None

    @model_validator(mode="after")
    def _check_memory(self) -> Self:
        if not all(2 <= number <= len(self.layers) for number in self.memory):
            raise ValueError(f"memory must name layers from 2 to {len(self.layers)}")
        return self

    @property
    def phases(self) -> list[Phase]:
        return [phase for phase in PHASES if getattr(self, phase, None)]


class CropConvolutions(Convolutions):
    rotated: Schedule | None = Field(None, description="With half of the crops turned by 25 to 40 degrees")


class Head(Strict):
    hidden: PositiveInt = Field(description="The size of the recurrent state")
    embedding: PositiveInt = Field(description="The size of the layer after it")
    memory_steps: int = Field(ge=1, le=256, description="How long a hand that does not move is remembered")
    caution: Caution | dict[str, Caution] = Field(
        0.0, description="More trades misses for fewer false gestures"
    )

    @field_validator("caution")
    @classmethod
    def _check_gestures(cls, caution: float | dict[str, float]) -> float | dict[str, float]:
        if isinstance(caution, dict) and (unknown := caution.keys() - GESTURES.keys()):
            raise ValueError(f"there is no gesture {min(unknown)!r}. Use {', '.join(GESTURES)}")
        return caution

    def caution_of(self, gesture: str) -> float:
        return self.caution.get(gesture, 0) if isinstance(self.caution, dict) else self.caution


class Recipe(Strict):
    name: str
    seed: int = Field(ge=0)
    test_seed: int = Field(1, ge=0, description="For the test sets, so that `seed` does not change them")
    starts_from: Path | None = Field(None, description="A bundle, whose weights training begins with")
    design: DesignName = "tracked"
    hands: Literal[1, 2] = 1
    labels: Literal["stroke_end", "window_share"] = "stroke_end"
    return_classes: bool = True
    world: World = World()
    surface: SurfaceSpec = SurfaceSpec()
    crop_size: int = Field(ge=8, le=128)
    crop_palms: float = Field(1.7, ge=0.5, le=2.2, description="The crop's side, in palm lengths")
    threshold: float = Field(0.65, gt=0, lt=1)
    data: Data
    locator: Convolutions
    features: CropConvolutions
    head: Head | None = None

    @field_serializer("starts_from")
    def _name_start(self, folder: Path | None) -> dict[str, Any] | None:
        """A manifest travels with its model, so it holds no path."""
        return read_bundle(folder).manifest.model_dump(include={"name", "sha256"}) if folder else None

    @field_validator("surface")
    @classmethod
    def _check_surface(cls, surface: SurfaceSpec) -> SurfaceSpec:
        if surface.step_us % FRAME_US:
            raise ValueError(f"step_us must be a multiple of {FRAME_US}, the simulator's frame")
        surface.check()
        return surface

    @model_validator(mode="after")
    def _check_design(self) -> Self:
        features, tracked = self.features, self.design == "tracked"
        only_tracked = {"head": self.head, "features.memory": features.memory, "hands = 2": self.hands > 1}
        only_helios = {
            "features.rotated": features.rotated,
            'labels = "window_share"': self.labels == "window_share",
            "return_classes = false": not self.return_classes,
        }
        if tracked and not self.head:
            raise ValueError("the tracked design needs head")
        if foreign := [name for name, value in (only_helios if tracked else only_tracked).items() if value]:
            raise ValueError(f"the {self.design} design takes no {', '.join(foreign)}")
        if not tracked and math.prod(stride for _, _, stride, _ in self.locator.layers) < COARSE_SIDE:
            raise ValueError(
                f"the helios locator ends in a dense layer: its strides must multiply to {COARSE_SIDE}"
            )
        if self.locator.memory:
            raise ValueError("the locator takes no memory, since it does not run at every step")
        if not (self.locator.phases and (features.in_float or features.phases == ["quantised"])):
            raise ValueError("locator and features each need in_float, or quantised and no other schedule")
        return self

    @property
    def classes(self) -> tuple[str, ...]:
        return tuple(name for name in CLASSES if self.return_classes or name not in HELPERS)

    def with_shards(self, **counts: int | None) -> Self:
        """The recipe with more or fewer shards in some sets. Those that both have are the same."""
        sets = {
            purpose: getattr(self.data, purpose).model_copy(update={"shards": count})
            for purpose, count in counts.items()
            if count
        }
        return self.model_copy(update={"data": self.data.model_copy(update=sets)})

    def seed_of(self, purpose: str) -> int:
        return self.test_seed if purpose.startswith("test_") else self.seed

    def episodes(self, purpose: str, shard: int) -> Iterator[Episode]:
        """One shard of the set `data.<purpose>`. No two sets or shards share a wearer or a scene."""
        episodes: Episodes = getattr(self.data, purpose)
        for number in range(episodes.per_shard):
            seed = [self.seed_of(purpose), zlib.crc32(purpose.encode()), shard, number]
            rng, world = np.random.default_rng([*seed, 2]), self.world
            activity = pick_activity(rng, episodes.activities)
            if episodes.emphasis and rng.random() < episodes.emphasis.share:
                world = episodes.emphasis.applied_to(world)
            yield Episode(world, seed, episodes.seconds, activity)


def load_recipe(name_or_path: str) -> Recipe:
    """A recipe that comes with the package, by name, or a TOML file."""
    path = find_recipe(name_or_path)
    return _validated(read_tables(path), str(path))


def recipe_of(manifest: Manifest) -> Recipe:
    """The recipe that made a bundle of today's format, without the weights that it may have started from."""
    tables = {key: value for key, value in manifest.recipe.items() if key not in ("starts_from", "tuned")}
    return _validated(tables, f"the recipe in the manifest of {manifest.name!r}")


def testing_recipe_of(manifest: Manifest) -> Recipe:
    """For a bundle of any format: its own world and test sets, and the default's for what it lacks."""
    own, data = manifest.recipe, manifest.recipe.get("data")
    tests = {key: each for key, each in data.items() if key.startswith("test_")} if type(data) is dict else {}
    world = own.get("world", {"mount": manifest.mount})
    changes = {"name": Path(manifest.name).name, "world": world, "data": tests}
    changes["test_seed"] = own.get("test_seed", manifest.seed)
    tables = overlaid(read_tables(find_recipe("default")), changes)
    return _validated(
        tables, f"the recipe in the manifest of {manifest.name!r} (choose another with --recipe)"
    )


def _validated(tables: Tables, source: str) -> Recipe:
    try:
        return Recipe.model_validate(tables)
    except ValidationError as error:
        faults = (": ".join(filter(None, [".".join(map(str, f["loc"])), f["msg"]])) for f in error.errors())
        raise GesturedError(f"{source}: {'; '.join(faults)}") from error
