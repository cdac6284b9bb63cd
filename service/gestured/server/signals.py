"""The daemon's signals, from the first moment of the process to the last. It imports nothing slow."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

STOPS = (signal.SIGINT, signal.SIGTERM)


@cache
def cover_start_up() -> int:
    """From now on a stop exits at once, and a SIGHUP is kept for the server. Returns where to read them."""
    reader, writer = os.pipe()
    os.set_blocking(reader, False)
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    signal.signal(signal.SIGHUP, lambda *_: None)
    for number in STOPS:
        # An exception here could be swallowed by an import, or printed by one.
        signal.signal(number, lambda *_: os._exit(0))
    return reader


@contextmanager
def taken_over() -> Iterator[int]:
    """Inside, signals do nothing but arrive at the descriptor. Afterwards the process is on its way out."""
    reader = cover_start_up()
    for number in STOPS:
        signal.signal(number, lambda *_: None)
    try:
        yield reader
    finally:
        for number in (*STOPS, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)


def arrived(reader: int) -> set[int]:
    with suppress(BlockingIOError):
        return set(os.read(reader, 4096))
    return set()
