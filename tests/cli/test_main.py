import os
import signal
import subprocess
import sys
from functools import partial
from importlib.metadata import version

import pytest

import gestured
from gestured.tools import folders


def test_version(run):
    assert run("--version") == (0, f"gestured {version('gestured')}\n", "")


def test_help_lists_the_commands_and_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "gestured", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(f"  {name} " in result.stdout for name in ("demo", "serve", "replay", "score", "info"))
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert not imported & {
        "numpy",
        "onnxruntime",
        "pydantic",
        "fastapi",
        "rich",
        "numba",
        "cv2",
        "tqdm",
        "torch",
    }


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

    monkeypatch.setattr(folders, "find_recordings", interrupted)
    result = run("replay", "a.raw")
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


SIGNAL_AT_IMPORT = """
import os, sys

class Signaller:
    def find_spec(self, name, *_):
        if name == "typer":
            try:
                os.kill(os.getpid(), {number})
            except KeyboardInterrupt as error:
                raise ImportError("initialization failed") from error

sys.meta_path.insert(0, Signaller())
from gestured.cli import main
main()
"""


@pytest.mark.parametrize(
    ("name", "number", "status", "goes_on"),
    [
        ("replay", signal.SIGINT, 130, False),
        ("serve", signal.SIGINT, 0, False),
        ("serve", signal.SIGTERM, 0, False),
        ("serve", signal.SIGHUP, 0, True),
    ],
)
def test_a_signal_during_the_first_import(name, number, status, goes_on):
    command = [sys.executable, "-c", SIGNAL_AT_IMPORT.format(number=int(number)), name, "--help"]
    # A shell's background job starts with SIGINT ignored, and would hand that down.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    result = subprocess.run(command, capture_output=True, text=True, preexec_fn=heed)
    assert (result.returncode, result.stderr, "Usage" in result.stdout) == (status, "", goes_on)


@pytest.mark.parametrize("size", ["320", "0x320", "4096x4096", "wide"])
def test_a_bad_size_shows_a_good_one(run, size):
    status, _, err = run("replay", "a.raw", "--size", size)
    assert (status, "such as 320x320" in " ".join(err.split())) == (2, True)
