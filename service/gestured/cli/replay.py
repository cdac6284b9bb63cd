"""`gestured replay`."""

from typing import Annotated

import typer

from gestured.cli import options
from gestured.cli.console import EXIT_BAD_INPUT, complain, warn_of_damage
from gestured.errors import GesturedError


def replay(
    paths: Annotated[list[str], typer.Argument(metavar="FILE", help="Recordings, or folders of them.")],
    as_json: options.JsonOption = False,
    format: options.FormatOption = None,
    model: options.ModelOption = None,
    provider: options.ProviderOption = None,
    threshold: options.ThresholdOption = None,
    pairing_ms: options.PairingOption = None,
    config: options.ConfigOption = None,
) -> None:
    """Print the gestures in recordings, at full speed."""
    from gestured.recognition.recognizer import Recognizer
    from gestured.recognition.stages import Model
    from gestured.server.messages import GestureMessage
    from gestured.settings import load_settings
    from gestured.sources.raw import RawRecording
    from gestured.tools.replay import find_recordings, recognize

    files = find_recordings(paths)
    settings = load_settings(
        config, model=model, provider=provider, threshold=threshold, pairing_ms=pairing_ms
    )
    loaded = Model.load(settings.model, settings.provider)
    failed = False
    for file in files:
        recognizer = Recognizer(loaded, threshold=settings.threshold, pairing_ms=settings.pairing_ms)
        seq = 0
        try:
            recording = RawRecording(file, format)
            for seq, gesture in enumerate(recognize(recording, recognizer), 1):
                if as_json:
                    typer.echo(GestureMessage.of(gesture, seq, file=file).to_json())
                else:
                    typer.echo(
                        f"{gesture.t_us / 1e6:9.2f} s  {gesture.gesture:<12}  {gesture.confidence:.2f}  "
                        f"{gesture.hand:<5}  {file}"
                    )
        except GesturedError as error:
            complain(error)
            failed = True
            continue
        if not seq and not as_json:
            typer.echo(f"no gesture in {file}", err=True)
        warn_of_damage(recording)
    if failed:
        raise typer.Exit(EXIT_BAD_INPUT)
