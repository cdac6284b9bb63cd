"""The parameters of `/v1/gestures`, over a real socket."""

import json
from contextlib import ExitStack

import pytest
from websockets.exceptions import ConnectionClosed

from gestured.sources.source import Interrupted, Waiting
from tests.scripts import readings


def told(client):
    """All until the close, but for `hello` and `status`."""
    names = []
    with pytest.raises(ConnectionClosed):
        while True:
            message = json.loads(client.recv())
            if message["type"] not in ("hello", "status"):
                names.append(
                    next(message[key] for key in ("gesture", "phase", "awake", "present") if key in message)
                )
    return names


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("treshold=0.9", "unknown parameter 'treshold': use gestures, threshold"),
        ("threshold=2", "threshold cannot be '2'"),
        ("threshold=nan", "threshold cannot be 'nan'"),
        ("threshold=", "threshold cannot be ''"),
        ("threshold=0.5&threshold=0.9", "'threshold' has two values"),
        ("pairing_ms=-1", "pairing_ms cannot be"),
        ("hand=third", "hand cannot be 'third'"),
        ("wake=wave", "wake cannot be 'wave': use swipe_left"),
        ("wake=pinch&awake_s=0", "awake_s cannot be '0'"),
        ("awake_s=3", "awake_s has no effect without wake"),
        ("events=pinch,foot", "events cannot be 'foot'"),
        ("exclusive=perhaps", "exclusive cannot be"),
    ],
)
def test_a_bad_parameter_closes_with_its_name(rig, query, cause):
    with rig.connect(f"?{query}") as client, pytest.raises(ConnectionClosed) as closed:
        client.recv()
    assert (closed.value.rcvd.code, cause in closed.value.rcvd.reason) == (1008, True)
    assert rig.http.get("/v1/status").json()["clients"] == 0


def test_each_connection_gets_what_it_asked_for(rig):
    expected = {
        "": ["double_pinch", "swipe_right"],
        "threshold=0.5": ["swipe_left", "double_pinch", "swipe_right"],
        "threshold=0.99&hand=left": [],
        "pairing_ms=80": ["pinch", "pinch", "swipe_right"],
        "wake=double_pinch&awake_s=0.4": [True, "swipe_right", False],
        "gestures=swipe_left&events=pinch&events=hand": ["down", True, "up", "down", "up", False],
    }
    with ExitStack() as stack:
        clients = {query: stack.enter_context(rig.connect(f"?{query}")) for query in expected}
        for client in clients.values():
            client.recv()
        rig.play("l.P.P.R........")
        rig.end()
        assert {query: told(client) for query, client in clients.items()} == expected


def test_a_subscriber_can_outrank_the_daemons_hand(start_rig):
    rig = start_rig(hand="right")
    with rig.connect() as plain, rig.connect("?hand=both") as both:
        plain.recv(), both.recv()
        rig.play("L.", readings(".R", hand="left", track=1))
        rig.end()
        assert (told(plain), told(both)) == (["swipe_left"], ["swipe_left", "swipe_right"])


def test_a_claim_ends_with_its_connection_and_is_still_counted(rig):
    with rig.connect("?gestures=pinch") as app:
        app.recv()
        with rig.connect("?gestures=double_pinch&exclusive=true") as shell:
            shell.recv()
            rig.play("P.P.")
            assert json.loads(shell.recv())["gesture"] == "double_pinch"
            assert rig.http.get("/v1/status").json()["claimed"] == ["double_pinch"]
        while rig.http.get("/v1/status").json()["claimed"]:
            pass
        rig.play("P.")
        rig.end()
        assert told(app) == ["pinch"]
    assert rig.metric("gestured_gestures_total", gesture="double_pinch") == 1


@pytest.mark.parametrize(
    "mishap",
    [
        pytest.param(lambda rig: rig.give(Waiting("unplugged")), id="the camera stops"),
        pytest.param(lambda rig: rig.give(Interrupted(0)), id="events are dropped"),
        pytest.param(lambda rig: rig.reload(threshold=0.7), id="new settings"),
        pytest.param(lambda rig: rig.reload(type(rig.daemon.pipeline.reader)()), id="a new model"),
        pytest.param(lambda rig: rig.end(), id="the recording ends"),
        pytest.param(lambda rig: rig.end(ZeroDivisionError()), id="the pipeline fails"),
        pytest.param(lambda rig: rig.stop(), id="the daemon stops"),
    ],
)
def test_a_hold_is_cancelled_once_when(rig, mishap):
    with rig.connect("?gestures=swipe_left&events=pinch") as client:
        client.recv()
        rig.play("P==")
        rig.settle()
        mishap(rig)
        assert [json.loads(client.recv())["phase"] for _ in range(2)] == ["down", "cancel"]
        rig.play("=.")
        rig.end()
        assert told(client) == []


def test_a_reload_that_changes_nothing_keeps_the_hold(rig):
    with rig.connect("?gestures=swipe_left&events=pinch") as client:
        client.recv()
        rig.play("P==")
        rig.settle()
        rig.reload(log_level="debug")
        rig.play("=.")
        rig.end()
        assert told(client) == ["down", "up"]


def test_a_lost_camera_puts_a_subscriber_to_sleep(rig):
    with rig.connect("?wake=swipe_left") as client:
        client.recv()
        rig.play("L")
        rig.give(Waiting("unplugged"))
        rig.open()
        rig.play("R")
        rig.end()
        assert told(client) == [True, False]
