"""Asks the daemon to publish a gesture that no hand made."""

import json
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

from gestured.client.address import DEFAULT_URL, ClientError, credentials, endpoint

TIMEOUT_S = 10.0


def inject(
    gesture: str,
    *,
    hand: str = "right",
    confidence: float = 1.0,
    url: str = DEFAULT_URL,
    token: str | None = None,
) -> int:
    """Inject a gesture, and return how many subscribers were sent it."""
    address = endpoint(url, "http", "/v1/inject")
    body = json.dumps({"gesture": gesture, "hand": hand, "confidence": confidence}).encode()
    request = Request(address, body, {"Content-Type": "application/json", **credentials(token)})
    try:
        with build_opener(ProxyHandler({})).open(request, timeout=TIMEOUT_S) as response:
            return int(json.load(response)["subscribers"])
    except HTTPError as error:
        with error:
            raise ClientError(f"{address} answered {error.code}: {_reason(error)}") from None
    except (OSError, HTTPException, ValueError, KeyError) as error:
        raise ClientError(
            f"no daemon answers at {address}: {getattr(error, 'reason', error)}. "
            "Start `gestured demo`, or give the daemon's address"
        ) from None


def _reason(error: HTTPError) -> str:
    text = error.read(4096).decode(errors="replace")
    try:
        return str(json.loads(text)["reason"])
    except (ValueError, KeyError, TypeError):
        return text.strip()[:200]
