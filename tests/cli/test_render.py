import json
import sys

import numpy as np
import pytest
from PIL import Image, ImageColor

from gestured.assets import DEMO_RECORDING
from gestured.tools.drawing import frames as drawing
from gestured.tools.drawing import render
from gestured.tools.labels import Label, labels_path, read_labels, write_labels


@pytest.fixture
def take(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "take.raw").symlink_to(DEMO_RECORDING)
    return tmp_path / "take.raw"


def pixels_of(path, colour, within=None):
    with Image.open(path) as image:
        return np.argwhere((np.array(image.crop(within)) == ImageColor.getrgb(colour)).all(axis=2))


@pytest.mark.parametrize(("naming", "name"), [([], "take.gif"), (["-o", "a.WEBP"], "a.WEBP")])
def test_an_animation_has_a_frame_for_each_step(run, take, naming, name):
    assert run("render", take, "--start", 0.8, "--end", 1.2, "--speed", 0.5, *naming).status == 0
    with Image.open(name) as image:
        image.load()
        assert (image.size, image.n_frames, image.info["duration"]) == (drawing.SIZE, 6, 160)


def test_a_sheet_has_rows_of_frames(run, take):
    assert run("render", take, "-o", "a.jpg", "--frames", 6).status == 0
    with Image.open("a.jpg") as image:
        assert (image.width // drawing.SIZE[0], image.height // drawing.SIZE[1]) == (4, 2)


def test_the_box_is_drawn_where_the_trace_has_it(run, take, tmp_path):
    run("replay", take, "--trace", "trace")
    steps = map(json.loads, (tmp_path / "trace").read_text().splitlines())
    step = next(step for step in steps if step["gestures"] and len(step["hands"]) == 1)
    run("render", take, "-o", "a.png", "--start", step["t_us"] / 1e6, "--end", step["t_us"] / 1e6)
    outline = pixels_of("a.png", drawing.HANDS[0], (0, 0, 320, 320))
    assert outline.mean(axis=0) == pytest.approx((step["box"]["y"], step["box"]["x"]), abs=2)


def test_only_errors_are_red_and_a_sheet_shows_them_first(run, take):
    def is_red(*arguments):
        assert run("render", take, "-o", "a.png", "--force", "--frames", 1, *arguments).status == 0
        return len(pixels_of("a.png", drawing.BAD, (320, 0, drawing.SIZE[0], 320))) > 0

    assert not is_red()
    labels = read_labels(labels_path(DEMO_RECORDING))
    write_labels(labels_path(take), labels)
    assert not is_red("--end", labels[0].end_us / 1e6, "--start", labels[0].start_us / 1e6)
    write_labels(labels_path(take), labels[:-1])
    assert is_red()
    write_labels(labels_path(take), [*labels, Label("wave", labels[-1].start_us, labels[-1].end_us)])
    assert is_red()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "a.mp4"], ".gif, .webp, .png"),
        (["-o", "absent/a.gif"], "does not exist"),
        (["-o", "old.png"], "--force"),
        (["--speed", 0], "--speed"),
        (["--start", 900], "no events"),
        ([], "at most 0.8 s; choose a part with --start"),
    ],
)
def test_a_refusal_writes_nothing(run, take, tmp_path, monkeypatch, arguments, message):
    monkeypatch.setattr(render, "MAX_ANIMATION_STEPS", 10)
    (tmp_path / "old.png").write_text("precious")
    status, _, err = run("render", take, *arguments)
    assert (status, message in err) == (2, True)
    assert {path.name for path in tmp_path.iterdir()} == {"take.raw", "old.png"}
    assert (tmp_path / "old.png").read_text() == "precious"


def test_without_pillow_the_extra_is_named(run, take, monkeypatch):
    monkeypatch.setitem(sys.modules, "PIL", None)
    status, _, err = run("render", take)
    assert (status, "`render` extra" in err) == (2, True)
