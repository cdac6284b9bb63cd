"""`gestured config`."""

import json
from typing import Annotated, Any

import typer

from gestured.cli import options


def config(
    config: options.ConfigOption = None,
    as_json: options.JsonOption = False,
    quiet: Annotated[bool, typer.Option("--quiet", help="Only check.")] = False,
) -> None:
    """Check the settings and their model, and print them with where each was set."""
    from gestured.recognition.models.model import Model
    from gestured.settings import dotted, load_with_sources

    settings, sources = load_with_sources(config)
    # On the CPU, so that the check takes nothing from a daemon that is using the NPU.
    model = Model.load(settings.model, "cpu")
    if quiet:
        return
    values = settings.model_dump(mode="json")
    if as_json:
        typer.echo(json.dumps(values, indent=2))
        return
    for key, value in dotted(values).items():
        line = f"# {key} is not set" if value is None else f"{key} = {_as_toml(value)}"
        typer.echo(f"{line:<36}  # from {sources[key]}" if key in sources else line)
    typer.echo(
        f"# The model {model.manifest.name!r} is sound. Its own threshold is {model.manifest.threshold}."
    )


def _as_toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_as_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)
