"""`record`, as users run it."""

import json
import resource
import signal

import pytest

from gestured import Recognizer, read_raw
from gestured.sources.raw import RawRecording


@pytest.fixture
def path(tmp_path):
    return tmp_path / "take.raw"


def rows(path):
    return [row for events in read_raw(path) for row in events.tolist()]


def test_record_stops_after_its_seconds_and_turns_the_image(run, plug, buffers, events, path, tmp_path):
    plug(buffers)
    (config := tmp_path / "gestured.toml").write_text("[camera]\nflip = true\n")
    status, out, _ = run("record", path, "--seconds", 0.25, "--config", config)
    expected = [(319 - x, y, p, t) for x, y, p, t in events.tolist() if t < 250_000]
    assert (status, rows(path)) == (0, expected)
    assert f"holds {len(expected):,} events over 0.25 s" in out


def test_record_overwrites_only_when_asked_and_a_camera_is_there(run, plug, buffers, events, path):
    path.write_bytes(b"precious")
    status, _, err = run("record", path, "--force")
    assert (status, "no camera on USB" in err) == (2, True)
    plug(buffers)
    status, _, err = run("record", path)
    assert (status, "--force" in err, path.read_bytes()) == (2, True, b"precious")
    assert run("record", path, "--force", "--seconds", 0.5)[0] == 0
    assert rows(path) == events.tolist()


def test_a_failed_recording_replaces_nothing_and_keeps_what_it_got(run, hal, plug, buffers, events, path):
    path.write_bytes(b"precious")
    plug([(0, hal.OVER)], [*buffers, (0, hal.OVER)])
    status, _, err = run("record", path, "--force")
    assert (status, "Nothing was saved" in err, list(path.parent.glob("*.raw"))) == (2, True, [path])
    status, _, err = run("record", path, "--force")
    [unfinished] = path.parent.glob("take.unfinished-*.raw")
    assert (status, path.read_bytes(), rows(unfinished)) == (2, b"precious", events.tolist())
    assert f"{unfinished} holds 10,000 events" in err


def test_replacing_keeps_a_link_and_the_mode_and_tells_of_old_labels(run, plug, buffers, events, path):
    (target := path.with_name("target.raw")).touch(0o640)
    path.symlink_to(target)
    path.with_suffix(".labels.csv").touch()
    plug(buffers)
    status, _, err = run("record", path, "--force", "--seconds", 0.5)
    assert (status, rows(target), target.stat().st_mode & 0o777) == (0, events.tolist(), 0o640)
    assert "take.labels.csv is older" in err


def test_a_recording_says_how_it_was_made(run, plug, buffers, path, tmp_path):
    plug(buffers, serial="00aB", lacks=["erc_module"])
    settings = "[camera]\nrotation = 270\nbiases = { bias_fo = 30 }\nrate_limit_mev_s = 2"
    (config := tmp_path / "gestured.toml").write_text(settings)
    assert run("record", path, "--seconds", 0.1, "--config", config)[0] == 0
    header = path.read_bytes().partition(b"% end\n")[0].decode()
    lines = dict(line[2:].split(" ", 1) for line in header.splitlines())
    setup = json.loads(lines["gestured_setup"])
    expected = {"serial": "00aB", "bus": "USB", "rotation": 270, "flip": False, "biases": {"bias_fo": 30}}
    assert (lines["serial_number"], expected.items() <= setup["camera"].items()) == ("00aB", True)
    assert setup["camera"]["unset"] == ["rate_limit_mev_s (this camera has no such control)"]
    assert setup["model"]["name"] == Recognizer().model.manifest.name


@pytest.mark.parametrize(
    ("name", "seconds", "message"),
    [("no/take.raw", 1, "cannot create"), ("take.raw", 0, "above 0"), ("take.csv", 1, "name it take.raw")],
)
def test_record_refuses_bad_arguments(run, plug, tmp_path, name, seconds, message):
    plug()
    status, _, err = run("record", tmp_path / name, "--seconds", seconds)
    assert (status, message in err, (tmp_path / name).exists()) == (2, True, False)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_a_whole_recording(run, hal, plug, buffers, events, path, monkeypatch, number):
    plug(buffers)
    decode = hal.Decoder.decode
    monkeypatch.setattr(
        hal.Decoder, "decode", lambda *arguments: (signal.raise_signal(number), decode(*arguments))
    )
    status, out, _ = run("record", path)
    assert (status, out.startswith("Stopped."), rows(path)) == (0, True, events.tolist())


def test_unplugging_leaves_a_whole_recording(run, hal, plug, buffers, events, path):
    plug([*buffers, (0, hal.OVER)])
    status, _, err = run("record", path)
    assert (status, rows(path)) == (2, events.tolist())
    assert "the camera was lost" in err
    assert "is readable" in err


def test_record_tells_of_a_jump(run, hal, plug, buffers, events, path):
    later = events.copy()
    later["t"] += 90_000_000
    plug([*buffers, (0, hal.Buffer(later, 90_500_000)), (0, hal.OVER)])
    assert "jumps of the sensor's clock: 1" in run("record", path)[2]
    assert len(rows(path)) == 2 * len(events)


def test_a_full_disk_leaves_a_readable_recording(run, plug, buffers, events, path):
    plug(buffers)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_001, limits[1]))
    try:
        status, _, err = run("record", path, "--seconds", 0.5)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    recording = RawRecording(path)
    saved = [row for part in recording for row in part.tolist()]
    assert (status, bool(recording.damage)) == (2, False)
    assert len(saved) > 1000
    assert saved == events[: len(saved)].tolist()
    assert "Free some space" in err
    assert f"holds {len(saved):,} events" in err
