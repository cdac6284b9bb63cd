"""The daemon's log: on standard error, with journald's priorities under systemd, and never a flood."""

import logging
import os
import sys
from dataclasses import dataclass
from time import monotonic

BURST = 10
REFILL_S = 60.0

_SYSLOG_PRIORITIES = {logging.DEBUG: 7, logging.INFO: 6, logging.WARNING: 4, logging.ERROR: 3}


def start_logging(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(
        JournalFormatter() if _stderr_is_journal() else logging.Formatter("%(levelname)s %(message)s")
    )
    handler.addFilter(Throttle())
    logging.basicConfig(handlers=[handler])
    set_level(level)


def set_level(level: str) -> None:
    """Libraries stay at warnings: at debug they would log requests, and so tokens."""
    logging.getLogger("gestured").setLevel(level.upper())


def _stderr_is_journal() -> bool:
    stream = os.fstat(sys.stderr.fileno())
    return os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}"


class JournalFormatter(logging.Formatter):
    """journald adds the time, and takes each line's priority from its prefix."""

    def format(self, record: logging.LogRecord) -> str:
        priority = _SYSLOG_PRIORITIES.get(record.levelno, 2)
        return "\n".join(f"<{priority}>{line}" for line in super().format(record).splitlines())


@dataclass(slots=True)
class _Allowance:
    lines: float
    as_of: float
    withheld: int = 0


class Throttle(logging.Filter):
    """Allows each place in the code `BURST` lines at once, and then one in every `REFILL_S`."""

    def __init__(self) -> None:
        super().__init__()
        self._places: dict[tuple[str, int], _Allowance] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        now = monotonic()
        place = self._places.setdefault((record.pathname, record.lineno), _Allowance(BURST, now))
        place.lines, place.as_of = min(BURST, place.lines + (now - place.as_of) / REFILL_S), now
        if place.lines < 1:
            place.withheld += 1
            return False
        place.lines -= 1
        if place.withheld:
            record.msg = f"{record.msg} [{place.withheld} more like this were not logged]"
            place.withheld = 0
        elif place.lines < 1:
            record.msg = f"{record.msg} [more like this are logged once a minute at most]"
        return True
