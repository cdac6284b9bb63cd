import json
import shutil

import pytest

from gestured.assets import DEFAULT_MODEL
from gestured.settings import load_settings


@pytest.fixture
def config(tmp_path):
    return tmp_path / "gestured.toml"


def test_it_prints_toml_that_gives_the_same_settings_and_says_where_each_was_set(run, config, monkeypatch):
    config.write_text("port = 9000\n[camera]\nbiases = {bias_fo = 30}\nmasked_pixels = [[1, 2]]")
    monkeypatch.setenv("GESTURED_THRESHOLD", "0.7")
    in_force = load_settings(config)
    status, printed, _ = run("config", "--config", config)
    lines = {line.split()[0]: line for line in printed.splitlines()}
    assert status == 0
    assert str(config) in lines["port"]
    assert "GESTURED_THRESHOLD" in lines["threshold"]
    monkeypatch.delenv("GESTURED_THRESHOLD")
    config.write_text(printed)
    assert load_settings(config) == in_force


def test_the_token_is_masked(run, monkeypatch):
    monkeypatch.setenv("GESTURED_TOKEN", "0123456789abcdef")
    assert "0123456789abcdef" not in run("config").out
    assert set(json.loads(run("config", "--json").out)["token"]) == {"*"}


def test_a_bad_setting_exits_2(run, config):
    config.write_text("treshold = 0.7")
    status, printed, error = run("config", "--config", config)
    assert (status, printed, "Did you mean threshold?" in error) == (2, "", True)


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("features.onnx", lambda content: content[:-1], "features.onnx does not match its hash"),
        ("manifest.json", lambda content: content[:-9], "manifest.json is not valid JSON"),
        ("manifest.json", lambda _: b'{"format_version": 99}', "manifest.json has format version 99"),
    ],
)
def test_a_bad_bundle_is_refused_by_name(run, config, name, spoil, message):
    path = shutil.copytree(DEFAULT_MODEL, config.with_name("bundle")) / name
    path.write_bytes(spoil(path.read_bytes()))
    config.write_text("model = 'bundle'")
    status, _, error = run("config", "--config", config)
    assert (status, message in error) == (2, True)
