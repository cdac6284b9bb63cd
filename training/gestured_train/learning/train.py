"""Trains a recipe's networks in turn, and assembles the bundle."""

from dataclasses import replace

from gestured.recognition.models.bundle import Bundle, Manifest
from gestured_train.learning.data import Mined
from gestured_train.learning.export import Exported, export
from gestured_train.learning.head import calibrate_head, teach_head
from gestured_train.learning.mining import mine
from gestured_train.learning.network import new_backbone
from gestured_train.learning.phases import checkpoint, train_backbone
from gestured_train.learning.team import ALONE, Team, join_team
from gestured_train.learning.traces import Traces, traces_of
from gestured_train.recipe import Recipe
from gestured_train.run import Run
from gestured_train.simulation.gestures import GESTURES, MIRRORS


def train_together(run: Run) -> bool:
    """The work that GPUs and `torchrun` speed up: the simulation, and stages 2 to 4.

    Returns whether this is the process that goes on to `train`, which finds that work in the run's folder.
    """
    with join_team() as team:
        for purpose in run.training_sets:
            run.simulate(purpose, team.rank, team.size)
        team.wait()
        train_backbone(run, "locator", run.recipe.locator.phases, team)
        train_backbone(run, "features", run.recipe.features.phases, team, first_round(run, team))
    return team.rank == 0


def train(run: Run) -> Bundle:
    """Simulate and train whatever the run's folder does not hold yet."""
    recipe, mined = run.recipe, first_round(run)
    locator = export(train_backbone(run, "locator", recipe.locator.phases))
    features = export(train_backbone(run, "features", recipe.features.phases, mined=mined))
    bundle = _assemble(recipe, locator, features)
    if recipe.design == "helios":
        return bundle
    makers = [checkpoint(run, name, getattr(recipe, name).phases).name for name in ("features", "locator")]
    sets = ["patches", "mining"] if mined else ["patches"]
    patches = Traces.join([traces_of(run, bundle, purpose, makers[:1]) for purpose in sets])
    head = teach_head(run, patches, features.scale, makers[:1], mined)
    calibrate_head(run, head, traces_of(run, bundle, "streams", makers), makers)
    return replace(bundle, layers=bundle.layers | head.as_layers())


def first_round(run: Run, team: Team = ALONE) -> Mined | None:
    """If the recipe mines: train stages 4 and 5 on the patches alone, and see what they make of all."""
    recipe = run.recipe
    if not recipe.features.mined:
        return None
    phases = [phase for phase in recipe.features.phases if phase != "mined"]
    features = export(train_backbone(run, "features", phases, team))
    # The locator is imitated on patches, so any will do.
    scout = _assemble(recipe, export(new_backbone(recipe, "locator")), features)
    makers = [checkpoint(run, "features", phases).name]
    with team.first_goes_first():
        patches, unseen = (traces_of(run, scout, purpose, makers) for purpose in ("patches", "mining"))
        head = teach_head(run, patches, features.scale, makers)
    return mine(head, Traces.join([patches, unseen]), recipe.surface.step_us)


def _assemble(recipe: Recipe, locator: Exported, features: Exported) -> Bundle:
    """The tracked design's bundle still lacks its stage 5."""
    manifest = Manifest(
        name=recipe.name,
        design=recipe.design,
        hands=recipe.hands,
        window_us=recipe.surface.window_us,
        step_us=recipe.surface.step_us,
        decay=recipe.surface.decay,
        channels=2 * recipe.surface.depth,
        crop_size=recipe.crop_size,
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
    return Bundle(manifest, locator.graph, features.graph, locator.layer | features.layer)
