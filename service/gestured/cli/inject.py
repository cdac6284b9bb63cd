"""`gestured inject`."""

from typing import Annotated, Any

import typer

from gestured.cli import options
from gestured.cli.connecting import HostOption, PortOption, daemon_at
from gestured.errors import GesturedError

_HANDS = {"hand_in": True, "hand_out": False}


def inject(
    names: Annotated[
        list[str],
        typer.Argument(
            metavar="GESTURE...",
            help="Sent in order. A gesture such as swipe_left; a pinch's down, move, up or cancel; "
            "or hand_in or hand_out.",
        ),
    ],
    hand: Annotated[str, typer.Option("--hand", metavar="left|right", help="The hand to name.")] = "right",
    confidence: Annotated[float, typer.Option("--confidence", help="From 0 to 1.")] = 1.0,
    hold_s: Annotated[float | None, typer.Option("--hold-s", help="Hold each pinch for so long.")] = None,
    dx: Annotated[float | None, typer.Option("--dx", help="Drag rightward, in palm lengths.")] = None,
    dy: Annotated[
        float | None, typer.Option("--dy", help="Drag away from the body, in palm lengths.")
    ] = None,
    host: HostOption = None,
    port: PortOption = None,
    config: options.ConfigOption = None,
) -> None:
    """Send gestures to a running daemon's apps, to test them without a hand."""
    from gestured import client

    def asked(name: str) -> dict[str, Any]:
        if name in _HANDS:
            return {"present": _HANDS[name]}
        if name in ("down", "move", "up", "cancel"):
            return {"phase": name} | ({} if name == "down" else {"dx": dx, "dy": dy})
        held = name == "pinch" and hold_s is not None
        return {"gesture": name} | ({"hold_s": hold_s, "dx": dx, "dy": dy} if held else {})

    requests = [asked(name) for name in names]
    if hold_s is not None and "pinch" not in names:
        raise GesturedError("--hold-s is for a pinch. Try `gestured inject pinch --hold-s 1`")
    if (dx or dy) and not any("dx" in request for request in requests):
        raise GesturedError("--dx and --dy drag a held pinch. Try `gestured inject pinch --hold-s 1 --dx 1`")
    with daemon_at(config, host, port) as (url, token):
        for name, request in zip(names, requests, strict=True):
            count = client.inject(**request, hand=hand, confidence=confidence, url=url, token=token)
            typer.echo(f"{name}: sent to {count} subscriber{'' if count == 1 else 's'}")
