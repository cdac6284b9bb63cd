"""Who may connect: holders of the token if there is one, else this machine, and never a foreign web page."""

import logging
import re
from dataclasses import dataclass
from secrets import compare_digest

from starlette.datastructures import Headers
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from gestured.server.web.own_origin import is_own_page
from gestured.settings import Settings, is_loopback

_AUTHORITY = r"(?:(?P<name>[\w.]+)|\[(?P<ipv6>[\da-fA-F:]+)\])(?::\d{1,5})?"
_HOST = re.compile(_AUTHORITY, re.ASCII)
_ORIGIN = re.compile(f"https?://{_AUTHORITY}", re.ASCII)
_PAGE_FILE = re.compile(r"(?!/v1/)[\w/.-]+\.(?:css|html|ico|js|mjs|png|svg)", re.ASCII)
_SHOWN_CHARACTERS = 100

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Refusal:
    status: int
    cause: str
    reason: str


def refusal(request: HTTPConnection, settings: Settings) -> Refusal | None:
    """Why a request is refused, if it is."""
    headers = request.headers
    if settings.token is None:
        # A page that rebinds its DNS name to this machine still sends that name. With a token it lacks that.
        if not all(_names_loopback(_HOST, host) for host in headers.getlist("host") or [""]):
            advice = "Connect to 127.0.0.1, [::1] or localhost, or set `token` to allow other names."
            return Refusal(403, "host", f"The Host header is not loopback. {advice}")
    elif not _is_page_file(request) and not _holds(request, settings.token.get_secret_value()):
        advice = "Send `Authorization: Bearer TOKEN`, or add ?token=TOKEN to the address."
        return Refusal(401, "token", f"The token is missing or wrong. {advice}")
    return _refusal_of_origin(headers, settings)


def _refusal_of_origin(headers: Headers, settings: Settings) -> Refusal | None:
    if is_own_page(headers):
        return None
    for origin in headers.getlist("origin"):
        if origin.lower() not in settings.origins and not _names_loopback(_ORIGIN, origin):
            shown = ascii(origin[:_SHOWN_CHARACTERS])
            advice = (
                "That is a file or a sandbox: serve the page from 127.0.0.1."
                if origin == "null"
                else f"If you trust that site, add {shown} to `origins` in the config, and reload."
            )
            return Refusal(403, "origin", f"The Origin {shown} is not allowed. {advice}")
    return None


def _names_loopback(pattern: re.Pattern[str], value: str) -> bool:
    match = pattern.fullmatch(value)
    return match is not None and is_loopback(match["name"] or match["ipv6"])


def _is_page_file(request: HTTPConnection) -> bool:
    """A browser sends no token for a page's scripts and styles, which are the same on every device."""
    return request.scope.get("method") == "GET" and _PAGE_FILE.fullmatch(request.scope["path"]) is not None


def _holds(request: HTTPConnection, token: str) -> bool:
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    offered = bearer.strip() if scheme.lower() == "bearer" else request.query_params.get("token", "")
    return compare_digest(offered.encode(errors="replace"), token.encode())


class Guard:
    """Middleware for HTTP and WebSockets alike. It follows the settings of the daemon in the app's state."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        handler, daemon = self._app, scope["app"].state.daemon
        if scope["type"] != "lifespan" and (refused := refusal(HTTPConnection(scope), daemon.settings)):
            daemon.metrics.refusals.labels(refused.cause).inc()
            log.warning("refused %s: %s", (scope.get("client") or ["a client"])[0], refused.reason)
            headers = _challenge(Headers(scope=scope), daemon.settings) if refused.status == 401 else None
            handler = PlainTextResponse(f"{refused.reason}\n", refused.status, headers)
        await handler(scope, receive, send)


def _challenge(headers: Headers, settings: Settings) -> dict[str, str]:
    """A page that the right token would admit may read this refusal, so that it can stop trying."""
    readable = {} if _refusal_of_origin(headers, settings) else {"Access-Control-Allow-Origin": "*"}
    return {"WWW-Authenticate": "Bearer", **readable}
