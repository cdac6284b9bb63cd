"""Keeps web pages from elsewhere away from the daemon, those that rebind their DNS name included."""

import re

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from gestured.settings import is_loopback

_AUTHORITY = r"(?:(?P<name>[\w.]+)|\[(?P<ipv6>[\da-fA-F:]+)\])(?::\d{1,5})?"
_HOST = re.compile(_AUTHORITY, re.ASCII)
_ORIGIN = re.compile(f"https?://{_AUTHORITY}", re.ASCII)


def refusal(headers: Headers) -> str | None:
    """Why a request with these headers is refused, if it is."""
    if not all(_names_loopback(_HOST, host) for host in headers.getlist("host") or [""]):
        return "The Host header is not loopback. Connect to 127.0.0.1, [::1] or localhost."
    if not all(_names_loopback(_ORIGIN, origin) for origin in headers.getlist("origin")):
        return "The Origin header is not loopback. Serve the page from 127.0.0.1, [::1] or localhost."
    return None


def _names_loopback(pattern: re.Pattern[str], value: str) -> bool:
    match = pattern.fullmatch(value)
    return match is not None and is_loopback(match["name"] or match["ipv6"])


class Guard:
    """Middleware for HTTP and WebSockets alike."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        reason = scope["type"] != "lifespan" and refusal(Headers(scope=scope))
        handler = PlainTextResponse(f"{reason}\n", 403) if reason else self._app
        await handler(scope, receive, send)
