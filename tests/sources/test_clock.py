import numpy as np
import pytest

from gestured.sources.codecs.decoder import Decoder
from gestured.sources.codecs.evt2 import decode_evt2
from gestured.sources.codecs.evt3 import decode_evt3

EVT2, EVT3 = (28, 6), (12, 12)
SECOND = 1_000_000 // 64


def follow(layout, ticks, chunk):
    """The ticks that a clock recovers from a counter that wraps, and the backward jumps that it saw."""
    counter_bits, tick_bits = layout
    counters = np.array(ticks) % (1 << counter_bits)
    if layout == EVT2:
        kernel, words = decode_evt2, np.array([[8 << 28 | n, *[0] * 7] for n in counters], "<u4")
    else:
        kernel, words = decode_evt3, np.array([[8 << 12 | n, 0, *[0x2000] * 7] for n in counters], "<u2")
    decoder = Decoder(320, 320)
    chunks = [words[start : start + chunk].ravel() for start in range(0, len(ticks), chunk)]
    times = np.concatenate([events["t"] for events in decoder.decode(kernel, chunks)])[::7]
    return ((times >> tick_bits) + ticks[0]).tolist(), decoder.damage.backward_jumps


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
