import numpy as np
import pytest

from benchmarks.scenes import noise
from gestured.events import EVENT_DTYPE
from gestured.recognition import gate

HOLD_STEPS = gate.HOLD_US // 80_000
STILL_S = 6.4
MOVE_STEP = 40


def steps_read(new_reader, chunks):
    """The numbers of the steps that reached the model."""
    reader = new_reader()
    return [step.t_us // 80_000 - 1 for chunk in chunks for step in reader.steps(chunk) if not step.still]


def still(hz_per_pixel):
    return np.concatenate(noise(0, hz_per_pixel, STILL_S)[0])


def with_a_twitch(events, pixels):
    """So many pixels of one 12x12 patch, which straddles four blocks, fire once."""
    twitch = np.zeros(pixels, EVENT_DTYPE)
    twitch["y"], twitch["x"] = np.add(np.divmod(np.arange(pixels) * 7 % 144, 12), 154)
    twitch["t"] = MOVE_STEP * 80_000
    return np.insert(events, events["t"].searchsorted(twitch["t"]), twitch)


@pytest.mark.parametrize("hz_per_pixel", [0.005, 0.1, 1])
def test_noise_and_hot_pixels_do_not_run_the_model(new_reader, hz_per_pixel):
    assert max(steps_read(new_reader, [still(hz_per_pixel)]), default=0) < HOLD_STEPS


@pytest.mark.parametrize(("hz_per_pixel", "pixels"), [(0.1, 40), (1, 110)])
def test_a_twitch_opens_the_gate_at_once_and_for_the_hold(new_reader, hz_per_pixel, pixels):
    read = steps_read(new_reader, [with_a_twitch(still(hz_per_pixel), pixels)])
    later = [number for number in read if number >= HOLD_STEPS]
    assert later == list(range(MOVE_STEP, MOVE_STEP + HOLD_STEPS))


def test_chunking_does_not_move_the_gate(new_reader):
    events = with_a_twitch(still(0.1), 40)
    assert steps_read(new_reader, np.array_split(events, 333)) == steps_read(new_reader, [events]) != []


def test_a_strictness_of_zero_passes_every_step(new_reader, monkeypatch):
    monkeypatch.setattr(gate, "STILL_SIGMAS", 0)
    assert steps_read(new_reader, [still(0.1)]) == list(range(round(STILL_S / 0.08) - 1))


def test_a_plane_that_is_nearly_full_is_never_taken_for_noise():
    assert gate.sigmas(np.ones((320, 320, 2), np.uint8)) > gate.STILL_SIGMAS


def test_fired_cells_are_counted_in_blocks_and_squares_of_four():
    plane = (np.random.default_rng(0).random((320, 320, 2)) < 0.3) * np.uint8(200)
    plane[304:, 304:] = 1
    blocks = (plane > 0).reshape(20, 16, 20, 32).sum(axis=(1, 3))
    squares = blocks[1:, 1:] + blocks[1:, :-1] + blocks[:-1, 1:] + blocks[:-1, :-1]
    assert gate._count_fired(plane) == (blocks.sum(), 512, squares.max())
