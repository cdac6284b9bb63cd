import json

import numpy as np
import pytest

from gestured import read_raw
from gestured.assets import DEMO_RECORDING
from gestured.events import EVENT_DTYPE
from gestured.sources.raw_writer import RawWriter
from gestured.sources.recording import open_recording
from gestured.tools.labels import Label, labels_path, read_labels, write_labels

SWIPE = Label("swipe_left", 100, 900)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def take(tmp_path):
    with RawWriter(tmp_path / "take.raw") as writer:
        writer.write(np.array([(170, 100, 1, 1000), (150, 160, 0, 2000)], EVENT_DTYPE))
    write_labels("take.labels.csv", [SWIPE])
    return tmp_path / "take.raw"


@pytest.fixture
def video(tmp_path):
    """A square slides right in the upper left of the picture, and then stands still."""
    cv2 = pytest.importorskip("cv2")
    writer = cv2.VideoWriter("take.mp4", cv2.VideoWriter.fourcc(*"mp4v"), 25, (160, 120))
    for frame in range(20):
        x = 50 + 2 * min(frame, 5)
        writer.write(
            cv2.rectangle(np.full((120, 160, 3), 60, np.uint8), (x, 35), (x + 9, 44), (200,) * 3, -1)
        )
    writer.release()
    write_labels("take.labels.csv", [SWIPE])
    return tmp_path / "take.mp4"


def events_of(path):
    return np.concatenate(list(read_raw(path)))


@pytest.mark.parametrize(
    ("flags", "places"),
    [
        ([], {(170, 100)}),
        (["--rotation", 90], {(219, 170)}),
        (["--rotation", -90], {(100, 149)}),
        (["--rotation", 540], {(149, 219)}),
        (["--rotation", 90, "--flip"], {(100, 170)}),
        (["--rotation", 45], {(209, 125)}),
        (["--zoom", 2], {(180, 40), (181, 40), (180, 41), (181, 41)}),
    ],
)
def test_events_go_where_the_picture_does(run, take, flags, places):
    assert run("convert", take, "out.raw", *flags).status == 0
    events = events_of("out.raw")
    assert {(x, y) for x, y, p, t in events.tolist() if (p, t) == (1, 1000)} == places
    name = "swipe_right" if "--flip" in flags else "swipe_left"
    assert read_labels("out.labels.csv") == [Label(name, 100, 900)]


def test_four_quarter_turns_change_no_event(run):
    for turn, source in enumerate([DEMO_RECORDING, "0.raw", "1.raw", "2.raw"]):
        assert run("convert", source, f"{turn}.raw", "--rotation", 90).status == 0
    assert np.array_equal(events_of("3.raw"), events_of(DEMO_RECORDING))
    assert read_labels("3.labels.csv") == read_labels(labels_path(DEMO_RECORDING))


def test_a_larger_sensor_is_fitted_and_keeps_each_pixel_s_rate(run, tmp_path):
    rows = (f"{x},{y},1,5\n" for y in range(20) for x in range(640))
    (tmp_path / "vga.csv").write_text("x,y,p,t\n" + "".join(rows))
    assert run("convert", "vga.csv", "out.raw", "--size", "640x480").status == 0
    assert sorted(events_of("out.raw")[["x", "y"]].tolist()) == [
        (x, y) for x in range(320) for y in range(40, 50)
    ]


def test_a_calendar_clock_starts_again_with_its_labels(run, tmp_path):
    start_us = 1_800_000_000_000_000
    (tmp_path / "a.csv").write_text(f"x,y,p,t\n1,2,1,{start_us + 50}\n")
    write_labels("a.labels.csv", [Label("pinch", start_us + 10, start_us + 70)])
    assert run("convert", "a.csv", "out.raw").status == 0
    assert (events_of("out.raw").tolist(), read_labels("out.labels.csv")) == (
        [(1, 2, 1, 50)],
        [Label("pinch", 10, 70)],
    )


def test_a_clock_that_jumps_back_goes_on_after_a_pause_unless_labels_rest_on_it(run, tmp_path):
    times_us = [9_000_000, 9_000_100, 1_000_000, 1_000_100]
    (tmp_path / "a.csv").write_text("x,y,p,t\n" + "".join(f"1,2,1,{t_us}\n" for t_us in times_us))
    assert run("convert", "a.csv", "out.raw").status == 0
    assert events_of("out.raw")["t"].tolist() == [9_000_000, 9_000_100, 13_000_000, 13_000_100]
    write_labels("a.labels.csv", [SWIPE])
    assert "jumps back" in run("convert", "a.csv", "other.raw").err
    assert not list(tmp_path.glob("*other*"))


def test_a_converted_video_is_the_video(run, video):
    assert run("convert", video, "take.raw") == (0, "wrote take.raw\n", "")
    assert np.array_equal(
        np.sort(events_of("take.raw")), np.sort(np.concatenate(list(open_recording(video))))
    )
    scores = [json.loads(run("score", path, "--json").out) for path in (video, "take.raw", ".")]
    assert [(score["duration_us"], score["gestures"]["swipe_left"]["fn"]) for score in scores] == [
        (800_000, 1)
    ] * 3


@pytest.mark.parametrize(
    ("flags", "centre"),
    [
        ([], (119.5, 119.5)),
        (["--rotation", 90, "--flip"], (119.5, 119.5)),
        (["--rotation", 90], (199.5, 119.5)),
        (["--rotation", 45, "--zoom", 0.5], (159.5, 131)),
        (["--flip", "--zoom", 2], (239.5, 79.5)),
    ],
)
def test_a_video_is_placed_as_events_are(run, video, flags, centre):
    assert run("convert", video, "out.raw", *flags).status == 0
    events = events_of("out.raw")
    assert (events["x"].mean(), events["y"].mean()) == pytest.approx(centre, abs=2)


def test_a_video_is_drawn_as_its_conversion_is(run, video, tmp_path):
    run("convert", video, "out.raw")
    assert run("render", video, "-o", "a.png").status == run("render", "out.raw", "-o", "b.png").status == 0
    assert (tmp_path / "a.png").read_bytes() == (tmp_path / "b.png").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["take.raw", "take.raw", "--force"], "is an input"),
        (["take.raw", "out.csv"], "end its name in .raw"),
        (["take.raw", "old.raw"], "--force"),
        (["take.raw", "stale.raw"], "stale.labels.csv exists"),
        (["take.raw", "take.RAW", "--flip", "--force"], "needs other labels"),
        (["bare.raw", "stale.raw", "--force"], "bare.raw has none"),
        (["typo.raw", "old.raw", "--force"], "typo.raw"),
        (["late.csv", "old.raw", "--force"], "late.csv"),
        (["take.raw", "out.raw", "--zoom", 0], "--zoom"),
        (["take.raw", "out.raw", "--rotation", "nan"], "--rotation"),
    ],
)
def test_a_refusal_changes_no_file(run, take, tmp_path, arguments, message):
    (tmp_path / "bare.raw").symlink_to(take)
    (tmp_path / "late.csv").write_text("x,y,p,t\n" + "1,2,1,5\n" * 200_000 + "oops,2,1,5\n1,2,1,5\n")
    for name in ("old.raw", "stale.labels.csv"):
        (tmp_path / name).write_text("precious")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, _, err = run("convert", *arguments)
    assert (status, message in err) == (2, True), err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
