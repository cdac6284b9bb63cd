"""A Hexagon whose device is not there yet. Each test needs a process in which QNN is not registered."""

import platform
import subprocess
import sys
from importlib.util import find_spec

import pytest

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64" or not find_spec("onnxruntime_qnn"),
    reason="needs the qnn extra, on a machine with no Hexagon",
)


def test_the_plugin_looks_again_once_the_dsps_device_is_there(tmp_path):
    script = f"""
import platform
platform.machine = lambda: "aarch64"
from gestured.recognition.models import providers as p
register = p.ort.register_execution_provider_library
p.ort.register_execution_provider_library = lambda *library: print("looks") or register(*library)
p.DEVICES = p.Path({str(tmp_path)!r})
for node in ("null", "zero", "fastrpc-cdsp"):
    (p.DEVICES / node).touch()
    try:
        p._npu_session(b"")
    except p._NoDevice:
        print(node)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert printed == ["looks", "null", "zero", "looks", "fastrpc-cdsp"]


@pytest.mark.parametrize(("machine", "status"), [("aarch64", 1), ("x86_64", 2)])
def test_serve_asks_for_a_restart_only_if_the_npu_may_yet_appear(machine, status):
    script = (
        "import gestured.cli, gestured.recognition.models.providers as providers;"
        f"providers._is_arm64 = lambda: {machine == 'aarch64'};"
        "gestured.cli.main(['serve', '--provider', 'qnn', '--port', '0'])"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert (result.returncode, "Traceback" in result.stderr) == (status, False)
    assert "no Hexagon NPU" in result.stderr
