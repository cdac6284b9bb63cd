"""`gestured calibrate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gestured.cli import options
from gestured.cli.console import warn_of_damage
from gestured.cli.progress import Progress, ProgressOption

if TYPE_CHECKING:
    from gestured.tools.calibration.advice import Advice
    from gestured.tools.calibration.calibration import Calibration


def calibrate(
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH...", help="Labelled recordings, or folders of them.")
    ],
    recipe: Annotated[
        Path | None,
        typer.Option(
            "--recipe", metavar="FILE", help="Write a recipe for the trainer with this sensor's figures."
        ),
    ] = None,
    force: options.ForceOption = False,
    as_json: options.JsonOption = False,
    show_progress: ProgressOption = None,
    format: options.FormatOption = None,
    size: options.SizeOption = None,
    model: options.ModelOption = None,
    provider: options.ProviderOption = None,
    config: options.ConfigOption = None,
) -> None:
    """Find from a trial how the camera is mounted, and whether the set-up suits the model."""
    from gestured.outputs import check_output, replacing
    from gestured.recognition.models.model import Model
    from gestured.settings import load_settings
    from gestured.sources.recording import open_recording
    from gestured.tools.calibration import advice, calibration
    from gestured.tools.folders import find_recordings
    from gestured.tools.labels import labels_path

    files = find_recordings(paths)
    if recipe:
        check_output(recipe, force, [*files, *map(labels_path, files), config])
    settings = load_settings(config, model=model, provider=provider)
    loaded = Model.load(settings.model, settings.provider)
    recordings = [open_recording(file, format, size) for file in files]
    with Progress(len(recordings), show_progress) as progress:
        found = calibration.calibrate(recordings, loaded, progress.follow)
    for recording in recordings:
        warn_of_damage(recording)
    learnt = advice.learnt_of(loaded.manifest.recipe)
    advised = advice.advise(found, learnt)
    if as_json:
        figures = asdict(found)
        typer.echo(json.dumps(figures.pop("mount") | figures | asdict(advised), indent=2))
    else:
        typer.echo("\n\n".join(filter(None, (_figures(found), _settings(advised), _remarks(advised)))))
    if recipe:
        with replacing(recipe) as draft:
            draft.write_text(advice.recipe_text(found, learnt), encoding="utf-8")
        typer.echo(f"wrote {recipe}", err=True)


def _figures(found: Calibration) -> str:
    mount = found.mount
    rows = {
        "gestures": (mount.recognised, f"{{}} of {found.labels} seen"),
        "rotation": (mount.rotation, "{} degrees clockwise make the image upright"),
        "mirrored": (mount.flip, "yes" if mount.flip else "no"),
        "palm": (mount.palm_px, "{:.0f} pixels long"),
        "noise": (found.noise_hz_per_pixel, "{:.3g} events a second for each pixel"),
        "hot pixels": (found.hot_pixels, "{}"),
        "flicker": (found.flicker_hz or 0, "{:.0f} Hz" if found.flicker_hz else "none found"),
    }
    return "\n".join(
        f"{name:<12}{'not known' if value is None else text.format(value)}"
        for name, (value, text) in rows.items()
    )


def _settings(advised: Advice) -> str:
    lines = [f"{key} = {json.dumps(value)}" for key, value in advised.camera.items()]
    return "\n".join(["Put these lines in the config:", "", "[camera]", *lines]) if lines else ""


def _remarks(advised: Advice) -> str:
    verdict = [f"Outside what the model learnt: {each}" for each in advised.outside]
    return "\n".join(
        [*(verdict or ["Nothing that was measured lies outside what the model learnt."]), *advised.notes]
    )
