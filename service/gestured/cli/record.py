"""`gestured record`."""

import math
import os
import shutil
import signal
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gestured.cli import options
from gestured.cli.console import complain
from gestured.errors import GesturedError

if TYPE_CHECKING:
    from gestured.sources.camera.recording import Saved

_NO_EVENTS = "the camera sent no events. Take the lens cap off, or run `gestured doctor`"


def record(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The .raw file to write.")],
    seconds: Annotated[
        float | None, typer.Option("--seconds", help="Stop after this long. Default: at Ctrl-C.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
    config: options.ConfigOption = None,
) -> None:
    """Save the camera's events as a .raw file."""
    from gestured.recognition.models.model import Model
    from gestured.server.runtime.heartbeat import Heartbeat
    from gestured.settings import load_settings
    from gestured.sources.camera.device import Camera
    from gestured.sources.camera.provenance import header_lines
    from gestured.sources.camera.recording import Recorder
    from gestured.tools.labels import labels_path

    if seconds is not None and not seconds > 0:
        raise GesturedError(f"--seconds must be above 0, not {seconds:g}. Leave it out to stop with Ctrl-C")
    _check_name(file, force)
    settings = load_settings(config)
    manifest = Model.load(settings.model, "cpu").manifest
    with Camera.open(settings.camera) as camera, _stop_requests() as stopped:
        recorder = Recorder(camera, header_lines(camera.setup, manifest), Heartbeat())
        path = _reserve(file, force)
        typer.echo(f"Recording {camera} to {file}. Ctrl-C stops it.", err=True)
        try:
            saved = recorder.record(path, seconds or math.inf, stopped)
        except GesturedError:
            path.unlink()
            raise
    _warn(saved)
    fault = saved.fault or (None if saved.events else _NO_EVENTS)
    kept = f" {file} is as it was." if path != file else ""
    holds = f"holds {saved.events:,} events over {saved.duration_us / 1e6:.2f} s"
    if fault and saved.events:
        raise GesturedError(f"{fault}. {path} {holds}, and is readable.{kept}")
    if fault:
        path.unlink()
        raise GesturedError(f"{fault}. Nothing was saved.{kept}")
    if path != file:
        shutil.copymode(file, path)
        path.replace(file.resolve())
    if labels_path(file).exists():
        complain(f"warning: {labels_path(file)} is older than this recording. Label it anew, or delete it")
    typer.echo(f"{'Stopped. ' if stopped() else ''}{file} {holds}")


def _check_name(file: Path, force: bool) -> None:
    from gestured.sources.raw_writer import check_raw_name

    check_raw_name(file)
    if file.exists() and not file.is_file():
        raise GesturedError(f"{file} is not a regular file. Choose another name")
    if file.exists() and not force:
        raise GesturedError(f"{file} exists. Choose another name, or give --force to replace it")


def _reserve(file: Path, force: bool) -> Path:
    """Create the file to write. It lies beside one that is to be replaced, and outlives a failure."""
    try:
        if force and file.exists():
            descriptor, name = tempfile.mkstemp(".raw", f"{file.stem}.unfinished-", file.resolve().parent)
            os.close(descriptor)
            return Path(name)
        file.touch(exist_ok=False)
    except OSError as error:
        raise GesturedError(f"cannot create {file}: {error.strerror}. Choose another path") from None
    return file


def _warn(saved: Saved) -> None:
    if saved.jumps:
        complain(f"warning: jumps of the sensor's clock: {saved.jumps}. Each is saved as 1 s of silence")
    if saved.fell_behind:
        complain("warning: writing fell behind, so the camera may have lost events. Use a faster disk")


@contextmanager
def _stop_requests() -> Iterator[Callable[[], bool]]:
    """A signal only asks for a stop, so that it cannot land in the middle of a write."""
    received: list[int] = []
    before = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN  # as under nohup
    }
    try:
        yield lambda: bool(received)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
