"""Runs cut from stored episodes, and their crops, on an episode whose events mark known points."""

import numpy as np
import pytest
import torch

from gestured.events import EVENT_DTYPE
from gestured.recognition.tracking.counts import CHANNELS, count_crop, projection, squash
from gestured.recognition.tracking.pose import CropPose
from gestured_train.data.patches import pack
from gestured_train.data.truth import LANDMARKS, NO_STROKE, THUMB_MEASURES
from gestured_train.designs.tracked.clips import StoredEpisodes, cut_clips
from gestured_train.designs.tracked.crops import Cropper, count_by_kernel, count_by_scatter
from gestured_train.simulation.gestures import CLASSES
from gestured_train.simulation.performer import FRAME_US

FRAMES, RUNS, STEPS, SIZE, PALMS = 1101, 48, 12, 32, 2.0
"""The episode is longer than the 8.192 s at which stored times wrap."""
SWIPE_EVERY, BURST = 47, 40
LEFT, RIGHT = CLASSES.index("swipe_left"), CLASSES.index("swipe_right")


def centre_at(frame):
    return 160 + 160j + 60 * np.exp(1j * frame / 150)


def stored(thumb=-16 - 10j):
    """A right hand that points up. Its thumb makes an event each ms, and a burst as each left swipe ends."""
    frames, t_us = np.arange(FRAMES), np.arange(500, (FRAMES - 1) * FRAME_US, 1000)
    swipes = frames % SWIPE_EVERY == SWIPE_EVERY - 1
    t_us = np.sort(np.concatenate([t_us, np.repeat(frames[swipes] * FRAME_US - 500, BURST)]))
    events, places = np.zeros(len(t_us), EVENT_DTYPE), centre_at(t_us / FRAME_US) + thumb
    places += np.random.default_rng(0).uniform(-0.5, 0.5, (len(t_us), 2)) @ [1, 1j]  # Evens out the rounding.
    events["x"], events["y"], events["t"] = places.real, places.imag, t_us
    centre = centre_at(frames).astype(np.complex64)
    constant = {"palm_px": np.float32(40), "event_weight": np.float32(1), "in_view": True, "moving": True}
    constant |= {
        "crowded": False,
        "closed": False,
        "left": False,
        "movement": CLASSES.index("swipe_left_return"),
    }
    truth = {name: np.full(FRAMES, value) for name, value in constant.items()} | {
        "centre": centre,
        "forearm": centre + 50j,
        "landmarks": np.tile(centre[:, None] + thumb, len(LANDMARKS)),
        "thumb": np.zeros((FRAMES, THUMB_MEASURES), np.float16),
        "stroke": np.where(swipes, LEFT, NO_STROKE).astype(np.int8),
        "first_event": t_us.searchsorted(frames * FRAME_US),
    }
    truth = {name: torch.from_numpy(values[None]) for name, values in truth.items()}
    return StoredEpisodes(torch.from_numpy(pack(events).view(np.int32)), truth)


@pytest.fixture(scope="module")
def clips():
    torch.manual_seed(0)
    clips = cut_clips([stored(), stored(thumb=-8 + 15j)], RUNS, STEPS, 80_000)
    assert len(clips.step_ms.unique()) == 5 and clips.start_ms.max() > 8192
    return clips


def true_pose(clips, step):
    return CropPose(*(clips.truth[name][step] for name in CropPose._fields))


def test_the_events_of_a_crop_lie_where_its_landmarks_say(clips):
    cropper, cells = Cropper(clips, SIZE, PALMS), (torch.arange(SIZE) + 0.5) / SIZE - 0.5
    for step in np.flatnonzero((clips.truth["stroke"][:-1] == NO_STROKE).any(dim=1)):
        pose = true_pose(clips, step)
        image = cropper(step, pose).float().sum(dim=-1)
        seen = ((cells + 1j * cells[:, None]) * image).sum(dim=(1, 2)) / image.sum(dim=(1, 2)) * PALMS
        thumb = (clips.truth["landmarks"][step, :, 0] - pose.centre) / pose.palm
        assert (seen - thumb).abs().max() < 0.02
        # A right hand's thumb is left of its middle here, and in a mirror it is a left hand's.
        assert torch.equal(seen.real > 0, clips.truth["left"][step])


