import json

import pytest

from gestured.assets import DEMO_RECORDING
from gestured.tools.labels import labels_path, read_labels


@pytest.fixture(scope="module")
def made():
    return [label.gesture for label in read_labels(labels_path(DEMO_RECORDING))]


def names(result):
    return [json.loads(line)["gesture"] for line in result.out.splitlines()]


def test_json_is_one_message_a_line_and_repeats_exactly(run, made, monkeypatch):
    monkeypatch.chdir(DEMO_RECORDING.parent)
    given = f"./{DEMO_RECORDING.name}"
    result = run("replay", given, given, "--json")
    assert (result.status, names(result), result.err) == (0, made * 2, "")
    messages = [json.loads(line) for line in result.out.splitlines()]
    assert messages[: len(made)] == messages[len(made) :]
    for seq, message in enumerate(messages[: len(made)], 1):
        assert set(message) == {"type", "seq", "gesture", "confidence", "hand", "t_us", "file"}
        assert (message["type"], message["seq"], message["file"]) == ("gesture", seq, given)


def test_text_has_a_line_for_each_gesture(run, made):
    assert [line.split()[2] for line in run("replay", DEMO_RECORDING).out.splitlines()] == made


def test_a_bad_file_is_named_and_the_rest_are_read(run, made, tmp_path):
    (tmp_path / "vga.raw").write_bytes(b"% evt 2.0\n% geometry 640x480\n")
    result = run("replay", tmp_path / "absent.raw", tmp_path / "vga.raw", DEMO_RECORDING, "--json")
    assert (result.status, names(result)) == (2, made)
    absent, vga = result.err.splitlines()
    assert "absent.raw" in absent
    assert "vga.raw" in vga
    assert "640x480" in vga


def test_a_damaged_file_is_read_with_a_warning(run, made, tmp_path):
    (tmp_path / "cut.raw").write_bytes(DEMO_RECORDING.read_bytes()[:-1])
    result = run("replay", tmp_path, "--json")
    assert (result.status, names(result)) == (0, made)
    assert "cut short" in result.err


def test_the_daemon_s_settings_apply_and_flags_outrank_them(run, monkeypatch):
    default = run("replay", DEMO_RECORDING, "--json")
    monkeypatch.setenv("GESTURED_PAIRING_MS", "0")
    assert run("replay", DEMO_RECORDING, "--json").out != default.out
    assert run("replay", DEMO_RECORDING, "--json", "--pairing-ms", 480) == default


@pytest.mark.parametrize("command", ["replay", "score"])
@pytest.mark.parametrize(
    ("option", "value", "message"),
    [("--model", "absent", "not a model bundle"), ("--threshold", 65, "--threshold")],
)
def test_a_bad_setting_is_one_line(run, command, option, value, message):
    status, out, err = run(command, DEMO_RECORDING, option, value)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
