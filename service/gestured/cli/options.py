"""Options that several commands share. Each is `None` unless given, so that settings keep their order."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from gestured.sources.formats import Format


class Provider(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    QNN = "qnn"
    QNN_EMULATOR = "qnn-emulator"


MAX_SIDE = 2048
"""The event formats have 11 bits for x and y."""


def _parse_size(text: str) -> tuple[int, int]:
    sides = re.fullmatch(r"\s*([0-9]{1,4})\s*[xX\u00d7]\s*([0-9]{1,4})\s*", text)
    if not sides or not all(1 <= int(side) <= MAX_SIDE for side in sides.groups()):
        raise typer.BadParameter(
            f"{text!r} is no size; give 1 to {MAX_SIDE} pixels each way, such as 320x320"
        )
    return int(sides[1]), int(sides[2])


ConfigOption = Annotated[Path | None, typer.Option("--config", metavar="FILE", help="Settings, as TOML.")]
ModelOption = Annotated[
    Path | None,
    typer.Option("--model", metavar="DIR", help="A bundle's folder, or a shipped model's name."),
]
ProviderOption = Annotated[Provider | None, typer.Option("--provider", help="Where the int8 stages run.")]
ThresholdOption = Annotated[
    float | None, typer.Option("--threshold", help="The score that a gesture needs, in place of the model's.")
]
PairingOption = Annotated[
    int | None, typer.Option("--pairing-ms", help="Two pinches within this time are a double pinch.")
]
GesturesOption = Annotated[
    str | None, typer.Option("--gestures", metavar="A,B", help="Only these gestures, as a subscriber asks.")
]
HandOption = Annotated[
    str | None, typer.Option("--hand", metavar="left|right|both", help="Only this hand's gestures.")
]
WakeOption = Annotated[
    str | None, typer.Option("--wake", metavar="GESTURE", help="Send nothing until this gesture is made.")
]
AwakeOption = Annotated[
    float | None,
    typer.Option(
        "--awake-s", metavar="SECONDS", help="With --wake: sleep again after this long with no gesture."
    ),
]
EventsOption = Annotated[
    str | None,
    typer.Option("--events", metavar="pinch,hand", help="Add a pinch's phases, or hands coming and going."),
]
FormatOption = Annotated[
    Format | None, typer.Option("--format", help="The format of a dump with no header, read as 320x320.")
]
# A width and a height, or None. Typer would take the annotation `tuple` for two arguments.
SizeOption = Annotated[
    Any,
    typer.Option(
        "--size", metavar="WxH", parser=_parse_size, help="The sensor's size, whatever a header says."
    ),
]
StartOption = Annotated[float | None, typer.Option("--start", metavar="SECONDS", help="Begin at this time.")]
EndOption = Annotated[float | None, typer.Option("--end", metavar="SECONDS", help="Stop at this time.")]
ForceOption = Annotated[bool, typer.Option("--force", help="Replace the file to write if it exists.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
