import numpy as np
import pytest

from gestured.sources.codecs.clock import Clock
from gestured.sources.damage import Damage

EVT2, EVT3 = (28, 6), (12, 12)
SECOND = 1_000_000 // 64


def follow(layout, ticks, chunk):
    """The ticks that a clock recovers from a counter that wraps, and the backward jumps that it saw."""
    counter_bits, tick_bits = layout
    damage = Damage()
    clock = Clock(counter_bits, tick_bits, damage)
    counters = np.array(ticks) % (1 << counter_bits)
    times = [clock.advance(counters[start : start + chunk])[1:] for start in range(0, len(ticks), chunk)]
    return ((np.concatenate(times) >> tick_bits) + ticks[0]).tolist(), damage.backward_jumps


@pytest.mark.parametrize("chunk", [1, 100])
@pytest.mark.parametrize(
    ("layout", "ticks"),
    [
        pytest.param(EVT2, [2**28 - 2, 2**28 - 1, 2**28, 2**28 + 1], id="wrap"),
        pytest.param(EVT2, [2**28 - 900, 2**28 + 900], id="wrap with time words lost"),
        pytest.param(EVT2, [2**28 - 1, 2**28, 2**28 - 1, 2**28, 2**28 + 1], id="step back over the wrap"),
        pytest.param(EVT2, [50, 51, 50, 52, 51], id="small steps back"),
        pytest.param(EVT2, [7, 3 * SECOND, 341 * SECOND, 341 * SECOND - 1], id="forward jumps"),
        pytest.param(EVT2, [7, 4 * 3600 * SECOND], id="forward jump of most of the period"),
        pytest.param(EVT2, [2**28 - SECOND, 2**28 + 337 * SECOND], id="forward jump over the wrap"),
        pytest.param(EVT3, list(range(4000, 4096 * 5, 50)), id="several wraps"),
        pytest.param(EVT3, [10, 11, 3000, 3001], id="forward jump of 12 s"),
    ],
)
def test_time_is_recovered(layout, ticks, chunk):
    assert follow(layout, ticks, chunk) == (ticks, 0)


def test_a_backward_jump_is_kept_and_reported():
    ticks = [3600 * SECOND, 3600 * SECOND + 1, 0, 1]
    assert follow(EVT2, ticks, 100) == (ticks, 1)


@pytest.mark.parametrize("tick", [0, 100, 2048, 4094])
def test_no_corrupt_time_word_shifts_the_time_after_it(tick):
    for corrupt in range(4096):
        ticks, _ = follow(EVT3, [tick, corrupt, tick + 1, tick + 2], 100)
        assert ticks[2:] == [tick + 1, tick + 2], corrupt
