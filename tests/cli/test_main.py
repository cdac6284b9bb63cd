import os
import subprocess
import sys
from importlib.metadata import version

import pytest

import gestured
from gestured.sources import raw


def test_version(run):
    assert run("--version") == (0, f"gestured {version('gestured')}\n", "")


def test_help_lists_the_commands_and_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "gestured", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(f"  {name} " in result.stdout for name in ("demo", "serve", "replay", "score", "info"))
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert not imported & {"numpy", "onnxruntime", "pydantic", "fastapi", "rich", "torch"}


def test_bad_usage_exits_2_with_the_choices(run):
    status, _, err = run("info", "a.raw", "--format", "evt4")
    assert status == 2
    assert "evt21" in err


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (OSError(5, "Input/output error"), 2, "gestured: [Errno 5] Input/output error"),
        (KeyboardInterrupt, 130, ""),
    ],
)
def test_a_fault_or_ctrl_c_leaves_no_traceback(run, monkeypatch, error, status, message):
    def interrupted(*_):
        raise error

    monkeypatch.setattr(raw, "RawRecording", interrupted)
    result = run("info", "a.raw")
    assert (result.status, result.err.strip()) == (status, message)


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(
        [sys.executable, "-m", "gestured", "--version"], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert result.stderr == b""


def test_the_package_exports_what_it_lists():
    assert all(getattr(gestured, name) for name in gestured.__all__)
    assert not hasattr(gestured, "absent")
