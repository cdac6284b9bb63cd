import json
import socket

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

import gestured
from gestured.server.run import MAX_MESSAGE_BYTES
from gestured.server.runtime.subscriber import MAX_QUEUED


def receive(client):
    return json.loads(client.recv())


def gestures_to_the_end(client):
    messages = [json.loads(text) for text in client]
    assert (messages[-1]["source"], client.close_code) == ("ended", 1000)
    return [(each["seq"], each["gesture"]) for each in messages if each["type"] == "gesture"]


def close_of(client):
    with pytest.raises(ConnectionClosed) as closed:
        while True:
            client.recv()
    return closed.value.rcvd


def test_hello_comes_first_and_nothing_old_follows(rig):
    rig.play("L")
    rig.settle()
    with rig.connect() as client:
        assert receive(client) == {
            "type": "hello",
            "protocol": 1,
            "version": gestured.__version__,
            "model": "scripted",
            "gestures": ["swipe_left", "swipe_right", "pinch", "double_pinch"],
            "source": "streaming",
        }
        rig.play("R")
        message = receive(client)
    assert message.pop("unix_ms") > 1.7e12
    assert message == {
        "type": "gesture",
        "seq": 1,
        "gesture": "swipe_right",
        "confidence": 0.9,
        "hand": "right",
        "t_us": 160_000,
    }


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", ["swipe_left", "double_pinch"]),
        ("?gestures=pinch", ["pinch", "pinch"]),
        ("?gestures=pinch,double_pinch", ["double_pinch"]),
        ("?gestures=double_pinch", ["double_pinch"]),
        ("?gestures=pinch,%20swipe_left", ["swipe_left", "pinch", "pinch"]),
        ("?gestures=swipe_left&gestures=swipe_right", ["swipe_left"]),
    ],
)
def test_a_filter_picks_gestures_and_without_double_pinch_each_pinch_comes_at_once(rig, query, expected):
    with rig.connect(query) as client:
        receive(client)
        rig.play("L")
        rig.play("P.P")
        rig.end()
        assert gestures_to_the_end(client) == list(enumerate(expected, 1))


@pytest.mark.parametrize("name", ["wave", "", "%F0%9F%91%8B" * 100], ids=["unknown", "empty", "long"])
def test_an_unknown_gesture_is_refused_in_the_close_reason(rig, name):
    with rig.connect(f"?gestures=pinch,{name}") as client:
        close = close_of(client)
    assert close.code == 1008
    assert close.reason.startswith("unknown gesture")


def test_a_burst_longer_than_the_queue_reaches_a_client_that_reads(rig):
    count = MAX_QUEUED * 2
    with rig.connect(max_queue=None) as client:
        receive(client)
        rig.play("L." * count)
        rig.end()
        assert gestures_to_the_end(client) == list(enumerate(["swipe_left"] * count, 1))
    assert rig.outcome.result() is None


def test_a_client_that_stops_reading_is_dropped_and_delays_no_other(rig):
    narrow = socket.socket()
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    narrow.connect(rig.address)
    with rig.connect(sock=narrow, max_queue=1, close_timeout=0) as stalled, rig.connect() as healthy:
        receive(stalled), receive(healthy)
        seq = 0
        while not rig.metric("gestured_slow_clients_closed_total"):
            assert seq < 50 * MAX_QUEUED
            rig.play("LR" * 50)
            assert [receive(healthy)["seq"] for _ in range(100)] == list(range(seq + 1, seq + 101))
            seq += 100
        assert rig.metric("gestured_clients") == 1
        healthy.close()
        rig.stop()
        assert rig.outcome.result() is None


def test_clients_past_the_limit_are_told_to_try_later(start_rig):
    rig = start_rig(max_clients=1)
    with rig.connect() as first:
        receive(first)
        with rig.connect() as second:
            close = close_of(second)
        assert (close.code, "max_clients" in close.reason) == (1013, True)
        rig.play("L")
        assert receive(first)["gesture"] == "swipe_left"


def test_a_client_that_leaves_frees_its_place(rig):
    with rig.connect() as client:
        receive(client)
        assert rig.http.get("/v1/status").json()["clients"] == 1
    while rig.http.get("/v1/status").json()["clients"]:
        pass
    assert not rig.daemon.hub.occupied.is_set()


def test_what_a_client_sends_is_ignored_up_to_the_limit(rig):
    with rig.connect() as client:
        receive(client)
        client.send("x" * MAX_MESSAGE_BYTES)
        client.ping().wait()
        rig.play("L")
        assert receive(client)["gesture"] == "swipe_left"
        client.send("x" * (MAX_MESSAGE_BYTES + 1))
        assert close_of(client).code == 1009


def test_a_page_from_elsewhere_cannot_subscribe(rig):
    with pytest.raises(InvalidStatus, match="403"), rig.connect(origin="https://example.com"):
        pass
    with rig.connect(origin="http://localhost:5173") as client:
        assert receive(client)["type"] == "hello"


def test_the_source_waits_for_the_first_subscriber(start_rig):
    rig = start_rig(wait_for_subscriber=True)
    rig.play("L")
    rig.end()
    while rig.http.get("/readyz").status_code != 200:
        pass
    with rig.connect() as client:
        assert receive(client)["source"] == "standby"
        assert receive(client)["source"] == "streaming"
        assert gestures_to_the_end(client) == [(1, "swipe_left")]


def test_a_stop_tells_clients_to_come_back(rig):
    with rig.connect() as client:
        receive(client)
        rig.stop()
        assert close_of(client).code == 1012
    assert rig.outcome.result() is None


def test_a_failed_pipeline_closes_clients_and_ends_the_daemon_with_its_error(rig):
    with rig.connect() as client:
        receive(client)
        rig.end(ZeroDivisionError())
        assert close_of(client).code == 1011
    assert isinstance(rig.outcome.exception(), ZeroDivisionError)
    assert rig.daemon.why_unhealthy()
