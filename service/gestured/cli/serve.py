"""`gestured serve` and `gestured demo`."""

import signal
import sys
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gestured.assets import DEMO_RECORDING
from gestured.cli import options
from gestured.cli.console import warn_of_damage
from gestured.errors import GesturedError

if TYPE_CHECKING:
    from gestured.recognition.recognizer import Step
    from gestured.server.daemon import Daemon
    from gestured.settings import Settings
    from gestured.sources.raw import RawRecording

HostOption = Annotated[str | None, typer.Option("--host", help="A loopback address. Default: 127.0.0.1.")]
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
        Path | None, typer.Option("--replay", metavar="FILE", help="The recording to play.")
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
    """Publish gestures on a local WebSocket."""
    _exit_on_sigterm()
    from gestured.settings import load_settings
    from gestured.sources.raw import RawRecording

    settings = load_settings(
        config,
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
    if replay is None:
        raise GesturedError(
            "this build reads only recordings, not a camera. Give --replay FILE, or try `gestured demo`"
        )
    recording = RawRecording(replay, format)
    _run(_playing(recording, settings, speed, loop=loop, wait_for_subscriber=wait_for_subscriber))
    warn_of_damage(recording)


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
    _exit_on_sigterm()
    from gestured.server.messages import GestureMessage
    from gestured.server.pipeline import unix_ms
    from gestured.settings import load_settings
    from gestured.sources.raw import RawRecording

    settings = load_settings(
        config,
        host=host,
        port=port,
        model=model,
        provider=provider,
        threshold=threshold,
        pairing_ms=pairing_ms,
        inject=True,
        trials=trials,
    )
    daemon = _playing(RawRecording(DEMO_RECORDING), settings, speed, loop=True, wait_for_subscriber=False)
    seq = count(1)

    def print_gestures(step: "Step") -> None:
        for gesture in step.gestures:
            typer.echo(GestureMessage.of(gesture, next(seq), unix_ms=unix_ms()).to_json())

    daemon.pipeline.observers.append(print_gestures)
    _run(daemon, banner="Playing a simulated recording through the model, on a loop. Ctrl-C stops it.")


def _exit_on_sigterm() -> None:
    """Covers start-up, until the server takes the signal over."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))


def _playing(
    recording: "RawRecording", settings: "Settings", speed: float, *, loop: bool, wait_for_subscriber: bool
) -> "Daemon":
    from gestured.recognition.recognizer import Recognizer
    from gestured.recognition.stages import Model
    from gestured.server.daemon import Daemon
    from gestured.sources.playback import Playback

    if settings.preview is None:
        settings = settings.model_copy(update={"preview": True})
    model = Model.load(settings.model, settings.provider)
    recognizer = Recognizer(model, threshold=settings.threshold, pairing_ms=settings.pairing_ms)
    recognizer.check_sensor(recording.width, recording.height)
    source = Playback(recording, recording.path.name, model.manifest.step_us, speed, loop)
    return Daemon(settings, source, recognizer, wait_for_subscriber=wait_for_subscriber)


def _run(daemon: "Daemon", banner: str | None = None) -> None:
    from gestured.server.listener import authority, listen
    from gestured.server.run import run

    with listen(daemon.settings.host, daemon.settings.port) as listener:
        if banner:
            typer.echo(banner)
        typer.echo(f"Gestures  ws://{authority(listener)}/v1/gestures")
        typer.echo(f"Page      http://{authority(listener)}/")
        run(daemon, listener)