def test_a_stroke_is_in_the_step_that_holds_its_last_events_and_a_mirror_swaps_it(clips):
    bursts, mirrored = clips.bounds.diff(dim=0) - clips.step_ms, clips.truth["left"][:-1]
    assert set(bursts.unique().tolist()) == {0, BURST} and 10 < mirrored[0].sum() < RUNS - 10
    expected = torch.where(bursts > 0, torch.where(mirrored, RIGHT, LEFT), NO_STROKE)
    assert torch.equal(clips.truth["stroke"][:-1], expected)
    returns = (CLASSES.index(f"swipe_{side}_return") for side in ("right", "left"))
    assert torch.equal(clips.truth["movement"][:-1], torch.where(mirrored, *returns))


def test_velocity_leads_from_one_step_to_the_next_at_any_pace(clips):
    centre, velocity = clips.truth["centre"], clips.truth["velocity"]
    assert (centre.diff(dim=0) - (velocity[1:] + velocity[:-1]) / 2).abs().max() < 0.02
    assert (clips.truth["landmark_moves"] - velocity[..., None]).abs().max() < 1e-3


def test_the_gpus_the_cpus_and_the_runtimes_counts_are_the_same():
    rng, runs, each = np.random.default_rng(0), 6, 3000
    start_ms = torch.tensor([0, 80, 4000, 4090, 8150, 9000])
    events = np.zeros((runs, each), EVENT_DTYPE)
    events["x"], events["y"] = rng.integers(0, 320, (2, runs, each))
    events["p"], events["t"] = rng.integers(0, 2, (runs, each)), rng.integers(0, 80_000, (runs, each))
    events["t"] += 1000 * start_ms.numpy()[:, None]
    packed, firsts = torch.from_numpy(pack(events.ravel()).view(np.int32)), torch.arange(runs) * each
    ends = firsts + torch.tensor([each, 0, each, 1000, each, each])
    spreads = ((160 + 160j, 60), (0, 60), (0, 8))
    pose = CropPose(*(torch.tensor(at + rng.normal(0, wide, (runs, 2)) @ [1, 1j]) for at, wide in spreads))
    numbers = torch.stack(projection(pose, SIZE, PALMS, torch.full((runs,), 80))).float()

    by_kernel = count_by_kernel(packed, firsts, ends, start_ms, numbers, SIZE)
    by_scatter = count_by_scatter(packed, firsts, ends, start_ms, numbers, SIZE, int((ends - firsts).sum()))
    torch.testing.assert_close(by_scatter, by_kernel, atol=1e-4, rtol=1e-3)
    for run in range(runs):
        own = pack(events[run, : ends[run] - firsts[run]], 1000 * int(start_ms[run]))
        image = count_crop(own, 3, CropPose(*(complex(each[run]) for each in pose)), SIZE, PALMS, 80)
        assert np.abs(image - squash(3 * by_scatter[run, 1:-1, 1:-1]).floor().numpy()).max() <= 1
        assert image.any() == (run != 1)


def test_an_event_is_counted_in_the_cell_and_slice_where_it_fell():
    """The crop is turned a quarter, at one cell for each pixel."""
    events = np.zeros(1, EVENT_DTYPE)
    events["x"], events["y"], events["p"], events["t"] = 103, 205, 1, 41_000
    expected = np.zeros((SIZE, SIZE, CHANNELS), np.uint8)
    expected[12, 21, 5] = 128
    image = count_crop(pack(events), 1, CropPose(100 + 200j, 16j, 0j), SIZE, PALMS, 80)
    np.testing.assert_array_equal(image, expected)
