"""Commands and daemons in processes of their own, and what Linux says that they cost."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Self

ROOT = Path(__file__).parents[1]
FAKE_OPENEB = ROOT / "tests" / "camera" / "fake"
GESTURED = (sys.executable, "-m", "gestured")
RIG = (sys.executable, "-m", "benchmarks.rig")
PATIENCE_S = 120.0


def environment() -> dict[str, str]:
    """Default settings, cached bytecode as after an install, and the fake in place of any real OpenEB."""
    unwanted = ("GESTURED_", "PYTHONDONTWRITEBYTECODE", "NOTIFY_SOCKET", "WATCHDOG_")
    kept = {name: value for name, value in os.environ.items() if not name.upper().startswith(unwanted)}
    return kept | {"PYTHONPATH": f"{FAKE_OPENEB}{os.pathsep}{ROOT}", "OPENBLAS_NUM_THREADS": "1"}


@dataclass(frozen=True)
class Finished:
    output: str
    wall_s: float
    cpu_s: float
    peak_mb: float


def run(*command: object) -> Finished:
    """Run a command to its end, which must be a success."""
    with tempfile.TemporaryFile("w+") as output:
        start_s, before = time.monotonic(), os.times()
        process = subprocess.Popen(list(map(str, command)), stdout=output, env=environment())
        # The peak that `wait4` reports would include this process's own, from before the `exec`.
        peak_mb = 0.0
        while process.poll() is None:
            peak_mb = max(peak_mb, _memory_mb(process.pid, "VmHWM"))
            time.sleep(0.004)
        wall_s, after = time.monotonic() - start_s, os.times()
        cpu_s = after.children_user + after.children_system - before.children_user - before.children_system
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        output.seek(0)
        return Finished(output.read(), wall_s, cpu_s, peak_mb)


def wait_until(condition: Callable[[], object], pause: Callable[[float], object] = time.sleep) -> None:
    deadline_s = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline_s:
            raise TimeoutError(f"the daemon did not get there in {PATIENCE_S:g} s")
        pause(0.02)


class Served:
    """A daemon on a free port of loopback. It is ready on entry, and stopped on exit."""

    def __init__(self, *command: object, env: Mapping[str, str] | None = None) -> None:
        self._command, self._env = (
            list(map(str, command)),
            environment() | {"GESTURED_PORT": "0", **(env or {})},
        )

    def __enter__(self) -> Self:
        self._log = tempfile.TemporaryFile("w+")
        start_s = time.monotonic()
        self.process = subprocess.Popen(
            self._command, stdout=subprocess.PIPE, stderr=self._log, text=True, env=self._env
        )
        try:
            self.port = int(self.await_line(r"http://127\.0\.0\.1:(\d+)"))
            wait_until(lambda: self.get("/readyz")[0] == 200)
        except BaseException:
            self.process.kill()
            raise
        self.ready_s = time.monotonic() - start_s
        return self

    def __exit__(self, *_: object) -> None:
        """Raises if the daemon failed, or logged a traceback."""
        with self.process, self._log:
            self.process.terminate()
            try:
                self.process.wait(PATIENCE_S)
            finally:
                self.process.kill()
            self._log.seek(0)
            log = self._log.read()
        if self.process.returncode or "Traceback" in log:
            raise RuntimeError(f"the daemon ended with {self.process.returncode}, and logged:\n{log}")

    def await_line(self, pattern: str) -> str:
        """The pattern's group, in the next line of standard output that has it."""
        for line in self.process.stdout or ():
            if found := re.search(pattern, line):
                return found[1]
        self._log.seek(0)
        raise RuntimeError(f"the daemon ended early:\n{self._log.read()}")

    def get(self, path: str) -> tuple[int, str]:
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def metric(self, name: str) -> float:
        return float(re.findall(rf"^gestured_{name} (\S+)$", self.get("/metrics")[1], re.MULTILINE)[0])

    @property
    def cpu_s(self) -> float:
        # Linux's id for another process's CPU clock, as `clock_getcpuclockid` makes it.
        return time.clock_gettime(~self.process.pid << 3 | 2)

    @property
    def resident_mb(self) -> float:
        return _memory_mb(self.process.pid, "VmRSS")

    @property
    def private_mb(self) -> float:
        """What no other process can share."""
        return _memory_mb(self.process.pid, "RssAnon")

    @property
    def peak_mb(self) -> float:
        return _memory_mb(self.process.pid, "VmHWM")

    @property
    def descriptors(self) -> int:
        return sum(1 for _ in Path(f"/proc/{self.process.pid}/fd").iterdir())


def _memory_mb(pid: int, field: str) -> float:
    """In millions of bytes. 0 for a process that has ended."""
    found = re.search(rf"{field}:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0.0
