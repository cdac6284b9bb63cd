"""`gestured score`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gestured.cli import options
from gestured.cli.console import EXIT_BELOW_BAR, complain, warn_of_damage
from gestured.cli.progress import Progress, ProgressOption
from gestured.errors import GesturedError

if TYPE_CHECKING:
    from gestured.tools.evaluation import LabelledRecording


def score(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH", help="Recordings, videos or folders, with NAME.labels.csv by each."),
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
    gestures: options.GesturesOption = None,
    hand: options.HandOption = None,
    wake: options.WakeOption = None,
    awake_s: options.AwakeOption = None,
    config: options.ConfigOption = None,
) -> None:
    """Score the gestures in recordings against their labels."""
    from gestured.recognition.models.model import Model
    from gestured.settings import load_settings
    from gestured.sources.recording import open_recording
    from gestured.tools.evaluation import THRESHOLDS, Evaluation, LabelledRecording, evaluate
    from gestured.tools.folders import find_recordings, unused_labels
    from gestured.tools.labels import labels_path, read_labels
    from gestured.tools.replay import check_sensor
    from gestured.tools.reports.figures import full_report

    if min_f1 is not None and not 0 <= min_f1 <= 1:
        raise GesturedError(f"--min-f1 cannot be {min_f1:g}; give a share from 0 to 1, such as 0.8")
    files = find_recordings(paths)
    settings = load_settings(
        config, model=model, provider=provider, threshold=threshold, pairing_ms=pairing_ms
    )
    subscription = settings.subscription(gestures=gestures, hand=hand, wake=wake, awake_s=awake_s)
    evaluations = [
        Evaluation(Model.load(folder, settings.provider), subscription, THRESHOLDS if sweep else ())
        for folder in ([settings.model, compare] if compare else [settings.model])
    ]
    names = dict.fromkeys(name for each in evaluations for name in each.manifest.published)
    # Headers and labels come first, so that a fault in the last file does not cost a whole run.
    takes = [
        LabelledRecording(file, open_recording(file, format, size), read_labels(labels_path(file), names))
        for file in files
    ]
    for take in takes:
        check_sensor(take.recording, evaluations[0].reader)
    if min_f1 and not any(evaluations[0].wanted(take.labels) for take in takes):
        raise GesturedError("no gesture is labelled, so there is no F1; add labels, or leave out --min-f1")
    for stray in unused_labels(paths, files):
        complain(f"warning: {stray} is not scored, as no recording of its name lies beside it")
    with Progress(len(takes), show_progress) as progress:
        for take in takes:
            evaluate(take, evaluations, progress.follow)
            progress.clear()
            warn_of_damage(take.recording)
            _warn_of_labels_outside(take)
    report = full_report(*evaluations)
    if as_json:
        typer.echo(json.dumps(report))
    else:
        from gestured.tools.reports.tables import as_text

        typer.echo(as_text(report))
    if min_f1 and round(report["macro_f1"], 9) < min_f1:
        complain(f"the macro F1 is {report['macro_f1']:.4f}, below --min-f1 {min_f1:g}")
        raise typer.Exit(EXIT_BELOW_BAR)


def _warn_of_labels_outside(take: LabelledRecording) -> None:
    if count := sum(take.outside(label) is not None for label in take.labels):
        start_s, end_s = take.recording.start_us / 1e6, take.recording.end_us / 1e6
        complain(
            f"warning: {take.file} starts at {start_s:.2f} s and ends at {end_s:.2f} s. Labels beyond that "
            f"count as missed: {count}. Check that their times are microseconds, and that the file is whole"
        )
