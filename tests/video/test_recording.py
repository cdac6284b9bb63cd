import json
import os
import struct
import sys

import numpy as np
import pytest

from gestured.errors import GesturedError
from gestured.sources.recording import open_recording
from tests.video.scenes import disc, joined

FRAMES = [disc(30 + 4 * frame, 30, (160, 120), 10) for frame in range(10)]


def centre(events):
    return events["x"].mean(), events["y"].mean()


@pytest.mark.parametrize("name", ["a.mp4", "a.MOV", "a.webm", "a.mkv", "a.avi"])
def test_each_container_gives_the_same_scene_every_time(film, name):
    recording = open_recording(film(FRAMES, name))
    events = joined(recording)
    assert (recording.width, recording.height, recording.duration_us) == (320, 320, 400_000)
    assert centre(events) == pytest.approx((96.5, 100.5), abs=3)
    assert (recording.share_read, bool(recording.damage)) == (1, False)
    assert np.array_equal(events, joined(recording))


def test_a_phone_s_rotation_is_applied(film):
    path = film(FRAMES)
    data = bytearray(path.read_bytes())
    struct.pack_into(">9i", data, data.index(b"tkhd") + 44, 0, 1 << 16, 0, -1 << 16, 0, 0, 0, 0, 1 << 30)
    path.write_bytes(data)
    assert centre(joined(open_recording(path))) == pytest.approx((319 - 100.5, 96.5), abs=3)


def test_any_name_is_a_file_s(film, tmp_path):
    path = film(FRAMES).rename(tmp_path / os.fsdecode(b"concat:caf\xe9 %03d.mp4"))
    assert len(joined(open_recording(path))) > 1000


@pytest.mark.parametrize("name", ["a.avi", "a.mkv"])
def test_a_file_that_is_cut_short_is_read_with_its_damage(film, name):
    path = film(FRAMES * 6, name)
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) * 2 // 3])
    recording = open_recording(path)
    assert len(joined(recording)) > 1000
    assert recording.duration_us < 2_000_000
    assert recording.damage.missing_bytes == len(whole) - len(whole) * 2 // 3


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda _: b"", "empty"),
        (lambda _: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (lambda _: b"#EXTM3U\nother.ts\n", "not an MP4"),
        (lambda data: data[: data.index(b"moov") - 20], "cut short"),
        (lambda data: data[: data.index(b"moov") - 4], "no frame can be decoded"),
    ],
)
def test_a_broken_file_is_named_with_its_cause(film, spoil, message):
    path = film(FRAMES)
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(GesturedError, match=f"take.mp4: .*{message}"):
        open_recording(path)


def test_ffmpeg_adds_nothing_to_the_error(film, run_gestured):
    path = film(FRAMES)
    path.write_bytes(path.read_bytes()[:200])
    result = run_gestured("info", path)
    assert (result.returncode, result.stderr.count("\n"), "cut short" in result.stderr) == (2, 1, True)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_scrambled_bytes_give_events_in_order_or_a_refusal(film, name):
    path, rng = film(FRAMES[:4], name), np.random.default_rng(1)
    whole = np.fromfile(path, np.uint8)
    for _ in range(15):
        np.where(rng.random(len(whole)) < 0.003, rng.integers(0, 256, len(whole), np.uint8), whole).tofile(
            path
        )
        try:
            times_us = joined(open_recording(path))["t"]
        except GesturedError:
            continue
        assert (np.diff(times_us, prepend=0) >= 0).all()


def test_without_opencv_the_extra_is_named(film, monkeypatch):
    path = film(FRAMES)
    monkeypatch.setitem(sys.modules, "cv2", None)
    with pytest.raises(GesturedError, match=r"take\.mp4 needs OpenCV.*`video` extra"):
        open_recording(path)


def test_a_video_has_no_other_size(film):
    with pytest.raises(GesturedError, match="leave out --size"):
        open_recording(film(FRAMES), size=(640, 480))


def test_info_gives_the_whole_length_though_the_end_is_still(film, run_gestured):
    facts = json.loads(run_gestured("info", film(FRAMES + FRAMES[-1:] * 15), "--json").stdout)
    assert (facts["format"], facts["duration_us"], facts["damage"]) == ("video", 1_000_000, {})
