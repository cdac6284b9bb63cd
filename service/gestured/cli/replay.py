"""`gestured replay`."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gestured.cli import options
from gestured.cli.console import EXIT_BAD_INPUT, complain, warn_of_damage
from gestured.cli.progress import Progress, ProgressOption
from gestured.errors import GesturedError
from gestured.outputs import check_output, replacing

if TYPE_CHECKING:
    from gestured.decisions.trigger import Gesture


def replay(
    paths: Annotated[list[str], typer.Argument(metavar="FILE", help="Recordings, or folders of them.")],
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
    config: options.ConfigOption = None,
) -> None:
    """Print the gestures in recordings, at full speed."""
    from gestured.decisions.recognizer import load_recognizer
    from gestured.settings import load_settings
    from gestured.sources.recording import open_recording
    from gestured.tools.replay import WHOLE, TimeRange, find_recordings, replay_steps
    from gestured.tools.reports.trace import trace_line

    files = find_recordings(paths)
    during = TimeRange.of_seconds(start, end)
    if trace:
        check_output(trace, force, files)
    recognizer = load_recognizer(
        load_settings(config, model=model, provider=provider, threshold=threshold, pairing_ms=pairing_ms)
    )
    failed = False
    with (
        replacing(trace) if trace else nullcontext() as draft,
        draft.open("w", encoding="utf-8") if draft else nullcontext() as traced,
        Progress(len(files), show_progress) as progress,
    ):
        for file in files:
            seq = 0
            try:
                recording = open_recording(file, format, size)
                for step in replay_steps(recording, recognizer, during, progress.follow):
                    if traced:
                        traced.write(trace_line(file, step, recognizer.model.manifest.classes))
                    for gesture in step.gestures:
                        seq += 1
                        progress.clear()
                        typer.echo(_as_message(gesture, seq, file) if as_json else _as_text(gesture, file))
            except GesturedError as error:
                progress.clear()
                complain(error)
                failed = True
                continue
            progress.clear()
            if not seq and not as_json:
                typer.echo(f"no gesture in {'' if during == WHOLE else 'that part of '}{file}", err=True)
            warn_of_damage(recording)
        if failed:
            raise typer.Exit(EXIT_BAD_INPUT)


def _as_message(gesture: "Gesture", seq: int, file: str) -> str:
    from gestured.protocol import GestureMessage

    return GestureMessage.of(gesture, seq, file=file).to_json()


def _as_text(gesture: "Gesture", file: str) -> str:
    name, hand = gesture.gesture, gesture.hand
    return f"{gesture.t_us / 1e6:9.2f} s  {name:<12}  {gesture.confidence:.2f}  {hand:<5}  {file}"
