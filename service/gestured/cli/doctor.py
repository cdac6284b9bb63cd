"""`gestured doctor`."""

import json
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

import typer

from gestured.cli import options
from gestured.errors import GesturedError

if TYPE_CHECKING:
    from gestured.settings import Settings

LISTEN_S = 2.0


class Finding(NamedTuple):
    check: str
    result: Literal["ok", "FAIL", "skip"]
    detail: str


def doctor(
    host: Annotated[str | None, typer.Option("--host", help="The address to check.")] = None,
    port: Annotated[int | None, typer.Option("--port", help="The port to check.")] = None,
    model: options.ModelOption = None,
    provider: options.ProviderOption = None,
    config: options.ConfigOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Check all that the daemon needs, and say how to mend what fails."""
    from gestured.settings import load_settings

    settings = load_settings(config, host=host, port=port, model=model, provider=provider)
    findings = [*_camera_findings(settings), *_model_findings(settings), _check("port", _port, settings)]
    if as_json:
        typer.echo(json.dumps([finding._asdict() for finding in findings], indent=2))
    else:
        for finding in findings:
            typer.echo(f"{finding.result:<4}  {finding.check:<8}  {finding.detail}")
    if failed := [finding.check for finding in findings if finding.result == "FAIL"]:
        raise GesturedError(f"failed: {', '.join(failed)}. The report gives the remedy for each")


def _check(name: str, attempt: Callable[[Settings], str], settings: Settings) -> Finding:
    try:
        return Finding(name, "ok", attempt(settings))
    except GesturedError as error:
        return Finding(name, "FAIL", str(error))


def _camera_findings(settings: Settings) -> list[Finding]:
    from gestured.sources.camera.diagnosis import bus_fault, plugin_fault

    openeb = _check("openeb", _openeb, settings)
    camera = Finding("camera", "skip", "needs the checks above to pass")
    tried = _check("camera", _camera, settings) if openeb.result == "ok" else camera
    if tried.result == "ok":
        return [openeb, tried]
    bus, on_bus = bus_fault()
    causes = [
        Finding(name, "FAIL", fault) if fault else Finding(name, "ok", fine)
        for name, fault, fine in (
            ("plugin", plugin_fault(), "OpenEB has a plugin"),
            (bus.lower(), on_bus, "a camera is there, and this user may open it"),
        )
    ]
    explained = any(cause.detail in tried.detail for cause in causes)
    return [openeb, *causes, camera if explained else tried]


def _model_findings(settings: Settings) -> list[Finding]:
    model = _check("model", _model, settings)
    if model.result != "ok":
        return [model, Finding("provider", "skip", "needs a model")]
    return [model, _check("provider", _provider, settings)]


def _openeb(_: Settings) -> str:
    from gestured.sources.camera.diagnosis import load_hal

    load_hal()
    return "metavision_hal loads"


def _camera(settings: Settings) -> str:
    from gestured.sources.camera.device import Camera
    from gestured.sources.camera.diagnosis import REMEDIES

    with Camera.open(settings.camera) as camera:
        camera.start()
        deadline = time.monotonic() + LISTEN_S
        while camera.read() is None:
            if time.monotonic() > deadline:
                raise GesturedError(f"{camera} opens, but sends nothing. {REMEDIES[camera.setup.bus]}")
            time.sleep(0.01)
        return f"streams from {camera}"


def _model(settings: Settings) -> str:
    from gestured.recognition.models.model import Model

    manifest = Model.load(settings.model, "cpu").manifest
    return f"{manifest.name}: {', '.join(manifest.published)}"


def _provider(settings: Settings) -> str:
    from gestured.recognition.models.model import Model

    model = Model.load(settings.model, settings.provider)
    why = f" ({model.fallback.detail})" if model.fallback else ""
    return f"{settings.provider} runs the model on {model.provider}{why}"


def _port(settings: Settings) -> str:
    from gestured.server.web.listener import authority, listen

    with listen(settings.host, settings.port) as listener:
        return f"{authority(listener)} is free"
