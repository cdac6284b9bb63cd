"""The `gestured-train` command. Commands import what is heavy when they run."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gestured.assets import find_model
from gestured.cli.console import EXIT_BAD_INPUT, command_group, complain, run_command
from gestured.cli.options import FormatOption
from gestured.errors import GesturedError
from gestured_train.simulation import Activity

if TYPE_CHECKING:
    from gestured_train.recipe import Recipe
    from gestured_train.run import Run

app = command_group("Simulate a head-worn event camera, and train gestured's models on it.")

RecipeName = Annotated[str, typer.Option("--recipe", help="default, another included one, or a TOML file.")]
RunFolder = Annotated[
    Path | None, typer.Option("--run", file_okay=False, help="For data and checkpoints. [default: runs/NAME]")
]
Workers = Annotated[int, typer.Option(min=1, help="Processes that simulate.")]
Ray = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Simulate on a Ray cluster: HOST:PORT, auto or local.")
]
Shards = Annotated[int | None, typer.Option(min=1, help="Test on this many. [default: the recipe's]")]
Seed = Annotated[int, typer.Option(min=0, help="Picks the wearer and the scene.")]
Seconds = Annotated[float, typer.Option(min=1, max=120)]
Force = Annotated[bool, typer.Option("--force", help="Replace what is there.")]
# The processes that torchrun starts on one machine share its cores.
_CORES = max((os.cpu_count() or 1) // int(os.environ.get("LOCAL_WORLD_SIZE", 1)), 1)


@app.command()
def preview(
    picture: Annotated[Path, typer.Argument(dir_okay=False)] = Path("preview.png"),
    recipe: RecipeName = "default",
    seed: Seed = 0,
    seconds: Seconds = 8,
    activity: Activity = "gesturing",
) -> None:
    """Draw one episode's frames, surfaces, boxes and labels."""
    from gestured_train.preview import draw_preview
    from gestured_train.recipe import load_recipe
    from gestured_train.simulation.episode import Episode

    if picture.suffix.lower() not in (".png", ".jpg", ".pdf", ".svg"):
        raise GesturedError(f"{picture}: give a name that ends in .png, .jpg, .pdf or .svg")
    settings = load_recipe(recipe)
    draw_preview(picture, settings, Episode(settings.world, [seed], seconds, activity))
    typer.echo(picture)


@app.command()
def record(
    file: Annotated[Path, typer.Argument(dir_okay=False, help="The .raw file to write.")],
    recipe: RecipeName = "default",
    seed: Seed = 0,
    seconds: Seconds = 8,
    activity: Activity = "gesturing",
    format: Literal["evt21", "evt2"] = "evt21",
    force: Force = False,
) -> None:
    """Simulate one episode as a .raw recording with its .labels.csv."""
    from gestured.tools.labels import labels_path
    from gestured_train.data.recordings import write_recording
    from gestured_train.recipe import load_recipe
    from gestured_train.simulation.episode import Episode

    _keep_unless(force, file, labels_path(file))
    episode = Episode(load_recipe(recipe).world, [seed], seconds, activity)
    write_recording(file, episode, format)
    typer.echo(f"{file}: {len(episode.gestures)} gestures, simulated")


@app.command()
def simulate(
    recipe: RecipeName = "default", run: RunFolder = None, workers: Workers = _CORES, ray: Ray = None
) -> None:
    """Write a recipe's training shards."""
    from gestured_train.run import TRAINING_SETS

    opened = _open(recipe, run, workers, ray)
    for purpose in TRAINING_SETS:
        typer.echo(opened.simulate(purpose)[0].parent)


