"""How commands start and end, and what they say on standard error."""

import io
import sys
from typing import TYPE_CHECKING

import typer

from gestured.errors import GesturedError

if TYPE_CHECKING:
    from gestured.sources.recording import Recording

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
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A file's name need not be valid text.
    try:
        app(arguments, prog_name=program)
    except GesturedError as error:
        complain(error, program)
        sys.exit(EXIT_BAD_INPUT)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else error, program)
        sys.exit(EXIT_BAD_INPUT)


def complain(problem: object, program: str = "gestured") -> None:
    typer.echo(f"{program}: " + " ".join(str(problem).splitlines()), err=True)


def warn_of_damage(recording: Recording) -> None:
    if recording.damage:
        complain(f"warning: {recording.path}: {recording.damage}")
