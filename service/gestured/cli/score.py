"""`gestured score`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from gestured.cli import options
from gestured.cli.console import EXIT_BELOW_BAR, complain, warn_of_damage
from gestured.cli.progress import Progress, ProgressOption
from gestured.errors import GesturedError


def score(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH", help="Recordings or folders, with NAME.labels.csv by each."),
    ],
    as_json: options.JsonOption = False,
    compare: Annotated[
        Path | None, typer.Option("--compare", metavar="DIR", help="Score this model too, side by side.")
    ] = None,
    sweep: Annotated[bool, typer.Option("--sweep", help="Also score at thresholds of 0.2 to 0.95.")] = False,
    min_f1: Annotated[
        float | None, typer.Option("--min-f1", help="Exit 1 if the macro F1 is below this.")
    ] = None,
    show_progress: ProgressOption = None,
    format: options.FormatOption = None,
    size: options.SizeOption = None,
    model: options.ModelOption = None,
    provider: options.ProviderOption = None,
    threshold: options.ThresholdOption = None,
    pairing_ms: options.PairingOption = None,
    config: options.ConfigOption = None,
) -> None:
    """Score the gestures in recordings against their labels."""
    from gestured.decisions.recognizer import load_recognizer
    from gestured.settings import load_settings
    from gestured.sources.recording import open_recording
    from gestured.tools.evaluation import Evaluation, Take
    from gestured.tools.labels import labels_path, read_labels
    from gestured.tools.replay import check_sensor, find_recordings
    from gestured.tools.reports.figures import full_report
    from gestured.tools.reports.tables import as_text
    from gestured.tools.sweep import THRESHOLDS

    if min_f1 is not None and not 0 <= min_f1 <= 1:
        raise GesturedError(f"--min-f1 cannot be {min_f1:g}; give a share from 0 to 1, such as 0.8")
    files = find_recordings(paths)
    settings = load_settings(
        config, model=model, provider=provider, threshold=threshold, pairing_ms=pairing_ms
    )
    evaluations = [
        Evaluation(load_recognizer(settings, folder), settings.pairing_ms, THRESHOLDS if sweep else ())
        for folder in ([None, compare] if compare else [None])
    ]
    names = dict.fromkeys(name for each in evaluations for name in each.manifest.published)
    # Headers and labels come first, so that a fault in the last file does not cost a whole run.
    takes = [
        Take(file, open_recording(file, format, size), read_labels(labels_path(file), names))
        for file in files
    ]
    for take in takes:
        check_sensor(take.recording, evaluations[0].recognizer)
    if min_f1 and not any(take.labels for take in takes):
        raise GesturedError("no gesture is labelled, so there is no F1; add labels, or leave out --min-f1")
    with Progress(len(takes) * len(evaluations), show_progress) as progress:
        for take in takes:
            for evaluation in evaluations:
                evaluation.add(take, progress.follow)
            progress.clear()
            warn_of_damage(take.recording)
    report = full_report(*evaluations)
    typer.echo(json.dumps(report) if as_json else as_text(report))
    if min_f1 and round(report["macro_f1"], 9) < min_f1:
        complain(f"the macro F1 is {report['macro_f1']:.4f}, below --min-f1 {min_f1:g}")
        raise typer.Exit(EXIT_BELOW_BAR)
