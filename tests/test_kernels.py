"""Compiled code: where it is cached, when it is stale, and that every processor gets the same results."""

import os
import subprocess
import sys

import pytest
from llvmlite import binding

HELPER = """
from gestured.kernels import inlined
STEP = {step}
@inlined
def twice(number):
    return {factor} * number
"""
PROGRAM = """
from gestured.kernels import kernel
from helper import STEP, twice
@kernel
def work(number):
    return twice(number) + STEP
print(work(10), len(work.stats.cache_hits))
"""


@pytest.fixture
def start(tmp_path):
    """Runs a program whose own folder cannot hold a cache, and gives its result and whether it was cached."""
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "__pycache__").write_text("a file, which even root cannot write into")

    def start(step=1, factor=2, home=tmp_path / "home"):
        (tmp_path / "helper.py").write_text(HELPER.format(step=step, factor=factor))
        env = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA_", "XDG_"))}
        command = [sys.executable, "-W", "error", tmp_path / "program.py"]
        return subprocess.check_output(command, env=env | {"HOME": str(home)}, text=True).split()

    return start


def test_a_read_only_install_is_cached_until_anything_in_a_kernel_changes(start):
    assert [start(), start(), start(step=5), start(factor=3)] == [
        ["21", "0"],
        ["21", "1"],
        ["25", "0"],
        ["31", "0"],
    ]


def test_a_cache_that_a_power_cut_emptied_is_made_again(start, tmp_path):
    start()
    for file in tmp_path.rglob("*.nb?"):
        file.write_bytes(b"")
    assert [start(), start()] == [["21", "0"], ["21", "1"]]


def test_kernels_run_where_nothing_can_be_written(start, tmp_path):
    assert start(home=tmp_path / "__pycache__") == ["21", "0"]


@pytest.mark.parametrize("features", ["", "+avx2"])
def test_a_processor_with_narrower_vectors_decodes_and_paints_alike_with_bounds_checked(
    pytestconfig, features
):
    if features and not binding.get_host_cpu_features().get("avx2"):
        pytest.skip("this processor has no AVX2")
    tests = ["tests/sources/test_evt2.py", "tests/sources/test_evt3.py", "tests/reader/test_reader.py"]
    settings = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features, "NUMBA_BOUNDSCHECK": "1"}
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        "-k",
        "agree or thinned",
        *tests,
    ]
    subprocess.run(command, cwd=pytestconfig.rootpath, env=os.environ | settings, check=True)


def test_help_and_the_client_do_not_load_the_compiler():
    program = "import sys, gestured.client, gestured.cli; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)
