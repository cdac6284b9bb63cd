"""`gestured serve` and `gestured demo`."""

import signal
import sys
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gestured.assets import DEMO_RECORDING
from gestured.cli import options
from gestured.cli.console import complain, warn_of_damage
from gestured.errors import GesturedError

if TYPE_CHECKING:
    from gestured.decisions.recognizer import Step
    from gestured.server.runtime.daemon import Daemon
    from gestured.settings import Settings
    from gestured.sources.raw import RawRecording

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
        typer.Option("--replay", metavar="FILE", help="A recording to play in place of the camera."),
    ] = None,
    speed: SpeedOption = 1.0,
    loop: Annotated[bool, typer.Option("--loop", help="Play the recording again and again.")] = False,
    wait_for_subscriber: Annotated[
        bool, typer.Option("--wait-for-subscriber", help="Start to play when the first client connects.")
    ] = False,
    format: options.FormatOption = None,
    host: HostOption = None,
    port: PortOption = None,
    model: options.ModelOption = None,
    provider: options.ProviderOption = None,
    threshold: options.ThresholdOption = None,
    pairing_ms: options.PairingOption = None,
    preview: PreviewOption = None,
    inject: InjectOption = None,
    trials: TrialsOption = None,
    config: options.ConfigOption = None,
) -> None:
    """Publish the camera's gestures on a local WebSocket."""
    _cover_start_up()
    from gestured.sources.raw import RawRecording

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
        preview=preview,
        inject=inject,
        trials=trials,
    )
    settings = read_settings()
    if replay is not None:
        recording = RawRecording(replay, format)
        _run(_playing(recording, settings, speed, loop, wait_for_subscriber), read_settings)
        warn_of_damage(recording)
    elif speed != 1 or loop or wait_for_subscriber or format:
        raise GesturedError(
            "--speed, --loop, --wait-for-subscriber and --format are for a recording. Add --replay FILE"
        )
    else:
        _run(_watching(settings), read_settings)


def demo(
    speed: SpeedOption = 1.0,
    host: HostOption = None,
    port: PortOption = None,
    model: options.ModelOption = None,
    provider: options.ProviderOption = None,
    threshold: options.ThresholdOption = None,
    pairing_ms: options.PairingOption = None,
    trials: TrialsOption = None,
    config: options.ConfigOption = None,
) -> None:
    """Serve a simulated recording on a loop, and print its gestures."""
    _cover_start_up()
    from gestured.protocol import GestureMessage
    from gestured.server.runtime.pipeline import unix_ms
    from gestured.sources.raw import RawRecording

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
        inject=True,
        trials=trials,
    )
    daemon = _playing(RawRecording(DEMO_RECORDING), read_settings(), speed, loop=True)
    seq = count(1)

    def print_gestures(step: "Step") -> None:
        for gesture in step.gestures:
            typer.echo(GestureMessage.of(gesture, next(seq), unix_ms=unix_ms()).to_json())

    daemon.pipeline.observers.append(print_gestures)
    _run(
        daemon, read_settings, "Playing a simulated recording through the model, on a loop. Ctrl-C stops it."
    )


def _cover_start_up() -> None:
    """Until the server takes these signals over."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    signal.signal(signal.SIGHUP, signal.SIG_IGN)


def _read_settings(config: Path | None, *, recorded: bool, **flags: Any) -> "Settings":
    from gestured.settings import load_settings

    settings = load_settings(config, **flags)
    return settings.model_copy(update={"preview": recorded}) if settings.preview is None else settings


def _watching(settings: "Settings") -> "Daemon":
    from gestured.decisions.recognizer import load_recognizer
    from gestured.server.runtime.daemon import Daemon
    from gestured.sources.camera import CameraSource

    recognizer = load_recognizer(settings)
    return Daemon(settings, CameraSource(settings.camera, recognizer.model.manifest.step_us), recognizer)


def _playing(
    recording: "RawRecording",
    settings: "Settings",
    speed: float,
    loop: bool,
    wait_for_subscriber: bool = False,
) -> "Daemon":
    from gestured.decisions.recognizer import load_recognizer
    from gestured.server.runtime.daemon import Daemon
    from gestured.sources.playback import Playback

    recognizer = load_recognizer(settings)
    recognizer.check_sensor(recording.width, recording.height)
    source = Playback(recording, recording.path.name, recognizer.model.manifest.step_us, speed, loop)
    return Daemon(settings, source, recognizer, wait_for_subscriber=wait_for_subscriber)


def _run(daemon: "Daemon", read_settings: Callable[[], "Settings"], banner: str | None = None) -> None:
    from gestured.recognition.models.providers import ProviderError
    from gestured.server.run import run
    from gestured.server.web.listener import authority, listen

    with listen(daemon.settings.host, daemon.settings.port) as listener:
        if banner:
            typer.echo(banner)
        typer.echo(f"Gestures  ws://{authority(listener)}/v1/gestures")
        typer.echo(f"Page      http://{authority(listener)}/")
        try:
            run(daemon, listener, read_settings)
        except ProviderError as error:
            # The NPU worked at the start, so unlike a bad setting this is worth systemd's restart.
            complain(error)
            raise typer.Exit(EXIT_FAILED) from None