@app.command()
def train(
    recipe: RecipeName = "default",
    run: RunFolder = None,
    workers: Workers = _CORES,
    ray: Ray = None,
    report: Annotated[bool, typer.Option(help="End by evaluating the bundle.")] = True,
) -> None:
    """Simulate, train and evaluate: RUN/bundle and RUN/report. Run it again to resume."""
    from gestured.recognition.models.bundle import write_bundle
    from gestured_train.learning.train import assemble, train_together
    from gestured_train.tuning.weights import read_start

    opened = _open(recipe, run, workers, ray)
    if (start := opened.recipe.starts_from) and start.resolve() == opened.bundle.resolve():
        raise GesturedError(f"{opened.bundle} is the model to start from: give --run another folder")
    read_start(opened.recipe)
    if not train_together(opened):
        return
    write_bundle(opened.float_bundle, assemble(opened, until="rotated"))
    write_bundle(opened.bundle, assemble(opened))
    typer.echo(opened.bundle)
    if report:
        from gestured_train.evaluate import evaluate

        evaluate(opened, opened.bundle, opened.report)
        typer.echo(opened.report / "report.md")


@app.command()
def export(
    folder: Annotated[Path, typer.Argument(file_okay=False, help="Where the bundle goes.")],
    recipe: RecipeName = "default",
    run: RunFolder = None,
    force: Force = False,
) -> None:
    """Check a finished run's bundle, and copy it out of the run."""
    from gestured.recognition.models.bundle import read_bundle, write_bundle

    _keep_bundle_unless(force, folder)
    write_bundle(folder, read_bundle(_finished(_open(recipe, run))))
    typer.echo(folder)


@app.command()
def evaluate(
    model: Annotated[
        Path | None, typer.Option(help="A folder or a shipped name. [default: the run's]")
    ] = None,
    recipe: Annotated[
        str | None, typer.Option(help="Whose world to test in. [default: the bundle's own, or else default]")
    ] = None,
    run: RunFolder = None,
    workers: Workers = _CORES,
    ray: Ray = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", file_okay=False, help="For the report. [default: RUN/report]"),
    ] = None,
    gesture_shards: Shards = None,
    idle_shards: Shards = None,
    force: Force = False,
) -> None:
    """Score a bundle on unseen simulated wearers: write a report, and print its figures as JSON."""
    from gestured.recognition.models.bundle import FORMAT_VERSION, read_bundle
    from gestured_train.evaluate import evaluate
    from gestured_train.recipe import testing_recipe_of

    model = model and find_model(model)
    if output:
        _keep_unless(force, output / "report.md", output / "report.json", *output.glob("*.png"))
    if not (recipe or model):
        model = _finished(_open("default", run))
        run = model.parent
    own = None
    if model and not recipe:
        own = testing_recipe_of(manifest := read_bundle(model).manifest)
        if manifest.format_version < FORMAT_VERSION:
            complain(
                f"warning: {model} was trained on an earlier simulator. Today's has views and pinches that "
                "it never learnt, so it will score below its own report. `--recipe helios-2` is nearer",
                "gestured-train",
            )
    opened = _open(own or recipe or "default", run, workers, ray)
    sized = opened.recipe.with_shards(test_gestures=gesture_shards, test_idle=idle_shards)
    figures = evaluate(replace(opened, recipe=sized), model or _finished(opened), output or opened.report)
    typer.echo(json.dumps(figures, indent=2))


@app.command()
def compare(
    recipes: Annotated[
        list[str] | None, typer.Argument(help="To train: names or TOML files. [default: every helios-*]")
    ] = None,
    model: Annotated[
        list[Path] | None, typer.Option(help="A finished bundle to score too: a folder or a shipped name.")
    ] = None,
    tests: Annotated[
        list[str] | None, typer.Option(help="A recipe whose test sets to use. [default: the first one]")
    ] = None,
    run: Annotated[Path, typer.Option(file_okay=False, help="For data, bundles and the tables.")] = Path(
        "runs/comparison"
    ),
    workers: Workers = _CORES,
    ray: Ray = None,
    gesture_shards: Shards = None,
    idle_shards: Shards = None,
) -> None:
    """Train several recipes, and score their bundles on the same simulated events. Run it again to resume."""
    from gestured.recognition.models.bundle import read_bundle
    from gestured_train.compare import PUBLISHED, compare
    from gestured_train.recipe import load_recipe, testing_recipe_of

    finished = [read_bundle(find_model(each)) for each in model or []]
    trained = [load_recipe(name) for name in recipes or ([] if finished else PUBLISHED)]
    worlds = [load_recipe(name) for name in tests or []]
    worlds = worlds or trained[:1] or [testing_recipe_of(finished[0].manifest)]
    sized = [each.with_shards(test_gestures=gesture_shards, test_idle=idle_shards) for each in worlds]
    typer.echo(compare(_open(sized[0], run, workers, ray), trained, finished, sized))


