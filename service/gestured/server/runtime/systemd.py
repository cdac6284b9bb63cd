"""Tells systemd of readiness and progress, by sd_notify's protocol. Does nothing without systemd."""

import asyncio
import logging
import os
import socket

from gestured.server.runtime.daemon import Daemon

FEEDS_PER_TIMEOUT = 3
SEND_TIMEOUT_S = 1.0

log = logging.getLogger(__name__)


def notify(*assignments: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        message = "\n".join(" ".join(each.splitlines()) for each in assignments).encode(errors="replace")
        try:
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
                sender.settimeout(SEND_TIMEOUT_S)
                sender.connect("\0" + address[1:] if address[0] == "@" else address)
                sender.send(message)
        except OSError as error:
            log.warning("cannot notify systemd at %s: %s", address, error)


def status_line(daemon: Daemon) -> str:
    """What `systemctl status` shows."""
    report = daemon.report()
    state = daemon.why_unhealthy() or f"{report.source}: {report.detail}"
    return f"STATUS={state} (model {report.model} on {report.provider}, clients: {report.clients})"


async def feed_watchdog(daemon: Daemon) -> None:
    """Runs on the event loop and asks the pipeline's pulse, so that a hang in either starves the watchdog."""
    timeout_us, pid = int(os.environ.get("WATCHDOG_USEC") or 0), str(os.getpid())
    while timeout_us and os.environ.get("WATCHDOG_PID", pid) == pid:
        await asyncio.sleep(timeout_us / 1e6 / FEEDS_PER_TIMEOUT)
        if fault := daemon.why_unhealthy():
            log.error("%s, so the watchdog goes unfed", fault)
            notify(status_line(daemon))
        else:
            notify("WATCHDOG=1", status_line(daemon))
