"""Tells the daemon's own page from the other pages that the guard admits to hear gestures.

Comparing Origin with Host is sound only because the guard has already dealt with rebound names.
"""

from starlette.datastructures import Headers


def is_own_page(headers: Headers) -> bool:
    host = headers.get("host")
    return headers.getlist("origin") in ([f"http://{host}"], [f"https://{host}"])


def is_other_page(headers: Headers) -> bool:
    """Browsers name an origin on every POST and WebSocket, and other programs name none."""
    return "origin" in headers and not is_own_page(headers)
