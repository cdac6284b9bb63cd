import socket

import pytest

from gestured.server import run


@pytest.fixture
def deadlines(monkeypatch):
    """Each connection's deadline, for the test to bring about."""
    made, connect = [], run.ImpatientHttp.connection_made

    def watch(protocol, transport):
        connect(protocol, transport)
        made.append(lambda: protocol.loop.call_soon_threadsafe(protocol._give_up))

    monkeypatch.setattr(run.ImpatientHttp, "connection_made", watch)
    return made


def test_a_connection_that_asks_nothing_is_cut_off(rig, monkeypatch):
    monkeypatch.setattr(run, "REQUEST_TIMEOUT_S", 0.05)
    with socket.create_connection(rig.address, timeout=120) as idler:
        assert idler.recv(1) == b""


def test_a_subscriber_outlives_the_deadline_for_a_request(rig, deadlines):
    with rig.connect() as client:
        client.recv()
        deadlines[-1]()
        rig.emit("pinch")
        assert "pinch" in client.recv()
