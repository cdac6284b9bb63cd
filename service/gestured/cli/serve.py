"""`gestured serve` and `gestured demo`."""

import os
import signal
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gestured.assets import DEMO_RECORDING
from gestured.cli import options
from gestured.cli.console import complain, warn_of_damage
from gestured.errors import GesturedError
from gestured.server import signals

if TYPE_CHECKING:
    from gestured.decisions.trigger import Gesture
    from gestured.recognition.reader import HandReader
    from gestured.server.runtime.daemon import Daemon
    from gestured.settings import Settings
    from gestured.sources.recording import Recording

EXIT_FAILED = 1

HostOption = Annotated[
    str | None, typer.Option("--host", help="Default: 127.0.0.1. Beyond loopback needs a token.")
]
PortOption = Annotated[int | None, typer.Option("--port", help="0 takes any free port. Default: 8765.")]
TrialsOption = Annotated[
    Path | None, typer.Option("--trials", metavar="DIR", help="A folder in which the trial app may save.")
]
PreviewOption = Annotated[
    bool | None,
    typer.Option(
        "--preview/--no-preview", help="Let the page show the picture. Default: only for a recording."
    ),
]
InjectOption = Annotated[
    bool | None, typer.Option("--inject/--no-inject", help="Accept made-up gestures, to test apps.")
]
SpeedOption = Annotated[float, typer.Option("--speed", help="Play this many times faster than real time.")]


def serve(
    replay: Annotated[
        Path | None,
        typer.Option("--replay", metavar="FILE", help="A recording or video to play in place of the camera."),
    ] = None,
    speed: SpeedOption = 1.0,
    loop: Annotated[bool, typer.Option("--loop", help="Play the recording again and again.")] = False,
    wait_for_subscriber: Annotated[
        bool, typer.Option("--wait-for-subscriber", help="Start to play when the first client connects.")
    ] = False,
    format: options.FormatOption = None,
    size: options.SizeOption = None,
    host: HostOption = None,
    port: PortOption = None,
    model: options.ModelOption = None,
    provider: options.ProviderOption = None,
    threshold: options.ThresholdOption = None,
    pairing_ms: options.PairingOption = None,
    hand: options.HandOption = None,
    preview: PreviewOption = None,
    inject: InjectOption = None,
    trials: TrialsOption = None,
    config: options.ConfigOption = None,
) -> None:
    """Publish the camera's gestures on a local WebSocket."""
    signals.cover_start_up()
    from gestured.sources.recording import open_recording

    read_settings = partial(
        _read_settings,
        config,
        recorded=replay is not None,
        host=host,
        port=port,
        model=model,
        provider=provider,
        threshold=threshold,
        pairing_ms=pairing_ms,
        hand=hand,
        preview=preview,
        inject=inject,
        trials=trials,
    )
    settings = read_settings()
    if replay is not None:
        recording = open_recording(replay, format, size)
        _run(_playing(recording, settings, speed, loop, wait_for_subscriber), read_settings)
        warn_of_damage(recording)
    elif speed != 1 or loop or wait_for_subscriber or format or size:
        raise GesturedError(
            "--speed, --loop, --wait-for-subscriber, --format and --size are for a recording. "
            "Add --replay FILE"
        )
    else:
        _run(_watching(settings), read_settings)


