"""`gestured replay`."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gestured.cli import options
from gestured.cli.console import EXIT_BAD_INPUT, complain, warn_of_damage
from gestured.cli.progress import Progress, ProgressOption
from gestured.errors import GesturedError
from gestured.outputs import check_output, replacing, settings_files

if TYPE_CHECKING:
    from gestured.protocol import GestureMessage, HandMessage, PinchMessage, WakeMessage

    Message = GestureMessage | HandMessage | PinchMessage | WakeMessage


def replay(
    paths: Annotated[
        list[str], typer.Argument(metavar="FILE", help="Recordings, videos, or folders of them.")
    ],
    as_json: options.JsonOption = False,
    start: options.StartOption = None,
    end: options.EndOption = None,
    trace: Annotated[
        Path | None,
        typer.Option("--trace", metavar="FILE", help="Write every step's box and scores, as JSON lines."),
    ] = None,
    force: options.ForceOption = False,
    show_progress: ProgressOption = None,
    format: options.FormatOption = None,
    size: options.SizeOption = None,
    model: options.ModelOption = None,
    provider: options.ProviderOption = None,
    threshold: options.ThresholdOption = None,
    pairing_ms: options.PairingOption = None,
    gestures: options.GesturesOption = None,
    hand: options.HandOption = None,
    wake: options.WakeOption = None,
    awake_s: options.AwakeOption = None,
    events: options.EventsOption = None,
    config: options.ConfigOption = None,
) -> None:
    """Print the gestures in recordings, at full speed."""
    from gestured.decisions.decider import Decider, Numbering
    from gestured.recognition.models.model import Model
    from gestured.recognition.reader import HandReader
    from gestured.settings import load_settings
    from gestured.sources.recording import open_recording
    from gestured.tools.folders import find_recordings
    from gestured.tools.labels import labels_path
    from gestured.tools.replay import WHOLE, TimeRange, replay_decisions
    from gestured.tools.reports.trace import trace_line

    files = [file for path in paths for file in find_recordings([path])]
    during = TimeRange.of_seconds(start, end)
    settings = load_settings(
        config, model=model, provider=provider, threshold=threshold, pairing_ms=pairing_ms
    )
    subscription = settings.subscription(
        gestures=gestures, hand=hand, wake=wake, awake_s=awake_s, events=events
    )
    if trace:
        check_output(
            trace, force, [*files, *map(labels_path, files), *settings_files(config, settings.model)]
        )
    reader = HandReader(Model.load(settings.model, settings.provider))
    manifest = reader.model.manifest
    Decider(manifest, subscription)  # A gesture that the model lacks is refused once, not for each file.
    failed = False
    with Progress(len(files), show_progress) as progress, ExitStack() as outputs:
        if trace:
            traced = outputs.enter_context(outputs.enter_context(replacing(trace)).open("w"))
        for file in files:
            numbering, sent = Numbering(file), False
            try:
                recording = open_recording(file, format, size)
                for step, decisions in replay_decisions(
                    recording, reader, subscription, during, progress.follow
                ):
                    if trace and step.t_us in during:
                        traced.write(trace_line(file, step, decisions, manifest.classes))
                    for message in map(numbering.message, decisions):
                        sent = True
                        progress.clear()
                        typer.echo(message.to_json() if as_json else _as_text(message, file))
            except GesturedError as error:
                progress.clear()
                complain(error)
                failed = True
                continue
            progress.clear()
            if not sent and not as_json:
                typer.echo(f"no gesture in {'' if during == WHOLE else 'that part of '}{file}", err=True)
            warn_of_damage(recording)
        if failed and trace and trace.is_file():
            raise typer.Exit(EXIT_BAD_INPUT)  # Inside the block, so that the old trace stays.
    if failed:
        raise typer.Exit(EXIT_BAD_INPUT)


def _as_text(message: Message, file: str) -> str:
    match message.type:
        case "gesture":
            what = f"{message.gesture:<12}  {message.confidence:.2f}  {message.hand}"
        case "pinch":
            what = f"{message.phase:<6} {message.dx:+.2f} {message.dy:+.2f}  {message.hand}"
        case "hand":
            what = f"{'hand in view' if message.present else 'hand gone':<18}  {message.hand}"
        case "wake":
            what = "awake" if message.awake else "asleep"
    return f"{message.t_us / 1e6:9.2f} s  {what:<25}  {file}"
