import re
from pathlib import Path

import pytest

from gestured.assets import DEFAULT_MODEL
from gestured.settings import MAX_CONFIG_BYTES, SettingsError, keys, load_settings


@pytest.fixture
def config(tmp_path):
    return tmp_path / "gestured.toml"


def test_defaults_stay_on_loopback():
    settings = load_settings()
    assert (settings.host, settings.port, settings.pairing_ms) == ("127.0.0.1", 8765, 480)


def test_flags_beat_variables_which_beat_the_file(config, monkeypatch):
    config.write_text("port = 1\npairing_ms = 1\nthreshold = 0.1")
    monkeypatch.setenv("GESTURED_PORT", "2")
    monkeypatch.setenv("GESTURED_PAIRING_MS", "2")
    settings = load_settings(config, port=0, pairing_ms=None)
    assert (settings.threshold, settings.pairing_ms, settings.port) == (0.1, 2, 0)


def test_a_shipped_model_is_found_by_name_unless_a_folder_has_that_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (config := tmp_path / "gestured.toml").write_text('model = "default"')
    assert load_settings(config).model == load_settings(model=Path("default")).model == DEFAULT_MODEL
    assert load_settings(model=Path("demo")).model == Path("demo")
    (tmp_path / "default").mkdir()
    assert load_settings(config).model == tmp_path / "default"


def test_a_model_in_the_file_is_relative_to_the_file(config):
    config.write_text('model = "bundles/mine"')
    assert load_settings(config).model == config.parent / "bundles" / "mine"


def test_a_file_saved_on_windows_is_read(config):
    config.write_bytes(b"\xef\xbb\xbfport = 9\r\n")
    assert load_settings(config).port == 9


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"prot = 1", r"unknown setting 'prot' in .*gestured\.toml.*port"),
        (b"[server]\nport = 1", "unknown setting 'server'"),
        (b"[camera]\nport = 1", "'camera.port'.*above every"),
        (b"serial = 'a'", r"'serial'.*under \[camera\]"),
        (b"camera = 1", "unknown setting 'camera'"),
        (b"[camera]\nrotation = 45", r"camera\.rotation in .* cannot be 45"),
        (b"[camera.biases]\nbias_fo = 'x'", r"camera\.biases in .* cannot be 'x'"),
        (b"origins = ['*']", "origins in .*no path or wildcard"),
        (b"origins = ['https://app.example/game']", "origins in .*no path or wildcard"),
        (b"origins = ['null']", "origins in .*scheme://host"),
        (b"_env_file = 'x'", "unknown setting '_env_file'"),
        (b"threshold = 65", r"threshold in .*gestured\.toml cannot be 65: .*1"),
        (b"threshold = nan", "threshold in .* cannot be nan"),
        (b"provider = 'gpu'", "cannot be 'gpu'.*qnn-emulator"),
        (b"port = 1\nhost = localhost", "line 2"),
        (b"\xff\xfe", "UTF-8"),
        pytest.param(b"#" * (MAX_CONFIG_BYTES + 1), "larger than 1 MiB", id="too large"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(config, content, message):
    config.write_bytes(content)
    with pytest.raises(SettingsError, match=message):
        load_settings(config)


def test_a_missing_file_is_an_error(config):
    with pytest.raises(SettingsError, match=r"gestured\.toml: No such file"):
        load_settings(config)


@pytest.mark.parametrize("name", ["GESTURED_PROT", "GESTURED_PORT"])
def test_a_bad_variable_is_named(monkeypatch, name):
    monkeypatch.setenv(name, "eighty")
    with pytest.raises(SettingsError, match=name):
        load_settings()


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "localhost.example"])
def test_hosts_beyond_loopback_need_a_token(host):
    assert load_settings(host=host, token="0123456789abcdef").host == host
    with pytest.raises(SettingsError, match=r"--host cannot be .*only on loopback"):
        load_settings(host=host)


def test_a_weak_token_is_refused_and_not_repeated():
    with pytest.raises(SettingsError, match="token cannot be that: give 16") as refused:
        load_settings(host="0.0.0.0", token="hunter2")
    assert "hunter2" not in str(refused.value)


def test_the_cameras_layers_merge_key_by_key(config, monkeypatch):
    config.write_text("[camera]\nrotation = 90\nserial = 'a'\nbias_file = 'dim.bias'")
    config.with_name("dim.bias").write_text("30 % bias_fo")
    monkeypatch.setenv("GESTURED_CAMERA__SERIAL", "00050423")
    camera = load_settings(config).camera
    assert (camera.rotation, camera.serial, camera.all_biases) == (90, "00050423", {"bias_fo": 30})


def test_a_list_in_a_variable_is_json(monkeypatch):
    monkeypatch.setenv("GESTURED_ORIGINS", '["https://app.example"]')
    assert load_settings().origins == ("https://app.example",)
    monkeypatch.setenv("GESTURED_ORIGINS", "https://app.example")
    with pytest.raises(SettingsError, match=r"origins.*JSON"):
        load_settings()


def test_the_manual_lists_every_setting():
    def rows(page):
        manual = (Path(__file__).parents[1] / "docs" / page).read_text(encoding="utf-8")
        return set(re.findall(r"^\| `(\w+)` \|", manual, re.MULTILINE))

    assert rows("configuration.md") == {key for key in keys() if "." not in key}
    assert rows("configuration.md") | {f"camera.{key}" for key in rows("camera.md")} >= set(keys())


def test_a_tilde_is_the_home_folder_wherever_a_path_is_set(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GESTURED_TRIALS", "~/trials")
    (tmp_path / "gestured.toml").write_text("[camera]\nbias_file = '~/dim.bias'")
    (tmp_path / "dim.bias").write_text("30 % bias_fo\n")
    settings = load_settings(Path("~/gestured.toml"), model=Path("~/bundle"))
    paths = settings.trials, settings.camera.bias_file, settings.model
    assert paths == tuple(tmp_path / name for name in ("trials", "dim.bias", "bundle"))
    with pytest.raises(SettingsError, match="~no-such-user has no home folder"):
        load_settings(model=Path("~no-such-user/bundle"))


def test_a_commands_flags_join_the_settings_in_a_subscription():
    settings = load_settings(threshold=0.8, hand="left")
    subscription = settings.subscription(events="pinch, hand", hand=None)
    assert (subscription.threshold, subscription.hand, subscription.events) == (
        0.8,
        "left",
        ("pinch", "hand"),
    )
    with pytest.raises(SettingsError, match="--awake-s cannot be '-1'"):
        settings.subscription(wake="pinch", awake_s=-1)
