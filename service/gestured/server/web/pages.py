"""The page at `/`, its files, and the JavaScript client."""

from importlib.resources import files
from pathlib import PurePath

from starlette.responses import Response

_PAGE, _CLIENT = files("gestured.server.web") / "page", files("gestured") / "client"
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".ts": "text/plain"}
_HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": (
        "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

PUBLIC = {"Access-Control-Allow-Origin": "*"}
"""For files that hold no secret, and that apps load from whichever origin the guard admits."""

FILES = {
    "/": _PAGE / "index.html",
    "/gestured.js": _CLIENT / "gestured.js",
    "/gestured.d.ts": _CLIENT / "gestured.d.ts",
    **{f"/page/{file.name}": file for file in _PAGE.iterdir() if file.name.endswith((".css", ".js"))},
}


def static(path: str) -> Response:
    file = FILES[path]
    headers = _HEADERS | (PUBLIC if path.startswith("/gestured.") else {})
    return Response(file.read_bytes(), media_type=_MEDIA_TYPES[PurePath(file.name).suffix], headers=headers)
