import subprocess
import sys

import pytest


@pytest.fixture(scope="session")
def gestured_train():
    """Run the command to its end, as a process of its own."""

    def run(*arguments):
        command = [sys.executable, "-m", "gestured_train", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    return run
