"""Where the daemon is, and how a client proves that it may connect."""

import re
from typing import Literal
from urllib.parse import urlsplit

from gestured.errors import GesturedError

DEFAULT_URL = "http://127.0.0.1:8765"


class ClientError(GesturedError):
    """The daemon refused, or was asked for in a way that trying again will not mend."""


def endpoint(url: str, scheme: Literal["http", "ws"], path: str) -> str:
    """The URL of `path` on the daemon, given any of the daemon's addresses."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https", "ws", "wss") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise ClientError(f"{url!r} is not the address of a daemon. Write it like {DEFAULT_URL}")
    secure = "s" if parts.scheme in ("https", "wss") else ""
    return f"{scheme}{secure}://{parts.netloc}{path}"


def credentials(token: str | None) -> dict[str, str]:
    if token and not re.fullmatch(r"[!-~]+", token):
        raise ClientError("the token holds a space, a line break or a letter beyond ASCII. Copy it again")
    return {"Authorization": f"Bearer {token}"} if token else {}
