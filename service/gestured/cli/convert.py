"""`gestured convert`."""

from pathlib import Path
from typing import Annotated

import typer

from gestured.cli import options
from gestured.cli.console import warn_of_damage
from gestured.cli.progress import Progress, ProgressOption


def convert(
    file: Annotated[Path, typer.Argument(metavar="IN", help="A recording or a video.")],
    output: Annotated[Path, typer.Argument(metavar="OUT.raw", help="The file to write.")],
    rotation: Annotated[
        float, typer.Option("--rotation", metavar="DEGREES", help="Turn the picture clockwise.")
    ] = 0,
    flip: Annotated[
        bool, typer.Option("--flip", help="Then mirror it, and swap left and right swipes in the labels.")
    ] = False,
    zoom: Annotated[
        float, typer.Option("--zoom", help="Above 1 enlarges the middle; below 1 shrinks the picture.")
    ] = 1,
    force: options.ForceOption = False,
    show_progress: ProgressOption = None,
    format: options.FormatOption = None,
    size: options.SizeOption = None,
) -> None:
    """Write a recording or a video as a 320x320 .raw, with its labels beside it."""
    from gestured.sources.placement import Placement
    from gestured.sources.recording import open_recording
    from gestured.tools.conversion import convert_recording

    placement = Placement(rotation, flip, zoom)
    recording = open_recording(file, format, size, placement)
    with Progress(1, show_progress) as progress:
        written = convert_recording(recording, output, placement, force, progress.follow)
    warn_of_damage(recording)
    typer.echo(f"wrote {' and '.join(map(str, written))}")
