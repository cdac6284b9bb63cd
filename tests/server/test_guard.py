import pytest
from starlette.requests import HTTPConnection
from websockets.exceptions import InvalidStatus

from gestured.server.web import guard
from gestured.settings import Settings

TOKEN = "0123456789abcdef"

LOOPBACK = ["localhost", "LOCALHOST:8765", "127.0.0.1:8765", "127.0.0.2", "[::1]", "[::1]:3000"]
ELSEWHERE = [
    "",
    "example.com",
    "localhost.example.com",
    "127.0.0.1.example.com:8765",
    "notlocalhost",
    "localhost:80@example.com",
    "example.com@localhost",
    "localhost:8765/path",
    "localhost:port",
    "0.0.0.0",
    "[::]",
    "192.0.2.1",
]


def refusal(*headers, path="/v1/gestures", method="GET", **settings):
    raw = [(name.encode(), value.encode()) for each in headers for name, value in each.items()]
    scope = {"type": "http", "method": method, "path": path, "query_string": b"", "headers": raw}
    refused = guard.refusal(HTTPConnection(scope), Settings(**settings))
    return refused and refused.reason


@pytest.mark.parametrize("name", LOOPBACK)
def test_loopback_is_allowed_with_no_origin_or_a_loopback_one(name):
    assert refusal({"host": name}) is None
    for scheme in ("http", "https"):
        assert refusal({"host": "localhost", "origin": f"{scheme}://{name}"}) is None


@pytest.mark.parametrize("name", ELSEWHERE)
def test_another_host_is_refused_even_if_the_origin_agrees(name):
    assert "Host" in refusal({"host": name, "origin": f"http://{name}"})


@pytest.mark.parametrize("origin", [*(f"http://{name}" for name in ELSEWHERE), "null", "", "ftp://localhost"])
def test_another_origin_is_refused(origin):
    assert "Origin" in refusal({"host": "localhost", "origin": origin})


def test_a_missing_host_is_refused():
    assert "Host" in refusal({})


def test_a_second_header_is_checked_too():
    first = {"host": "localhost", "origin": "http://localhost"}
    assert "Origin" in refusal(first, {"origin": "http://example.com"})


@pytest.mark.parametrize(
    ("origin", "allowed"),
    [
        ("https://app.example", True),
        ("http://app.example", False),
        ("https://app.example:8443", False),
        ("https://app.example.test", False),
        ("https://myapp.example", False),
    ],
)
def test_a_listed_origin_is_matched_whole(origin, allowed):
    reason = refusal({"host": "localhost", "origin": origin}, origins=["https://App.example:443/"])
    assert (reason is None) == allowed


def test_a_refused_origin_is_counted_and_logged_with_the_remedy(rig, caplog):
    with pytest.raises(InvalidStatus, match="403"):
        rig.connect(origin="https://app.example")
    assert "add 'https://app.example' to `origins`" in caplog.text
    assert rig.metric("gestured_refusals_total", cause="origin") == 1


def test_the_token_admits_any_name_and_its_own_page_but_no_other():
    request = {"host": "glasses.example:8765", "authorization": f"bearer {TOKEN}"}
    assert refusal(request, token=TOKEN) is None
    assert refusal(request, {"origin": "http://glasses.example:8765"}, token=TOKEN) is None
    assert "Origin" in refusal(request, {"origin": "http://example.com"}, token=TOKEN)


@pytest.mark.parametrize("offered", ["", "Bearer", f"Bearer {TOKEN}0", f"Basic {TOKEN}", TOKEN, "Bearer é"])
def test_a_wrong_token_is_refused_even_on_loopback(offered):
    assert "token" in refusal({"host": "localhost", "authorization": offered}, token=TOKEN)


def test_only_reading_the_pages_files_needs_no_token():
    host = {"host": "glasses.example"}
    assert refusal(host, path="/page/main.js", token=TOKEN) is None
    assert refusal(host, path="/page/main.js", method="POST", token=TOKEN)
    assert refusal(host, path="/v1/preview.png", token=TOKEN)


def test_the_token_works_in_a_header_or_the_address_and_is_never_logged(start_rig, caplog):
    rig, bearer = start_rig(token=TOKEN), {"Authorization": f"Bearer {TOKEN}"}
    for path in ("/", "/healthz", "/readyz", "/metrics", "/v1/status"):
        assert rig.http.get(path, params={"token": TOKEN[::-1]}).status_code == 401
        assert rig.http.get(path, headers=bearer).status_code == 200
    with pytest.raises(InvalidStatus, match="401"):
        rig.connect()
    with rig.connect(f"?token={TOKEN}") as one, rig.connect(additional_headers=bearer) as other:
        assert all("hello" in client.recv() for client in (one, other))
    assert "The token is missing or wrong" in caplog.text
    assert TOKEN not in caplog.text
    assert TOKEN[::-1] not in caplog.text
