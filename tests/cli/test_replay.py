import json
import os
import shutil
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from gestured import read_raw
from gestured.assets import DEFAULT_MODEL, DEMO_RECORDING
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
    [
        ("--model", "absent", "not a model bundle"),
        ("--threshold", 65, "--threshold"),
        ("--wake", "wave", "'wave'"),
        ("--awake-s", 3, "--awake-s"),
        ("--hand", "third", "--hand"),
    ],
)
def test_a_bad_setting_is_one_line(run, command, option, value, message):
    status, out, err = run(command, DEMO_RECORDING, option, value)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_a_time_range_gives_the_gestures_decided_in_it(run):
    def decided(*arguments):
        messages = map(json.loads, run("replay", DEMO_RECORDING, "--json", *arguments).out.splitlines())
        return [(message["gesture"], message["t_us"]) for message in messages]

    whole = decided()
    seconds = [t_us / 1e6 for _, t_us in whole]
    assert decided("--start", seconds[1], "--end", seconds[-2]) == whole[1:-1]
    assert decided("--start", seconds[-1]) == whole[-1:]
    assert decided("--end", seconds[0] - 0.001) == []
    status, _, err = run("replay", DEMO_RECORDING, "--start", 2, "--end", 1)
    assert (status, "--start 2" in err) == (2, True)


def test_a_trace_holds_every_step(run, made, tmp_path):
    assert names(run("replay", DEMO_RECORDING, "--json", "--trace", tmp_path / "trace")) == made
    steps = [json.loads(line) for line in (tmp_path / "trace").read_text().splitlines()]
    assert len(set(np.diff([step["t_us"] for step in steps]))) == 1
    assert [name for step in steps for name in step["gestures"]] == made
    for step in steps:
        assert sum(step["scores"].values()) == pytest.approx(step["presence"] if step["box"] else 0, abs=0.01)
        assert step["presence"] in ([hand["presence"] for hand in step["hands"]] or [0])
    assert {tuple(step["box"]) for step in steps if step["box"]} == {("x", "y", "side")}


def test_a_trace_replaces_a_file_only_when_forced_and_never_a_recording(run, tmp_path):
    old = tmp_path / "old"
    old.write_text("precious")
    assert "--force" in run("replay", DEMO_RECORDING, "--trace", old).err
    assert "is an input" in run("replay", old, "--trace", old, "--force").err
    assert old.read_text() == "precious"
    assert run("replay", DEMO_RECORDING, "--trace", old, "--force", "--end", 0.5).status == 0
    assert old.read_text().startswith("{")


def test_progress_goes_to_standard_error(run, made):
    result = run("replay", DEMO_RECORDING, DEMO_RECORDING, "--json", "--progress")
    assert names(result) == made * 2
    assert "100%" in result.err.splitlines()[-1]


def test_a_terminal_gets_one_line_of_progress_that_is_erased(run, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    err = run("replay", DEMO_RECORDING).err
    assert ("%" in err, "\n" in err, err.split("\r")[-2].strip()) == (True, False, "")
    assert run("replay", DEMO_RECORDING, "--no-progress").err == ""


def test_a_failed_run_keeps_the_old_trace(run, tmp_path):
    old = tmp_path / "old"
    old.write_text("precious")
    assert run("replay", DEMO_RECORDING, tmp_path / "typo.raw", "--trace", old, "--force").status == 2
    assert (old.read_text(), list(tmp_path.iterdir())) == ("precious", [old])


@pytest.mark.parametrize("name", ["take.labels.csv", "settings.toml", "model/manifest.json"])
def test_a_trace_replaces_nothing_that_belongs_to_the_inputs(run, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(DEFAULT_MODEL, "model")
    Path("take.raw").symlink_to(DEMO_RECORDING)
    Path("settings.toml").write_text("")
    inputs = ("take.raw", "--config", "settings.toml", "--model", "model")
    status, _, err = run("replay", *inputs, "--trace", name, "--force")
    assert (status, f"{name} is an input" in err) == (2, True)


def test_a_name_that_is_not_utf_8_is_printed(run, made, tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.raw")
    path.symlink_to(DEMO_RECORDING)
    files = [json.loads(line)["file"] for line in run("replay", path, "--json").out.splitlines()]
    assert [Path(file).name[:3] for file in files] == ["caf"] * len(made)
    assert run("replay", path).out.count("caf\\udce9.raw") == len(made)


def test_a_sleeping_subscriber_gets_only_what_follows_its_wake_gesture(run, made):
    flags = ("--wake", made[1], "--awake-s", 600, "--json")
    wake, *rest = map(json.loads, run("replay", DEMO_RECORDING, *flags).out.splitlines())
    assert (wake["type"], wake["awake"], wake["file"]) == ("wake", True, str(DEMO_RECORDING))
    assert [message["gesture"] for message in rest] == made[made.index(made[1]) + 1 :]
    late = run("replay", DEMO_RECORDING, *flags, "--start", rest[-1]["t_us"] / 1e6)
    assert names(late) == made[-1:]


def test_events_add_phases_and_hands(run, made):
    result = run("replay", DEMO_RECORDING, "--events", "pinch,hand", "--json")
    messages = [json.loads(line) for line in result.out.splitlines()]
    phases = Counter(message.get("phase") for message in messages)
    assert phases["down"] == phases["up"] + phases["cancel"] > 0
    assert [message["gesture"] for message in messages if "seq" in message] == made
    text = run("replay", DEMO_RECORDING, "--events", "pinch,hand").out
    assert (len(text.splitlines()), "hand in view" in text) == (len(messages), True)


def test_each_gesture_belongs_to_one_hand(run, made):
    left, right = (
        names(run("replay", DEMO_RECORDING, "--hand", side, "--json")) for side in ("left", "right")
    )
    assert sorted(left + right) == sorted(made)


def test_exports_give_the_gestures_of_their_recording(run, tmp_path):
    whole = [json.loads(line) for line in run("replay", DEMO_RECORDING, "--json").out.splitlines()]
    events = np.concatenate(list(read_raw(DEMO_RECORDING)))
    events = events[events["t"] < whole[0]["t_us"]]
    x, y, p, t = (events[field].astype("<u4") for field in "xypt")
    records = np.column_stack((t, x | y << 14 | p << 28))
    (tmp_path / "a.dat").write_bytes(b"% Version 2\n\x0c\x08" + records.tobytes())
    (tmp_path / "a.csv").write_text("".join(f"{x},{y},{p},{t}\n" for x, y, p, t in events.tolist()))
    for path in (tmp_path / "a.dat", tmp_path / "a.csv"):
        assert json.loads(run("replay", path, "--json").out) == whole[0] | {"file": str(path)}
        assert json.loads(run("info", path, "--json").out)["events"] == len(events)
