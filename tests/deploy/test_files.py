"""The unit, the udev rule and the sample config."""

import re
import sys
from pathlib import Path

import pytest

from gestured.cli.console import EXIT_BAD_INPUT
from gestured.settings import Settings, keys, load_settings
from gestured.sources.camera.buses import USB_IDS

ROOT = Path(__file__).parents[2]
UNIT = ROOT / "systemd" / "gestured.service"
SAMPLE = (ROOT / "deploy" / "gestured.toml").read_text()


@pytest.mark.parametrize("name", ["gestured.service", "gestured-mipi.service"])
def test_systemd_finds_no_fault_in_the_unit(program, tmp_path, name):
    text = UNIT.with_name(name).read_text().replace("/opt/gestured/current", sys.prefix)
    (tmp_path / name).write_text(text.replace("/etc/gestured/mipi-setup", "/bin/true"))
    assert name not in program("systemd-analyze", "verify", "--man=no", tmp_path / name)


def test_the_units_exposure_is_at_most_2_5(program):
    report = program("systemd-analyze", "security", "--offline=true", UNIT)
    assert float(re.search(r"Overall exposure level for \S+ ([\d.]+)", report)[1]) <= 2.5


def test_bad_config_does_not_restart_the_unit():
    assert f"RestartPreventExitStatus={EXIT_BAD_INPUT}\n" in UNIT.read_text()


def test_the_udev_rules_open_every_known_camera_and_only_to_a_group():
    rules = re.findall(r'^SUBSYSTEM=="usb".*', (ROOT / "deploy" / "70-gestured.rules").read_text(), re.M)
    ids = [re.findall(r'ATTR\{id\w+\}=="([\da-f|]+)"', rule) for rule in rules]
    opened = {(int(vendor, 16), int(each, 16)) for vendor, products in ids for each in products.split("|")}
    assert opened == USB_IDS
    assert all(rule.endswith('GROUP="gestured", MODE="0660"') for rule in rules)


def test_the_unit_allows_devices_by_class_so_that_they_may_appear_later():
    allowed = set(re.findall(r"^DeviceAllow=(\S+) rw$", UNIT.read_text(), re.M))
    assert allowed >= {f"char-{name}" for name in ("189", "81", "media", "dma_heap", "misc")}
    assert all(each.startswith("char-") for each in allowed)


def test_the_services_user_joins_the_group_video(program, tmp_path):
    (tmp_path / "etc").mkdir()
    program("systemd-sysusers", "--root", tmp_path, ROOT / "systemd" / "gestured.sysusers")
    assert re.search(r"^video:.*:gestured$", (tmp_path / "etc/group").read_text(), re.M)


def test_the_sample_config_shows_every_key():
    shown = re.findall(r"^#(\w+) = ", SAMPLE, re.M)
    assert sorted(shown) == sorted(key.removeprefix("camera.") for key in keys())


def test_the_sample_configs_defaults_are_the_defaults_and_its_examples_are_valid(tmp_path):
    def uncommented(paragraphs):
        (path := tmp_path / "gestured.toml").write_text(
            re.sub(r"^#(?=\w)", "", "\n".join(paragraphs), flags=re.M)
        )
        return load_settings(path)

    (tmp_path / "dim.bias").write_text("30 % bias_fo")
    paragraphs = SAMPLE.replace("[camera]", "[camera]\n").split("\n\n")
    assert uncommented(each for each in paragraphs if "Example:" not in each) == Settings()
    assert uncommented(each for each in paragraphs if "#token" not in each).camera.serial


def test_the_scripts_pass_shellcheck(program):
    assert program("shellcheck", *ROOT.glob("deploy/*.sh"), ROOT / ".ci" / "run") == ""
