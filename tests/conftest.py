import json
import os
import re
import subprocess
import sys

import pytest

GESTURED = [sys.executable, "-m", "gestured"]

INHERITED = re.compile(
    r"PATH|HOME|USER|LOGNAME|LANG|TMPDIR|(DY)?LD_LIBRARY_PATH|MV_HAL_PLUGIN_PATH|PYTHONPATH|CUDA_VISIBLE_DEVICES"
    r"|(NUMBA|OPENBLAS|PLAYWRIGHT|PYTEST|COVERAGE|HYPOTHESIS|XDG)_\w+"
)
"""The variables that find programs and libraries, or steer the test tools."""


def pytest_configure():
    """Tests, and the commands that they start, see nothing else of the shell: no PYTHONUNBUFFERED, say."""
    for name in list(os.environ):
        if not INHERITED.fullmatch(name):
            del os.environ[name]
    os.environ["no_proxy"] = "*"


@pytest.fixture(scope="session")
def run_gestured():
    """Run the command to its end, as a process of its own."""

    def run(*arguments):
        command = [*GESTURED, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    return run


@pytest.fixture(scope="session")
def wheel(tmp_path_factory, pytestconfig):
    folder = tmp_path_factory.mktemp("dist")
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(command, cwd=pytestconfig.rootpath, check=True)
    return next(folder.glob("*.whl"))


class DaemonProcess(subprocess.Popen):
    """`serve` or `demo` on a free port."""

    def __init__(self, *arguments):
        command = [*GESTURED, *map(str, arguments), "--port", "0"]
        super().__init__(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def await_addresses(self):
        self.banner = ""
        while "http://" not in self.banner:
            line = self.stdout.readline()
            assert line, self.stderr.read()
            self.banner += line
        self.ws, self.http = re.findall(r"\w+://\S+", self.banner)

    def next_printed(self):
        return json.loads(self.stdout.readline())

    def finish(self):
        """The exit code and standard error."""
        _, errors = self.communicate()
        return self.returncode, errors


@pytest.fixture
def start_daemon():
    started = []

    def start(*arguments):
        started.append(daemon := DaemonProcess(*arguments))
        daemon.await_addresses()
        return daemon

    yield start
    for daemon in started:
        with daemon:
            daemon.kill()
