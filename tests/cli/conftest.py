import os
from collections import namedtuple

import pytest

from gestured.cli import main

Result = namedtuple("Result", "status out err")


@pytest.fixture
def run(capsys, monkeypatch):
    """Runs `gestured` in this process, with no settings from the environment."""
    for name in [name for name in os.environ if name.startswith("GESTURED_")]:
        monkeypatch.delenv(name)

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Result(ended.value.code, *capsys.readouterr())

    return run
