"""Where the daemon is, and how a client proves that it may connect."""

import re
from typing import Literal
from urllib.parse import parse_qsl, urlsplit

DEFAULT_URL = "http://127.0.0.1:8765"


class ClientError(Exception):
    """The daemon refused, or was asked for in a way that trying again will not mend."""


class Address:
    """Any of the daemon's URLs. A token in its query goes into `headers`, and the rest into `query`."""

    def __init__(self, url: str, token: str | None) -> None:
        try:
            parts = urlsplit(url)
            usable = parts.scheme in ("http", "https", "ws", "wss") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable:
            shown = url.partition("?")[0]
            raise ClientError(f"{shown!r} is not the address of a daemon. Write it like {DEFAULT_URL}")
        self._rest = f"{'s' if parts.scheme in ('https', 'wss') else ''}://{parts.netloc}"
        query = parse_qsl(parts.query, keep_blank_values=True)
        self.query = [(name, value) for name, value in query if name != "token"]
        token = token or dict(query).get("token")
        if token and not re.fullmatch(r"[!-~]+", token):
            raise ClientError("the token holds a space, a line break or a letter beyond ASCII. Copy it again")
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}

    def of(self, scheme: Literal["http", "ws"], path: str) -> str:
        return f"{scheme}{self._rest}{path}"
