import json

import pytest

from gestured.server.web.injection import MAX_BODY_BYTES


@pytest.fixture
def open_rig(start_rig):
    return start_rig(inject=True)


def post(rig, origin=None, **body):
    return rig.http.post("/v1/inject", json=body, headers={"origin": origin} if origin else {})


def test_injection_is_off_unless_asked_for(rig):
    answer = post(rig, gesture="pinch")
    assert (answer.status_code, "--inject" in answer.json()["reason"]) == (403, True)


def test_an_injected_gesture_says_so_and_is_not_counted_as_recognised(open_rig):
    with open_rig.connect() as client:
        client.recv()
        open_rig.play("L")
        open_rig.settle()
        assert post(open_rig, gesture="pinch", hand="left", confidence=0.7).json()["subscribers"] == 1
        real, injected = json.loads(client.recv()), json.loads(client.recv())
    assert "injected" not in real
    changed = {"seq": 2, "gesture": "pinch", "hand": "left", "confidence": 0.7, "injected": True}
    assert injected == real | changed | {"unix_ms": injected["unix_ms"]}
    assert open_rig.metric("gestured_gestures_total", gesture="pinch") == 0


def test_filters_hold_and_a_double_pinch_is_two_immediate_pinches(open_rig):
    with open_rig.connect("?gestures=pinch") as client:
        client.recv()
        assert post(open_rig, gesture="swipe_left").json()["subscribers"] == 0
        post(open_rig, gesture="double_pinch")
        assert [json.loads(client.recv())["gesture"] for _ in range(2)] == ["pinch", "pinch"]


def test_no_page_but_the_daemons_own_may_inject(open_rig):
    own = "http://{}:{}".format(*open_rig.address)
    origins = [own, "http://127.0.0.1:5173", "https://example.com", "null"]
    assert [post(open_rig, origin, gesture="pinch").status_code for origin in origins] == [200, 403, 403, 403]


def test_a_bad_body_is_refused_with_its_cause(open_rig):
    for body, status, cause in [
        (b"pinch", 400, "Invalid JSON"),
        (b"\xff", 400, "Invalid JSON"),
        (b"{}", 400, "give one of gesture, phase and present"),
        (b'{"gesture": "wave"}', 400, "Use one of swipe_left"),
        (b'{"gesture": "pinch", "hand": "third"}', 400, "hand"),
        (b'{"gesture": "pinch", "confidence": NaN}', 400, "confidence"),
        (b" " * (MAX_BODY_BYTES + 1), 413, "limit"),
    ]:
        answer = open_rig.http.post("/v1/inject", content=body)
        assert (answer.status_code, cause in answer.json()["reason"]) == (status, True), body
