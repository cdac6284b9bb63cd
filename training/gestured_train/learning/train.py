"""Trains a recipe's networks in turn, and assembles the bundle."""

from gestured.recognition.models.bundle import FILES, FORMAT_VERSION, Bundle, Manifest
from gestured_train.designs import Part
from gestured_train.learning.export import export
from gestured_train.learning.phases import train_network
from gestured_train.learning.process_group import join_group
from gestured_train.recipe import PHASES, Phase, Recipe
from gestured_train.run import Run
from gestured_train.simulation.gestures import GESTURES, MIRRORS

_PARTS: tuple[Part, ...] = ("locator", "features")


def train_together(run: Run) -> bool:
    """Simulate and train whatever the run's folder does not hold yet, with any GPU and any `torchrun`.

    Returns whether this is the process that goes on to `assemble` the bundle.
    """
    with join_group() as group, run.simulating(group.rank, group.size):
        group.wait()
        for part in reversed(_PARTS):
            train_network(run, part, getattr(run.recipe, part).phases, group)
    return group.rank == 0


def assemble(run: Run, until: Phase = "quantised") -> Bundle:
    """From the run's checkpoints, with each network as it was after the phase `until`, or its first."""
    graphs: list[bytes] = []
    for part in _PARTS:
        first, *later = getattr(run.recipe, part).phases
        phases = [first, *(phase for phase in later if PHASES.index(phase) <= PHASES.index(until))]
        graphs += export(train_network(run, part, phases))
    return Bundle(manifest_of(run.recipe), dict(zip(FILES[FORMAT_VERSION], graphs, strict=True)))


def manifest_of(recipe: Recipe) -> Manifest:
    return Manifest(
        name=recipe.name,
        design=recipe.design,
        hands=recipe.hands,
        window_us=recipe.surface.window_us,
        step_us=recipe.surface.step_us,
        decay=recipe.surface.decay,
        channels=2 * recipe.surface.depth,
        crop_size=recipe.crop_size,
        crop_palms=recipe.crop_palms,
        memory_steps=recipe.head.memory_steps if recipe.head else 1,
        classes=recipe.classes,
        published=tuple(GESTURES),
        mirrors={name: mirror for name, mirror in MIRRORS.items() if name in recipe.classes},
        threshold=recipe.threshold,
        mount=recipe.world.mount.model_dump(),
        recipe=recipe.model_dump(mode="json"),
        seed=recipe.seed,
        sha256={},
    )
