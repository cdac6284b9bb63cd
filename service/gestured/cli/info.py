"""`gestured info`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from gestured.cli.console import warn_of_damage
from gestured.cli.options import FormatOption, JsonOption


def info(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A .raw, .dat or .csv recording.")],
    format: FormatOption = None,
    as_json: JsonOption = False,
) -> None:
    """Describe a recording, and any damage in it."""
    from gestured.sources.raw import RawRecording

    recording = RawRecording(file, format)
    count = first_us = last_us = 0
    for events in recording:
        earliest_us, latest_us = int(events["t"].min()), int(events["t"].max())
        first_us = min(first_us, earliest_us) if count else earliest_us
        last_us = max(last_us, latest_us) if count else latest_us
        count += len(events)
    duration_us = last_us - first_us
    if as_json:
        facts = {
            "format": recording.format,
            "width": recording.width,
            "height": recording.height,
            "events": count,
            "duration_us": duration_us,
            "damage": {kind: number for kind, number in asdict(recording.damage).items() if number},
        }
        typer.echo(json.dumps(facts))
    else:
        rate = f" ({count / duration_us:.3g} Mev/s)" if duration_us else ""
        typer.echo(
            f"format    {recording.format}\n"
            f"sensor    {recording.width}x{recording.height}\n"
            f"events    {count:,}{rate}\n"
            f"duration  {duration_us / 1e6:.3f} s\n"
            f"damage    {recording.damage}"
        )
    warn_of_damage(recording)