def demo(
    number: Annotated[
        int | None,
        typer.Argument(metavar="[N]", min=0, max=255, show_default=False, help="Which webcam. Default: 0."),
    ] = None,
    webcam: Annotated[bool, typer.Option("--webcam", help="Watch your own hand through a webcam.")] = False,
    speed: SpeedOption = 1.0,
    host: HostOption = None,
    port: PortOption = None,
    model: options.ModelOption = None,
    provider: options.ProviderOption = None,
    threshold: options.ThresholdOption = None,
    pairing_ms: options.PairingOption = None,
    hand: options.HandOption = None,
    trials: TrialsOption = None,
    config: options.ConfigOption = None,
) -> None:
    """Serve a simulated recording on a loop, or a webcam, and print the gestures."""
    signals.cover_start_up()
    from gestured.decisions.decider import Numbering
    from gestured.sources.recording import open_recording

    read_settings = partial(
        _read_settings,
        config,
        recorded=True,
        host=host,
        port=port,
        model=model,
        provider=provider,
        threshold=threshold,
        pairing_ms=pairing_ms,
        hand=hand,
        inject=True,
        trials=trials,
    )
    if webcam:
        if speed != 1:
            raise GesturedError("--speed is for the recording. Leave it out with --webcam")
        daemon = _on_webcam(number or 0, read_settings())
        banner = "Turning the webcam's picture into events. Open the page to see how to hold your hand."
    elif number is not None:
        raise GesturedError(f"the number {number} is for a webcam. Add --webcam")
    else:
        daemon = _playing(open_recording(DEMO_RECORDING), read_settings(), speed, loop=True)
        banner = "Playing a simulated recording through the model, on a loop."
    numbering = Numbering()

    def print_gesture(gesture: Gesture, unix_ms: int, injected: bool) -> None:
        typer.echo(numbering.message(gesture, unix_ms=unix_ms, injected=injected).to_json())

    daemon.hub.observers.append(print_gesture)
    _run(daemon, read_settings, f"{banner} Ctrl-C stops it.")


def _read_settings(config: Path | None, *, recorded: bool, **flags: Any) -> Settings:
    from gestured.settings import load_settings

    settings = load_settings(config, **flags)
    return settings.model_copy(update={"preview": recorded}) if settings.preview is None else settings


def _load_reader(settings: Settings) -> HandReader:
    from gestured.recognition.models.providers import NpuUnavailable
    from gestured.server.runtime.reload import load_reader

    try:
        return load_reader(settings)
    except NpuUnavailable as error:
        raise _worth_a_restart(error) from None


def _watching(settings: Settings) -> Daemon:
    from gestured.server.runtime.daemon import Daemon
    from gestured.sources.camera import CameraSource

    reader = _load_reader(settings)
    return Daemon(settings, CameraSource(settings.camera, reader.model.manifest.step_us), reader)


def _on_webcam(number: int, settings: Settings) -> Daemon:
    from gestured.server.runtime.daemon import Daemon
    from gestured.sources.video import require_opencv

    require_opencv("--webcam")
    from gestured.sources.video.webcam import WebcamSource

    return Daemon(settings, WebcamSource(number), _load_reader(settings), medium="webcam")


def _playing(
    recording: Recording, settings: Settings, speed: float, loop: bool, wait_for_subscriber: bool = False
) -> Daemon:
    from gestured.server.runtime.daemon import Daemon, Medium
    from gestured.sources.playback import Playback

    reader = _load_reader(settings)
    reader.check_sensor(recording.width, recording.height)
    source = Playback(recording, recording.path.name, reader.model.manifest.step_us, speed, loop)
    medium: Medium = "video" if recording.format == "video" else "recording"
    return Daemon(settings, source, reader, medium=medium, wait_for_subscriber=wait_for_subscriber)


def _run(daemon: Daemon, read_settings: Callable[[], Settings], banner: str | None = None) -> None:
    from gestured.recognition.models.providers import ProviderError
    from gestured.server.run import run
    from gestured.server.web.listener import authority, listen
    from gestured.sources.camera.diagnosis import NeedsNewProcess

    try:
        with listen(daemon.settings.host, daemon.settings.port) as listener:
            if banner:
                typer.echo(banner)
            typer.echo(f"Gestures  ws://{authority(listener)}/v1/gestures")
            typer.echo(f"Page      http://{authority(listener)}/")
            run(daemon, listener, read_settings)
    except ProviderError as error:
        raise _worth_a_restart(error) from None
    except NeedsNewProcess as error:
        ending = _worth_a_restart(f"{error}. Starting again")
        # systemd has been told that the daemon is stopping, and starts it again itself.
        if "NOTIFY_SOCKET" in os.environ:
            raise ending from None
        for number in signals.STOPS:
            signal.signal(number, signal.SIG_DFL)
        os.execv(sys.executable, sys.orig_argv)


def _worth_a_restart(problem: object) -> typer.Exit:
    """Unlike a bad setting, this may pass, so the exit code is one at which systemd tries again."""
    complain(problem)
    return typer.Exit(EXIT_FAILED)
