"""What the commands that are clients of a running daemon share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from gestured.errors import GesturedError

HostOption = Annotated[str | None, typer.Option("--host", help="The daemon's. Default: 127.0.0.1.")]
PortOption = Annotated[int | None, typer.Option("--port", help="The daemon's. Default: 8765.")]


@contextmanager
def daemon_at(config: Path | None, host: str | None, port: int | None) -> Iterator[tuple[str, str | None]]:
    """The URL and token of the daemon that has these settings. Its refusals become the command's errors."""
    from gestured.client import ClientError
    from gestured.settings import load_settings

    settings = load_settings(config, host=host, port=port)
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    url = f"http://[{host}]:{settings.port}" if ":" in host else f"http://{host}:{settings.port}"
    try:
        yield url, settings.token.get_secret_value() if settings.token else None
    except ClientError as error:
        raise GesturedError(str(error)) from None
