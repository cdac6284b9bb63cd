"""`gestured keys`."""

import signal
import sys
from typing import Annotated, Any

import typer

from gestured.cli import options
from gestured.cli.connecting import HostOption, PortOption, daemon_at
from gestured.errors import GesturedError


def keys(
    entries: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[GESTURE=KEY]...",
            help="Such as pinch=ENTER or swipe_left=CTRL+PAGEUP. hold=KEY keeps a key down during a pinch. "
            "Default: swipes change track, and a pinch plays or pauses.",
        ),
    ] = None,
    wake: Annotated[
        str, typer.Option("--wake", metavar="GESTURE|none", help="Press nothing until this gesture.")
    ] = "double_pinch",
    awake_s: options.AwakeOption = None,
    hand: options.HandOption = None,
    threshold: options.ThresholdOption = None,
    pairing_ms: options.PairingOption = None,
    exclusive: Annotated[
        bool, typer.Option("--exclusive", help="Keep these gestures from other apps.")
    ] = False,
    host: HostOption = None,
    port: PortOption = None,
    config: options.ConfigOption = None,
) -> None:
    """Press keys for a running daemon's gestures, for programs that know only keys."""
    from gestured import client
    from gestured.client.keyboard import HOLD, MEDIA_KEYS, open_keyboard, read_key_map

    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit(0))
    with daemon_at(config, host, port) as (url, token):
        key_map = read_key_map(entries := entries or list(MEDIA_KEYS))
        waking = [] if wake == "none" else [wake]
        if awake_s is not None and not waking:
            raise GesturedError("--awake-s has no effect with --wake none. Leave one of them out")
        # With the wake gesture among them, a double pinch made while awake is not two pinches.
        names = [*("pinch" if name == HOLD else name for name in key_map), *waking]
        parameters: dict[str, Any] = {"wake": next(iter(waking), None), "awake_s": awake_s, "hand": hand}
        parameters |= {"threshold": threshold, "pairing_ms": pairing_ms, "exclusive": exclusive}
        parameters |= {"events": ["pinch"] if HOLD in key_map else []}
        with open_keyboard(key_map) as keyboard:
            for message in client.messages(*names, url=url, token=token, **parameters):
                keyboard.obey(message)
                if isinstance(message, client.HelloMessage):
                    typer.echo(f"{', '.join(entries)}{f'. Asleep until a {wake}' if waking else ''}")
                elif isinstance(message, client.WakeMessage):
                    typer.echo("awake" if message.awake else "asleep")
