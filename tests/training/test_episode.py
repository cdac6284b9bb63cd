import numpy as np
import pytest
from gestured.recognition.tracking.crop import Aim, crop
from gestured_train.learning.aims import mirror_truth
from gestured_train.learning.data import Steps
from gestured_train.simulation.labelling import step_truth
from gestured_train.simulation.recordings import write_recording
from gestured_train.simulation.shards import Shard, write_shard

from gestured import read_raw
from gestured.recognition.surface import Surface, SurfaceSpec, downsample
from gestured.tools.labels import Label, labels_path, read_labels
from gestured_train.simulation.episode import Episode
from gestured_train.simulation.gestures import CLASSES
from gestured_train.simulation.settings import Mount, World

SPEC = SurfaceSpec()


def episode_of(seed, seconds=1.6):
    return Episode(World(), [seed], seconds, "gesturing")


def events_of(episode):
    return np.concatenate(list(episode.events()))


def test_the_seed_decides_the_events():
    first, again, other = (events_of(episode_of(seed, 0.4)) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_window_shows_what_the_whole_frame_shows_there():
    renderer = episode_of(3).renderer
    whole = renderer.draw(40).copy()
    renderer.draw(150)
    np.testing.assert_allclose(
        renderer.draw(40, (90, 60, 250, 300))[60:300, 90:250], whole[60:300, 90:250], atol=2e-3
    )


def test_a_right_forearm_comes_from_the_right_and_a_left_one_from_the_left():
    leans = {"left": [], "right": []}
    for seed in range(12):
        episode = Episode(World(mount=Mount(max_roll_degrees=0)), [seed], 0.4, "gesturing")
        knuckle, fingertip = episode.joint_pixels[0, 1, [0, 3], 0]
        leans[episode.conditions.hand].append(knuckle - fingertip)
    assert max(leans["left"]) < 0 < min(leans["right"])


@pytest.mark.parametrize("seed", range(4))
def test_each_gesture_is_in_view_and_labelled_at_its_end(seed):
    episode = episode_of(seed, 12)
    truth = step_truth(episode, SPEC.step_us)
    finished = [gesture for gesture in episode.gestures if gesture.end_us < 11_900_000]
    assert finished
    for gesture in finished:
        step = truth[gesture.end_us // SPEC.step_us]
        assert CLASSES[step["label"]] == gesture.name
        assert step["in_view"]


def test_mirroring_twice_changes_nothing():
    truth = step_truth(episode_of(0, 8), SPEC.step_us)
    once = mirror_truth(truth)
    assert (once["left"] != truth["left"]).all()
    for name in truth.dtype.names:
        np.testing.assert_allclose(mirror_truth(once)[name], truth[name], atol=1e-3)


@pytest.mark.parametrize("format", ["evt2", "evt21"])
def test_a_recording_holds_the_episodes_events_and_gestures(tmp_path, format):
    episode, path = episode_of(1), tmp_path / "wearer.raw"
    write_recording(path, episode, format)
    read = np.concatenate(list(read_raw(path)))
    assert sorted(read.tolist()) == sorted(events_of(episode).tolist())
    assert read_labels(labels_path(path)) == [Label(*gesture) for gesture in episode.gestures] != []


def test_a_shard_gives_the_crops_and_coarse_planes_that_the_runtime_would_make(tmp_path):
    episode = episode_of(2)
    write_shard(tmp_path, [episode], SPEC, whole_sensor=True)
    shard, surface, restored = Shard(tmp_path), Surface(SPEC), Surface(SPEC).planes
    for row, events in enumerate(episode.events()):
        surface.paint(events["x"], events["y"], events["p"], events["t"], (row + 1) * SPEC.step_us)
        x, y, side = shard.truth["box"][row].tolist()
        aim = Aim(x + 0.1 * side, y - 0.1 * side, 1.1 * side, heading=row, left=row % 2)
        shard.restore(row, restored)
        assert np.array_equal(crop(restored, aim, 40, SPEC), crop(surface.planes, aim, 40, SPEC))
        coarse = np.concatenate([downsample(plane) for plane in surface.planes], axis=2)
        assert np.array_equal(Steps([shard], SPEC).coarse([row])[0, ..., :6], coarse)
        surface.roll()
