"""The installer under a scratch root, with no network: it borrows this environment's dependencies."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the installer is for Linux")


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHON", sys.executable)
    monkeypatch.setenv("PYTHONPATH", str(Path(pytest.__file__).parents[1]))
    monkeypatch.setenv("PIP_NO_DEPS", "1")

    def run(*arguments):
        command = [ROOT / "deploy" / "install.sh", "--root", tmp_path, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    return run


def test_install_upgrade_and_removal_all_keep_the_config(install, wheel, tmp_path, tmp_path_factory):
    config, home = tmp_path / "etc/gestured/gestured.toml", tmp_path / "opt/gestured"

    def settings():
        command = [tmp_path / "usr/local/bin/gestured", "config", "--config", config]
        return subprocess.check_output(command, text=True)

    (script := tmp_path_factory.mktemp("kit") / "set up.sh").write_text("#!/bin/sh\necho linked")
    first = install("--wheels", wheel.parent, "--qnn", "--mipi-setup", script)
    assert first.returncode == 0, first.stderr
    assert config.stat().st_mode & 0o777 == 0o640
    unit = (tmp_path / "etc/systemd/system/gestured.service").read_text()
    assert os.access(f"{tmp_path}{unit.partition('ExecStart=')[2].split()[0]}", os.X_OK)
    mipi_unit = (tmp_path / "etc/systemd/system/gestured-mipi.service").read_text()
    setup = Path(f"{tmp_path}{mipi_unit.partition('ExecStart=')[2].split()[0]}")
    assert subprocess.check_output([setup], text=True) == "linked\n"
    cache = Path(f"{tmp_path}{unit.partition('NUMBA_CACHE_DIR=')[2].split()[0]}")
    cache.mkdir(parents=True)
    (cache / "old.nbc").touch()
    before = sorted(home.iterdir())

    config.write_text("prot = 9000")
    refused = install("--wheels", wheel.parent)
    assert (refused.returncode, "'prot'" in refused.stderr) == (2, True)
    assert sorted(home.iterdir()) == before

    config.write_text("port = 9000")
    assert install("--wheels", wheel.parent).returncode == 0
    assert "port = 9000" in settings()
    assert len(list(home.iterdir())) == len(before)
    assert (home / "current" / "with-qnn").exists()
    assert list(cache.iterdir()) == []

    assert [install("--remove").returncode for _ in range(2)] == [0, 0]
    assert {path for path in tmp_path.rglob("*") if not path.is_dir()} == {config, setup}
    assert config.read_text() == "port = 9000"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--force"], "--force"),
        (["--wheels"], "needs a folder"),
        (["--mipi-setup", "/absent"], "needs a script"),
    ],
)
def test_bad_usage_writes_nothing(install, tmp_path, arguments, cause):
    result = install(*arguments)
    assert (result.returncode, cause in result.stderr, list(tmp_path.iterdir())) == (2, True, [])
