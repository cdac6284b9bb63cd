"""Options that several commands share. Each is `None` unless given, so that settings keep their order."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from gestured.sources.formats import Format


class Provider(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    QNN = "qnn"
    QNN_EMULATOR = "qnn-emulator"


ConfigOption = Annotated[Path | None, typer.Option("--config", metavar="FILE", help="Settings, as TOML.")]
ModelOption = Annotated[
    Path | None,
    typer.Option("--model", metavar="DIR", help="A model bundle to use in place of the shipped one."),
]
ProviderOption = Annotated[Provider | None, typer.Option("--provider", help="Where the int8 stages run.")]
ThresholdOption = Annotated[
    float | None, typer.Option("--threshold", help="The score that a gesture needs, in place of the model's.")
]
PairingOption = Annotated[
    int | None, typer.Option("--pairing-ms", help="Two pinches within this time are a double pinch.")
]
FormatOption = Annotated[
    Format | None, typer.Option("--format", help="The format of a dump with no header, read as 320x320.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
