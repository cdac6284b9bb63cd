"""How commands start and end, and what they say on standard error."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from gestured.errors import GesturedError

if TYPE_CHECKING:
    from gestured.sources.raw import RawRecording

EXIT_BELOW_BAR = 1
EXIT_BAD_INPUT = 2


def command_group(summary: str) -> typer.Typer:
    return typer.Typer(
        help=summary,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def run_command(app: typer.Typer, program: str, arguments: list[str] | None) -> None:
    """Run a command and exit. Typer itself ends quietly on Ctrl-C and on a broken pipe."""
    try:
        app(arguments, prog_name=program)
    except (GesturedError, OSError) as error:
        complain(error, program)
        sys.exit(EXIT_BAD_INPUT)


def complain(problem: object, program: str = "gestured") -> None:
    typer.echo(f"{program}: " + " ".join(str(problem).splitlines()), err=True)


def warn_of_damage(recording: "RawRecording") -> None:
    if recording.damage:
        complain(f"warning: {recording.path}: {recording.damage}")


def check_output(path: Path, force: bool, inputs: Iterable[str | Path]) -> None:
    """Refuse, before any work is done, a file that cannot or should not be written."""
    if path.is_dir():
        raise GesturedError(f"{path} is a folder; give the name of a file to write")
    if not path.parent.is_dir():
        raise GesturedError(f"the folder {path.parent} does not exist; create it, or write elsewhere")
    if path.is_file():
        if any(Path(file).exists() and path.samefile(file) for file in inputs):
            raise GesturedError(f"{path} is a recording to read; give another name for the output")
        if not force:
            raise GesturedError(f"{path} exists; pass --force to replace it, or give another name")
