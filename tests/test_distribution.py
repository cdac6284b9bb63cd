"""The wheel, installed away from the checkout, and what the runtime does not do."""

import json
import os
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

from gestured.assets import DEMO_RECORDING

ROOT = Path(__file__).parents[1]

IMPORT_THE_RUNTIME = """
import importlib, pkgutil, sys
sys.modules["scipy"] = None  # numba imports it where it is installed, and does without it
import gestured
for module in pkgutil.walk_packages(gestured.__path__, "gestured."):
    if module.name != "gestured.__main__":
        importlib.import_module(module.name)
print(*sys.modules)
"""

WATCH_THE_IMPORT = """
import os, sys
def watch(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(watch)
import gestured
gestured.Recognizer()
"""


def output_of(*command, **options):
    return subprocess.check_output(list(map(str, command)), text=True, **options)


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """A new environment with the wheel. It borrows our dependencies, but not our editable install."""
    home = tmp_path_factory.mktemp("installed")
    venv.create(home, symlinks=True)
    pip = (sys.executable, "-m", "pip", "--python", home / "bin" / "python")
    output_of(*pip, "install", "--no-index", "--no-deps", "--no-compile", wheel)
    dependencies = Path(pytest.__file__).parents[1]
    next(home.glob("lib/*/site-packages")).joinpath("borrowed.pth").write_text(str(dependencies))
    return home


@pytest.mark.parametrize(
    ("folder", "packaged"),
    [
        ("models", "gestured/models"),
        ("service/gestured", "gestured"),
        ("training/gestured_train", "gestured_train"),
    ],
)
def test_the_wheel_holds_every_file(wheel, folder, packaged):
    files = [
        path for path in (ROOT / folder).rglob("*") if path.is_file() and "__pycache__" not in path.parts
    ]
    assert files
    with zipfile.ZipFile(wheel) as archive:
        assert {f"{packaged}/{path.relative_to(ROOT / folder)}" for path in files} <= set(archive.namelist())


def test_the_installed_command_replays_its_own_demo_recording(installed, run_gestured):
    script = "from gestured.assets import DEMO_RECORDING; print(DEMO_RECORDING)"
    recording = Path(output_of(installed / "bin" / "python", "-c", script, cwd=installed).strip())
    assert recording.is_relative_to(installed)
    there = output_of(installed / "bin" / "gestured", "replay", "--json", recording, cwd=installed)
    here = run_gestured("replay", "--json", DEMO_RECORDING).stdout
    assert json.loads(there.splitlines()[0])["type"] == "gesture"
    assert there.replace(str(recording), str(DEMO_RECORDING)) == here


def test_the_runtime_imports_no_training_library(installed):
    loaded = set(output_of(installed / "bin" / "python", "-c", IMPORT_THE_RUNTIME, cwd=installed).split())
    assert "gestured.server.run" in loaded
    assert not loaded & {"torch", "gestured_train", "onnx", "matplotlib"}


def test_onnx_runtime_telemetry_is_off_before_the_import_and_leaves_no_device_id(tmp_path):
    # Only PATH is passed on: ONNX Runtime keeps its telemetry quiet when it sees a CI variable.
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    assert output_of(sys.executable, "-c", WATCH_THE_IMPORT, env=environment).split() == ["1"]
    assert list(tmp_path.iterdir()) == []
