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
    }
    assert (status, json.loads(out), err) == (0, facts, "")


def test_text(run, path):
    out = run("info", path).out
    assert all(fact in out for fact in ("evt21", "320x320", "1.250 s", "none"))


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
