import pytest
from starlette.datastructures import Headers

from gestured.server.guard import refusal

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


@pytest.mark.parametrize("name", LOOPBACK)
def test_loopback_is_allowed_with_no_origin_or_a_loopback_one(name):
    assert refusal(Headers({"host": name})) is None
    for scheme in ("http", "https"):
        assert refusal(Headers({"host": "localhost", "origin": f"{scheme}://{name}"})) is None


@pytest.mark.parametrize("name", ELSEWHERE)
def test_another_host_is_refused_even_if_the_origin_agrees(name):
    assert "Host" in refusal(Headers({"host": name, "origin": f"http://{name}"}))


@pytest.mark.parametrize("origin", [*(f"http://{name}" for name in ELSEWHERE), "null", "", "ftp://localhost"])
def test_another_origin_is_refused(origin):
    assert "Origin" in refusal(Headers({"host": "localhost", "origin": origin}))


def test_a_missing_host_is_refused():
    assert "Host" in refusal(Headers({}))


def test_a_second_header_is_checked_too():
    raw = [(b"host", b"localhost"), (b"origin", b"http://localhost"), (b"origin", b"http://example.com")]
    assert "Origin" in refusal(Headers(raw=raw))