@app.command()
def fine_tune(
    folder: Annotated[Path, typer.Argument(help="Labelled recordings, in a subfolder for each wearer.")],
    output: Annotated[Path, typer.Option("--output", "-o", file_okay=False, help="For the new bundle.")],
    model: Annotated[Path | None, typer.Option(help="A bundle's folder. [default: the shipped one]")] = None,
    hold_out: Annotated[float, typer.Option(help="The share of the wearers to test on.")] = 0.25,
    anchor: Annotated[float, typer.Option(help="How firmly it keeps its answers on simulated hands.")] = 100,
    updates: Annotated[int, typer.Option(min=1, help="Batches to learn from.")] = 500,
    seed: Annotated[int, typer.Option(min=0, help="Picks what is held out, and the batches.")] = 0,
    workers: Workers = _CORES,
    format: FormatOption = None,
    force: Force = False,
) -> None:
    """Tune a bundle on recordings, keep the change only if held-out wearers gain, and print why as JSON."""
    from gestured.recognition.models import bundle

    model = find_model(model)
    if not 0 < hold_out < 1:
        raise GesturedError(f"--hold-out cannot be {hold_out:g}: give a share between 0 and 1, such as 0.25")
    if not 0 <= anchor <= 1e9:
        raise GesturedError(f"--anchor cannot be {anchor:g}: give a number from 0 to 1e9")
    if output.resolve() == model.resolve():
        raise GesturedError(f"{output} is the model to start from: give -o another folder")
    _keep_bundle_unless(force, output)
    from gestured_train.fine_tune import Tuning, fine_tune

    tuned = fine_tune(folder, model, Tuning(hold_out, anchor, updates, seed), format, workers)
    bundle.write_bundle(output, tuned.bundle)
    typer.echo(json.dumps(tuned.figures, indent=2))
    for warning in tuned.warnings:
        complain(f"warning: {warning}", "gestured-train")
    verdict, reason = tuned.figures["verdict"], tuned.figures["reason"]
    kept = "the tuned model" if verdict == "gain" else "the starting model, unchanged"
    complain(f"{verdict}: {reason}. {output} holds {kept}", "gestured-train")


def _open(recipe: str | Recipe, folder: Path | None, workers: int = 1, ray: str | None = None) -> Run:
    from gestured_train.recipe import load_recipe
    from gestured_train.run import Run

    settings = load_recipe(recipe) if isinstance(recipe, str) else recipe
    folder = folder or Path("runs") / settings.name
    # Ray's workers have working folders of their own.
    return Run(settings, folder.absolute() if ray else folder, workers, ray)


def _finished(run: Run) -> Path:
    if not run.bundle.is_dir():
        raise GesturedError(f"{run.folder} holds no finished bundle: run `gestured-train train` first")
    return run.bundle


def _keep_unless(force: bool, *paths: Path) -> None:
    for path in paths:
        if path.exists() and not force:
            raise GesturedError(f"{path} exists: choose another name, or pass --force to replace it")


def _keep_bundle_unless(force: bool, folder: Path) -> None:
    from gestured.recognition.models.bundle import FILES, FORMAT_VERSION, MANIFEST

    _keep_unless(force, *(folder / name for name in (MANIFEST, *FILES[FORMAT_VERSION])))


def main(arguments: list[str] | None = None) -> None:
    try:
        run_command(app, "gestured-train", arguments)
    except ModuleNotFoundError as error:
        complain(f"{error.name} is not installed: install gestured with its `train` extra", "gestured-train")
        raise SystemExit(EXIT_BAD_INPUT) from None
