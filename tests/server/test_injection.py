import json
from concurrent.futures import ThreadPoolExecutor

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
        (b'{"gesture": "swipe_left", "hold_s": 1}', 400, "hold_s is for the gesture pinch"),
        (b'{"gesture": "pinch", "hold_s": 99}', 400, "hold_s"),
        (b'{"gesture": "pinch", "dx": 1}', 400, "need hold_s"),
        (b" " * (MAX_BODY_BYTES + 1), 413, "limit"),
    ]:
        answer = open_rig.http.post("/v1/inject", content=body)
        assert (answer.status_code, cause in answer.json()["reason"]) == (status, True), body


def heard(client, count):
    return [json.loads(client.recv()) for _ in range(count)]


def test_a_hold_drags_at_an_even_pace_and_outlasts_the_deadline_for_requests(open_rig, monkeypatch):
    with open_rig.connect("?gestures=swipe_left&events=pinch") as client:
        client.recv()
        monkeypatch.setattr("gestured.server.run.REQUEST_TIMEOUT_S", 1.0)
        assert open_rig.http.get("/healthz").status_code == 200
        assert post(open_rig, gesture="pinch", hold_s=1.28, dx=8, dy=-4).json()["subscribers"] == 1
        phases = [(each["phase"], each["dx"], each["dy"], each["injected"]) for each in heard(client, 18)]
    moves = [("move", step / 2, -step / 4, True) for step in range(1, 17)]
    assert phases == [("down", 0, 0, True), *moves, ("up", 8, -4, True)]


def test_phases_come_one_by_one_and_a_forgotten_press_is_cancelled(open_rig, monkeypatch):
    with open_rig.connect("?events=pinch,hand") as client:
        client.recv()
        assert "Send the phase down first" in post(open_rig, phase="up").json()["reason"]
        for body in ({"present": True}, {"phase": "down"}, {"phase": "move", "dx": 1}, {"phase": "up"}):
            post(open_rig, **body)
        monkeypatch.setattr("gestured.server.runtime.injector.LONGEST_HOLD_S", 0)
        post(open_rig, phase="down")
        assert [(each.get("phase", each["type"]), each.get("dx")) for each in heard(client, 8)] == [
            ("hand", None),
            *[("down", 0), ("gesture", None), ("move", 1), ("up", 1)],
            *[("down", 0), ("gesture", None), ("cancel", 0)],
        ]


def test_with_no_source_a_woken_subscriber_still_falls_asleep(start_rig):
    rig = start_rig(inject=True, opened=False)
    with rig.connect("?wake=double_pinch&awake_s=0.1") as client:
        client.recv()
        assert post(rig, gesture="swipe_left").json()["subscribers"] == 0
        post(rig, gesture="double_pinch")
        assert [each["awake"] for each in heard(client, 2)] == [True, False]


def test_claims_and_a_subscribers_own_settings_hold(open_rig):
    with (
        open_rig.connect("?gestures=double_pinch&exclusive=true") as shell,
        open_rig.connect("?gestures=pinch&events=pinch&threshold=0.9&hand=left") as app,
    ):
        shell.recv(), app.recv()
        bodies = [
            {"gesture": "double_pinch", "hand": "left"},
            {"gesture": "pinch", "hand": "left", "confidence": 0.8},
            {"gesture": "pinch"},
            {"gesture": "pinch", "hand": "left"},
        ]
        assert [post(open_rig, **body).json()["subscribers"] for body in bodies] == [1, 0, 0, 1]


def test_a_stop_does_not_wait_for_a_hold(open_rig):
    with open_rig.connect("?gestures=swipe_left&events=pinch") as client, ThreadPoolExecutor() as pool:
        client.recv()
        answer = pool.submit(post, open_rig, gesture="pinch", hold_s=29)
        assert heard(client, 1)[0]["phase"] == "down"
        open_rig.stop()
        assert (heard(client, 1)[0]["phase"], answer.result().status_code) == ("cancel", 503)
