"""The commands of `gestured`. They import what is heavy when they run, so that `--help` is quick."""

from typing import Annotated

import typer

import gestured
from gestured.cli.calibrate import calibrate
from gestured.cli.config import config
from gestured.cli.console import command_group
from gestured.cli.convert import convert
from gestured.cli.doctor import doctor
from gestured.cli.info import info
from gestured.cli.inject import inject
from gestured.cli.keys import keys
from gestured.cli.record import record
from gestured.cli.render import render
from gestured.cli.replay import replay
from gestured.cli.score import score
from gestured.cli.serve import demo, serve

app = command_group("Thumb swipes and pinches from a GenX320 event camera, on a local WebSocket.")
for command in (
    demo,
    serve,
    config,
    doctor,
    calibrate,
    inject,
    keys,
    record,
    replay,
    score,
    info,
    render,
    convert,
):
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
    pass
