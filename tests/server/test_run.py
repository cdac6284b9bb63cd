import socket

import pytest

from gestured.server import run


@pytest.fixture
def deadlines(monkeypatch):
    """Each connection's timer."""
    made, connect = [], run.ImpatientHttp.connection_made

    def watch(protocol, transport):
        connect(protocol, transport)
        made.append(protocol._deadline)

    monkeypatch.setattr(run.ImpatientHttp, "connection_made", watch)
    return made


def test_a_connection_that_asks_nothing_is_cut_off(rig, monkeypatch):
    monkeypatch.setattr(run, "REQUEST_TIMEOUT_S", 0.05)
    with socket.create_connection(rig.address, timeout=120) as idler:
        assert idler.recv(1) == b""


def test_a_subscriber_has_no_deadline_to_cut_it_off_or_to_hold_its_memory(rig, deadlines):
    with rig.connect() as client:
        client.recv()
        assert deadlines[-1].cancelled()
        rig.play("L")
        assert "swipe_left" in client.recv()
