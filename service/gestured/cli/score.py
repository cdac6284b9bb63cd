"""`gestured score`."""

import json
from typing import Annotated

import typer

from gestured.cli import options
from gestured.cli.console import warn_of_damage


def score(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH", help="Recordings or folders, with NAME.labels.csv by each."),
    ],
    as_json: options.JsonOption = False,
    format: options.FormatOption = None,
    model: options.ModelOption = None,
    provider: options.ProviderOption = None,
    threshold: options.ThresholdOption = None,
    pairing_ms: options.PairingOption = None,
    config: options.ConfigOption = None,
) -> None:
    """Score the gestures in recordings against their labels."""
    from gestured.recognition.recognizer import Recognizer
    from gestured.recognition.stages import Model
    from gestured.settings import load_settings
    from gestured.sources.raw import RawRecording
    from gestured.tools import report
    from gestured.tools.labels import labels_path, read_labels
    from gestured.tools.replay import find_recordings, recognize
    from gestured.tools.scoring import Score, score_recording

    files = find_recordings(paths)
    settings = load_settings(
        config, model=model, provider=provider, threshold=threshold, pairing_ms=pairing_ms
    )
    loaded = Model.load(settings.model, settings.provider)
    recognizer = Recognizer(loaded, threshold=settings.threshold, pairing_ms=settings.pairing_ms)
    names = loaded.manifest.published
    # Headers and labels come first, so that a fault in the last file does not cost a whole run.
    cases = [(file, RawRecording(file, format), read_labels(labels_path(file), names)) for file in files]
    total = Score()
    for file, recording, labels in cases:
        gestures = list(recognize(recording, recognizer))
        total += score_recording(gestures, labels, max(recording.end_us, 0), file)
        warn_of_damage(recording)
    typer.echo(json.dumps(report.as_json(total, names)) if as_json else report.as_table(total, names))
