import os
import tracemalloc

import numpy as np
import pytest

import gestured
from gestured.events import EVENT_DTYPE
from gestured.sources.damage import RecordingError
from gestured.sources.raw import RawRecording


def test_a_recording_reads_the_same_twice(decode):
    events, recording = decode("evt2", [5, 0x8000_0000, 1, 2])
    [again] = recording
    assert again.dtype == EVENT_DTYPE
    assert again[["t", "x", "y", "p"]].tolist() == events
    assert recording.damage.unplaced_words == 1


def test_a_header_alone_has_no_events_and_no_damage(decode):
    events, recording = decode("evt21", [])
    assert (events, recording.end_us, bool(recording.damage)) == ([], 0, False)


def test_a_larger_sensor_is_read_whole(decode):
    events, _ = decode("evt2", [0x8000_0000, 1279 << 11 | 719], header=b"% evt 2.0\n% system_ID 49\n")
    assert events == [(0, 1279, 719, 0)]


def test_a_link_with_stale_events_jumps_and_steps_back_keeps_its_times(decode):
    rng = np.random.default_rng(0)
    stale, live = np.arange(15_000), np.cumsum(rng.choice([3, 2000], 30_000, p=[0.9, 0.1]))
    live[rng.integers(len(live), size=1000)] -= 62
    t = np.concatenate((stale, 3_000_000 + stale[:10], 341_000_000 + live))
    words = np.column_stack((0x8000_0000 | (t >> 6) + 12345, (t & 63) << 22)).ravel()
    events, recording = decode("evt2", words, header=b"", stated="evt2")
    assert [event[0] for event in events] == t.tolist()
    assert not recording.damage


@pytest.mark.parametrize("format", ["evt2", "evt21", "evt3"])
def test_random_bytes_give_only_events_on_the_sensor(format, tmp_path):
    path = tmp_path / "noise.raw"
    path.write_bytes(f"% format {format}\n% end\n".encode() + np.random.default_rng(0).bytes(300_001))
    recording = RawRecording(path, size=(320, 320))
    events = np.concatenate(list(recording))
    assert max(events["x"].max(), events["y"].max()) < 320
    assert set(events["p"]) == {0, 1}
    assert recording.damage.outside_events > len(events)


def test_memory_does_not_grow_with_the_file(tmp_path):
    path = tmp_path / "long.raw"
    with path.open("wb") as file:
        file.write(b"\x00\x00\x00\x80")
        file.truncate(32 << 20)
    tracemalloc.start()
    count = sum(len(events) for events in gestured.read_raw(path, "evt2"))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == (8 << 20) - 1
    assert peak < 4 << 20


def test_what_is_not_a_file_is_refused_by_name(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path, cause in [("absent.raw", "No such file"), ("pipe", "not a regular"), (".", "not a regular")]:
        with pytest.raises(RecordingError, match=f"{tmp_path / path}: {cause}"):
            gestured.read_raw(tmp_path / path)


def test_an_unknown_format_is_refused_with_the_choices(tmp_path):
    with pytest.raises(RecordingError, match=r"'evt4'.*evt2, evt21, evt3"):
        RawRecording(tmp_path / "any.raw", "evt4")
