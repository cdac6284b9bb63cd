"""What commands say on standard error."""

from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from gestured.sources.raw import RawRecording

EXIT_BAD_INPUT = 2


def complain(problem: object) -> None:
    typer.echo("gestured: " + " ".join(str(problem).splitlines()), err=True)


def warn_of_damage(recording: "RawRecording") -> None:
    if recording.damage:
        complain(f"warning: {recording.path}: {recording.damage}")
