import json

import numpy as np
import pytest

from gestured.events import EVENT_DTYPE
from gestured.sources.raw_writer import RawWriter


@pytest.fixture
def path(tmp_path):
    with RawWriter(tmp_path / "a.raw") as writer:
        writer.write(np.array([(1, 2, 1, 500), (3, 4, 0, 1_250_500)], EVENT_DTYPE))
    return writer.path


def test_json(run, path):
    status, out, err = run("info", path, "--json")
    facts = {
        "format": "evt21",
        "width": 320,
        "height": 320,
        "events": 2,
        "duration_us": 1_250_000,
        "damage": {},
        "forward_jumps": 1,
        "jumped_us": 1_250_000,
        "noise_hz_per_pixel": None,
        "hot_pixels": None,
        "hot_share": None,
        "flicker_hz": None,
    }
    assert (status, json.loads(out), err) == (0, facts, "")


def test_text(run, path):
    out = run("info", path).out
    assert all(fact in out for fact in ("evt21", "320x320", "1.250 s", "none"))


def test_a_sensor_s_figures(run, path):
    events = np.zeros(102_400, EVENT_DTYPE)
    events["y"], events["x"] = np.divmod(np.random.default_rng(0).permutation(len(events)), 320)
    events["t"] = np.linspace(0, 2_000_000, len(events))
    events["p"] = events["t"] // 5000 % 2
    events["x"][::100] = events["y"][::100] = 9
    with RawWriter(path) as writer:
        writer.write(events)
    facts = json.loads(run("info", path, "--json").out)
    assert facts["noise_hz_per_pixel"] == pytest.approx(0.5, rel=0.03)
    assert (facts["hot_pixels"], facts["flicker_hz"], facts["forward_jumps"]) == (1, 100, 0)
    assert all(fact in run("info", path).out for fact in ("Hz a pixel", "1, with 1.0%", "100 Hz"))


def test_a_size_outranks_the_header(run, path):
    facts = json.loads(run("info", path, "--json", "--size", "2x9").out)
    assert (facts["width"], facts["events"], facts["damage"]) == (2, 1, {"outside_events": 1})


def test_damage_is_reported_and_is_not_a_failure(run, path):
    path.write_bytes(path.read_bytes()[:-3])
    status, out, err = run("info", path, "--json")
    assert (status, json.loads(out)["damage"]) == (0, {"trailing_bytes": 5})
    assert "cut short" in err


def test_a_bare_dump_needs_its_format(run, path):
    path.write_bytes(path.read_bytes().partition(b"% end\n")[2])
    status, out, err = run("info", path)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert str(path) in err
    assert "--format" in err
    assert json.loads(run("info", path, "--format", "evt21", "--json").out)["events"] == 2


def test_another_sensor_can_be_inspected(run, path):
    path.write_bytes(b"% evt 3.0\n% system_ID 49\n")
    facts = json.loads(run("info", path, "--json").out)
    assert (facts["width"], facts["height"], facts["events"], facts["duration_us"]) == (1280, 720, 0, 0)
