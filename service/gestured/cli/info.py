"""`gestured info`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gestured.cli.console import warn_of_damage
from gestured.cli.options import FormatOption, JsonOption, SizeOption

if TYPE_CHECKING:
    from gestured.recognition.survey import SensorFigures


def info(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A recording or a video.")],
    format: FormatOption = None,
    size: SizeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Describe a recording, its sensor's noise, and any damage in it."""
    from gestured.recognition.survey import SensorFigures, SensorSurvey
    from gestured.sources.recording import open_recording

    recording = open_recording(file, format, size)
    survey = SensorSurvey(recording.width, recording.height)
    for events in recording:
        survey.add(events)
    # A video has no sensor to describe, and makes no events while its picture is still.
    is_video = recording.format == "video"
    figures = SensorFigures() if is_video else survey.figures()
    duration_us = recording.duration_us if is_video else survey.duration_us
    jumps, jumped_us = (0, 0) if is_video else (survey.forward_jumps, survey.jumped_us)
    if as_json:
        facts = {
            "format": recording.format,
            "width": recording.width,
            "height": recording.height,
            "events": survey.events,
            "duration_us": duration_us,
            "damage": {kind: number for kind, number in asdict(recording.damage).items() if number},
            "forward_jumps": jumps,
            "jumped_us": jumped_us,
            "noise_hz_per_pixel": _rounded(figures.noise_hz_per_pixel),
            "hot_pixels": None if figures.hot_pixels is None else len(figures.hot_pixels),
            "hot_share": _rounded(figures.hot_share),
            "flicker_hz": figures.flicker_hz,
        }
        typer.echo(json.dumps(facts))
    else:
        rate = f" ({survey.events / duration_us:.3g} Mev/s)" if duration_us else ""
        lines = {
            "format": recording.format,
            "sensor": f"{recording.width}x{recording.height}",
            "events": f"{survey.events:,}{rate}",
            "duration": f"{duration_us / 1e6:.3f} s",
            "forward jumps": f"{jumps:,}, of {jumped_us / 1e6:.3f} s in all" if jumps else "none",
            **({} if is_video else _sensor_lines(figures)),
            "damage": recording.damage,
        }
        typer.echo("\n".join(f"{name:15}{value}" for name, value in lines.items()))
    warn_of_damage(recording)


def _sensor_lines(figures: SensorFigures) -> dict[str, str]:
    if figures.hot_pixels is None:
        return {"noise": "unknown: too few events"}
    hot = f"{len(figures.hot_pixels)}, with {figures.hot_share:.1%} of the events"
    return {
        "noise": f"{figures.noise_hz_per_pixel:.3g} Hz a pixel",
        "hot pixels": hot if figures.hot_pixels else "none",
        "flicker": f"{figures.flicker_hz:g} Hz" if figures.flicker_hz else "none",
    }


def _rounded(value: float | None) -> float | None:
    return None if value is None else float(f"{value:.3g}")
