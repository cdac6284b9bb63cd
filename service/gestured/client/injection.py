"""Asks the daemon to publish what no hand did."""

import json
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

from gestured.client.address import DEFAULT_URL, Address, ClientError
from gestured.protocol import LONGEST_HOLD_S, Phase

TIMEOUT_S = 10.0


def inject(
    gesture: str | None = None,
    *,
    hand: str = "right",
    confidence: float = 1.0,
    hold_s: float | None = None,
    dx: float | None = None,
    dy: float | None = None,
    phase: Phase | None = None,
    present: bool | None = None,
    url: str = DEFAULT_URL,
    token: str | None = None,
) -> int:
    """Inject a gesture, one `phase` of a pinch, or a hand's being `present`. Returns how many were sent it.

    With `hold_s`, a pinch is held and dragged to `dx` and `dy`, and the call returns after its release.
    """
    daemon = Address(url, token)
    address = daemon.of("http", "/v1/inject")
    asked = {"gesture": gesture, "phase": phase, "present": present, "hand": hand, "confidence": confidence}
    asked |= {"hold_s": hold_s, "dx": dx, "dy": dy}
    body = json.dumps({name: value for name, value in asked.items() if value is not None}).encode()
    request = Request(address, body, {"Content-Type": "application/json", **daemon.headers})
    timeout_s = TIMEOUT_S + (LONGEST_HOLD_S if hold_s else 0)
    try:
        with build_opener(ProxyHandler({})).open(request, timeout=timeout_s) as response:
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
    except ValueError, KeyError, TypeError:
        return text.strip()[:200]
