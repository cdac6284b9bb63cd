import shutil
import subprocess

import pytest


@pytest.fixture
def program():
    """Run a system program and return its output, or skip the test where it is not installed."""

    def run(name, *arguments):
        if not shutil.which(name):
            pytest.skip(f"{name} is not installed; .ci/run names its Debian package")
        result = subprocess.run([name, *map(str, arguments)], capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout + result.stderr

    return run
