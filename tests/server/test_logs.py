import logging

import pytest

from gestured.server.runtime import logs


@pytest.fixture
def log(caplog):
    logger = logging.getLogger("throttled")
    logger.addFilter(throttle := logs.Throttle())
    yield logger
    logger.removeFilter(throttle)


def test_a_flood_is_cut_short_and_then_counted_and_hides_no_other_line(log, caplog, monkeypatch):
    for number, now in enumerate([0] * 1000 + [logs.REFILL_S] * 2):
        monkeypatch.setattr(logs, "monotonic", lambda now=now: now)
        log.warning("fault %d", number)
    log.warning("something else")
    *burst, last, later, other = caplog.messages
    assert len(burst) + 1 == logs.BURST
    assert "once a minute" in last
    assert (later, other) == ("fault 1000 [990 more like this were not logged]", "something else")


def test_every_line_of_a_record_carries_its_priority():
    record = logging.makeLogRecord({"levelno": logging.ERROR, "msg": "one\ntwo"})
    assert logs.JournalFormatter().format(record) == "<3>one\n<3>two"
