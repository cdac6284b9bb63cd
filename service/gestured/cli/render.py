"""`gestured render`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from gestured.cli import options
from gestured.cli.console import warn_of_damage
from gestured.cli.progress import Progress, ProgressOption
from gestured.errors import GesturedError
from gestured.outputs import check_output, replacing, settings_files

ANIMATIONS = {".gif": "GIF", ".webp": "WEBP"}
SHEETS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
MIN_SPEED, MAX_SPEED = 0.05, 4


def render(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A recording or a video, with any labels.")],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="An animation (.gif, .webp) or a contact sheet (.png, .jpg). Default: NAME.gif, here.",
        ),
    ] = None,
    start: options.StartOption = None,
    end: options.EndOption = None,
    frames: Annotated[int, typer.Option("--frames", min=1, max=200, help="Steps on a contact sheet.")] = 16,
    speed: Annotated[float, typer.Option("--speed", help="An animation's pace; 0.25 is slow motion.")] = 1.0,
    force: options.ForceOption = False,
    show_progress: ProgressOption = None,
    format: options.FormatOption = None,
    size: options.SizeOption = None,
    model: options.ModelOption = None,
    provider: options.ProviderOption = None,
    threshold: options.ThresholdOption = None,
    pairing_ms: options.PairingOption = None,
    config: options.ConfigOption = None,
) -> None:
    """Draw a recording with its boxes, scores and labels."""
    if not find_spec("PIL"):
        raise GesturedError(
            "render needs Pillow; install gestured's `render` extra, or run `pip install pillow`"
        )
    from gestured.recognition.models.model import Model
    from gestured.recognition.reader import HandReader
    from gestured.settings import load_settings
    from gestured.sources.recording import open_recording
    from gestured.tools.drawing.render import animation, contact_sheet
    from gestured.tools.drawing.storyboard import Clip
    from gestured.tools.labels import labels_path, read_labels
    from gestured.tools.replay import TimeRange

    recording = open_recording(file, format, size)
    output = output or Path(f"{file.stem}.gif")
    suffix = output.suffix.lower()
    if suffix not in ANIMATIONS | SHEETS:
        raise GesturedError(f"cannot draw {output}; end its name in one of {', '.join(ANIMATIONS | SHEETS)}")
    if not MIN_SPEED <= speed <= MAX_SPEED:
        raise GesturedError(f"--speed cannot be {speed:g}; use {MIN_SPEED} to {MAX_SPEED}")
    settings = load_settings(
        config, model=model, provider=provider, threshold=threshold, pairing_ms=pairing_ms
    )
    check_output(output, force, [file, labels_path(file), *settings_files(config, settings.model)])
    during = TimeRange.of_seconds(start, end)
    labels = read_labels(labels_path(file)) if labels_path(file).exists() else None
    reader = HandReader(Model.load(settings.model, settings.provider))
    with Progress(2, show_progress) as progress:
        clip = Clip(recording, reader, settings.subscription(), during, progress.follow)
        if suffix in ANIMATIONS:
            picture = animation(clip, labels, ANIMATIONS[suffix], speed)
        else:
            picture = contact_sheet(clip, labels, SHEETS[suffix], frames)
    with replacing(output) as draft:
        draft.write_bytes(picture)
    warn_of_damage(recording)
    typer.echo(f"wrote {output}")
