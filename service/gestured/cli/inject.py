"""`gestured inject`."""

from typing import Annotated

import typer

from gestured.cli import options


def inject(
    gestures: Annotated[
        list[str], typer.Argument(metavar="GESTURE...", help="Such as swipe_left or pinch, sent in order.")
    ],
    hand: Annotated[str, typer.Option("--hand", metavar="left|right", help="The hand to name.")] = "right",
    confidence: Annotated[float, typer.Option("--confidence", help="From 0 to 1.")] = 1.0,
    host: Annotated[str | None, typer.Option("--host", help="The daemon's. Default: 127.0.0.1.")] = None,
    port: Annotated[int | None, typer.Option("--port", help="The daemon's. Default: 8765.")] = None,
    config: options.ConfigOption = None,
) -> None:
    """Send gestures to a running daemon's apps, to test them without a hand."""
    from gestured import client
    from gestured.settings import load_settings

    settings = load_settings(config, host=host, port=port)
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    url = f"http://[{host}]:{settings.port}" if ":" in host else f"http://{host}:{settings.port}"
    token = settings.token.get_secret_value() if settings.token else None
    for gesture in gestures:
        count = client.inject(gesture, hand=hand, confidence=confidence, url=url, token=token)
        typer.echo(f"{gesture}: sent to {count} subscriber{'' if count == 1 else 's'}")
