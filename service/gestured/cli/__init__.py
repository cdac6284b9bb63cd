"""The `gestured` command. Commands import what is heavy when they run, so that `--help` is quick."""

import sys
from typing import Annotated

import typer

import gestured
from gestured.cli.console import EXIT_BAD_INPUT, complain
from gestured.cli.info import info
from gestured.cli.replay import replay
from gestured.cli.score import score
from gestured.cli.serve import demo, serve
from gestured.errors import GesturedError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (demo, serve, replay, score, info):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"gestured {gestured.__version__}")
        raise typer.Exit


@app.callback()
def _common_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Thumb swipes and pinches from a GenX320 event camera, on a local WebSocket."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command and exit. Typer itself ends quietly on Ctrl-C and on a broken pipe."""
    try:
        app(arguments, prog_name="gestured")
    except (GesturedError, OSError) as error:
        complain(error)
        sys.exit(EXIT_BAD_INPUT)
