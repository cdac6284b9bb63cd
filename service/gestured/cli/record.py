"""`gestured record`."""

import math
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from gestured.cli import options
from gestured.cli.console import complain
from gestured.errors import GesturedError


def record(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The .raw file to write.")],
    seconds: Annotated[
        float | None, typer.Option("--seconds", help="Stop after this long. Default: at Ctrl-C.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
    config: options.ConfigOption = None,
) -> None:
    """Save the camera's events as a .raw file."""
    from gestured.server.runtime.heartbeat import Heartbeat
    from gestured.settings import load_settings
    from gestured.sources.camera.device import Camera
    from gestured.sources.camera.recording import Recorder

    if seconds is not None and not seconds > 0:
        raise GesturedError(f"--seconds must be above 0, not {seconds:g}. Leave it out to stop with Ctrl-C")
    settings = load_settings(config).camera
    if file.exists() and not force:
        raise GesturedError(f"{file} exists. Choose another name, or give --force to replace it")
    with Camera.open(settings) as camera, _stop_requests() as stopped:
        _reserve(file, force)
        typer.echo(f"Recording {camera} to {file}. Ctrl-C stops it.", err=True)
        take = Recorder(camera, settings, Heartbeat()).record(file, seconds or math.inf, stopped)
    saved = f"{file} holds {take.events:,} events over {take.duration_us / 1e6:.2f} s"
    if take.jumps:
        complain(f"warning: jumps of the sensor's clock: {take.jumps}. Each is saved as 1 s of silence")
    if take.fell_behind:
        complain("warning: writing fell behind, so the camera may have lost events. Use a faster disk")
    if take.fault:
        raise GesturedError(f"{take.fault}. {saved}, and is readable")
    if not take.events:
        complain("warning: the camera sent no events. Take the lens cap off, or run `gestured doctor`")
    typer.echo(f"{'Stopped. ' if stopped() else ''}{saved}")


def _reserve(file: Path, force: bool) -> None:
    try:
        file.open("ab" if force else "xb").close()
    except OSError as error:
        raise GesturedError(f"cannot create {file}: {error.strerror}. Choose another path") from None


@contextmanager
def _stop_requests() -> Iterator[Callable[[], bool]]:
    """A signal only asks for a stop, so that it cannot land in the middle of a write."""
    received: list[int] = []
    before = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield lambda: bool(received)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
