"""The `gestured-train` command. Commands import what is heavy when they run."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gestured.cli.console import EXIT_BAD_INPUT, command_group, complain, run_command
from gestured.errors import GesturedError

if TYPE_CHECKING:
    from gestured_train.run import Run

app = command_group("Simulate a head-worn event camera, and train gestured's models on it.")

RecipeName = Annotated[str, typer.Option("--recipe", help="default, smoke, or a TOML file.")]
RunFolder = Annotated[
    Path | None, typer.Option("--run", file_okay=False, help="For data and checkpoints. [default: runs/NAME]")
]
Workers = Annotated[int, typer.Option(min=1, help="Processes that simulate.")]
Shards = Annotated[int | None, typer.Option(min=1, help="Test on this many. [default: the recipe's]")]
Seed = Annotated[int, typer.Option(min=0, help="Picks the wearer and the scene.")]
Seconds = Annotated[float, typer.Option(min=1, max=120)]
Doing = Annotated[
    Literal["gesturing", "fidgeting", "typing", "scrolling", "absent"], typer.Option("--activity")
]
Force = Annotated[bool, typer.Option("--force", help="Replace what is there.")]
_CORES = os.cpu_count() or 1


@app.command()
def preview(
    picture: Annotated[Path, typer.Argument(dir_okay=False)] = Path("preview.png"),
    recipe: RecipeName = "default",
    seed: Seed = 0,
    seconds: Seconds = 8,
    activity: Doing = "gesturing",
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
    activity: Doing = "gesturing",
    format: Literal["evt21", "evt2"] = "evt21",
    force: Force = False,
) -> None:
    """Simulate one episode as a .raw recording with its .labels.csv."""
    from gestured.tools.labels import labels_path
    from gestured_train.recipe import load_recipe
    from gestured_train.simulation.episode import Episode
    from gestured_train.simulation.recordings import write_recording

    _keep_unless(force, file, labels_path(file))
    episode = Episode(load_recipe(recipe).world, [seed], seconds, activity)
    write_recording(file, episode, format)
    typer.echo(f"{file}: {len(episode.gestures)} gestures, simulated")


@app.command()
def simulate(recipe: RecipeName = "default", run: RunFolder = None, workers: Workers = _CORES) -> None:
    """Write a recipe's training shards and recordings."""
    opened = _open(recipe, run, workers)
    for purpose in ("patches", "frames", "streams"):
        typer.echo(opened.simulate(purpose)[0].parent)


@app.command()
def train(
    recipe: RecipeName = "default",
    run: RunFolder = None,
    workers: Workers = _CORES,
    report: Annotated[bool, typer.Option(help="End by evaluating the bundle.")] = True,
) -> None:
    """Simulate, train and evaluate: RUN/bundle and RUN/report. Run it again to resume."""
    from gestured.recognition.bundle import write_bundle
    from gestured_train.learning.train import train

    opened = _open(recipe, run, workers)
    write_bundle(opened.bundle, train(opened))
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
    from gestured.recognition.bundle import MANIFEST, read_bundle, write_bundle

    _keep_unless(force, folder / MANIFEST)
    write_bundle(folder, read_bundle(_finished(_open(recipe, run))))
    typer.echo(folder)


@app.command()
def evaluate(
    model: Annotated[Path | None, typer.Option(help="A bundle's folder. [default: the run's]")] = None,
    recipe: RecipeName = "default",
    run: RunFolder = None,
    workers: Workers = _CORES,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", file_okay=False, help="For the report. [default: RUN/report]"),
    ] = None,
    gesture_shards: Shards = None,
    idle_shards: Shards = None,
    force: Force = False,
) -> None:
    """Score a bundle on unseen simulated wearers: write a report, and print its figures as JSON."""
    from gestured_train.evaluate import evaluate

    if output:
        _keep_unless(force, output / "report.md", output / "report.json", *output.glob("*.png"))
    opened = _open(recipe, run, workers)
    sized = opened.recipe.with_shards(test_gestures=gesture_shards, test_idle=idle_shards)
    figures = evaluate(replace(opened, recipe=sized), model or _finished(opened), output or opened.report)
    typer.echo(json.dumps(figures, indent=2))


def _open(recipe: str, folder: Path | None, workers: int = 1) -> "Run":
    from gestured_train.recipe import load_recipe
    from gestured_train.run import Run

    settings = load_recipe(recipe)
    return Run(settings, folder or Path("runs") / settings.name, workers)


def _finished(run: "Run") -> Path:
    if not run.bundle.is_dir():
        raise GesturedError(f"{run.folder} holds no finished bundle: run `gestured-train train` first")
    return run.bundle


def _keep_unless(force: bool, *paths: Path) -> None:
    for path in paths:
        if path.exists() and not force:
            raise GesturedError(f"{path} exists: choose another name, or pass --force to replace it")


def main(arguments: list[str] | None = None) -> None:
    try:
        run_command(app, "gestured-train", arguments)
    except ModuleNotFoundError as error:
        complain(f"{error.name} is not installed: install gestured with its `train` extra", "gestured-train")
        raise SystemExit(EXIT_BAD_INPUT) from None
