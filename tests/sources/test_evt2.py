import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

TIME_0 = 0x8000_0000
UNSTATED = b"% format EVT21;height=320;width=320\n% end\n"
LEGACY = b"% format EVT21;endianness=legacy;height=320;width=320\n% end\n"


def pixel(low, x, y, p):
    return p << 28 | low << 22 | x << 11 | y


def test_the_fields_of_an_evt2_word(decode):
    events, recording = decode("evt2", [0x8000_0010, 0x8000_0012, 0x1141_6007, 0x0FC0_093F, 0x8000_0020])
    assert events == [(2 * 64 + 5, 44, 7, 1), (2 * 64 + 63, 1, 319, 0)]
    assert recording.end_us == 16 * 64
    assert not recording.damage


@pytest.mark.parametrize(
    ("header", "swapped"), [(None, False), (LEGACY, True), (UNSTATED, False), (UNSTATED, True)]
)
def test_an_evt21_mask_is_read_from_its_lowest_bit_in_either_layout(decode, header, swapped):
    halves = [(TIME_0, 0), (pixel(3, 64, 9, 1), 0x8000_0005)]
    words = [mask << 32 | word if swapped else word << 32 | mask for word, mask in halves]
    events, _ = decode("evt21", words, header=header)
    assert events == [(3, 64, 9, 1), (3, 66, 9, 1), (3, 95, 9, 1)]


def test_triggers_monitoring_and_padding_are_not_events_or_damage(decode):
    events, recording = decode("evt2", [TIME_0, 0xA000_0101, 0xE000_0014, 0xF123_4567, 0x9999_9999, 1])
    assert events == [(0, 0, 1, 0)]
    assert not recording.damage


@pytest.mark.parametrize("chunk_bytes", [8, 1024])
def test_damage_is_counted_and_read_past(decode, chunk_bytes):
    words = [1, 2, 3, TIME_0, pixel(0, 320, 0, 0), pixel(0, 0, 320, 0), pixel(1, 2, 3, 1)]
    events, recording = decode("evt2", words, tail=b"\x01\x02", chunk_bytes=chunk_bytes)
    assert events == [(1, 2, 3, 1)]
    damage = recording.damage
    assert (damage.unplaced_words, damage.outside_events, damage.trailing_bytes) == (3, 2, 2)


TIME_WORDS = st.integers(0, 1000).map(lambda tick: (TIME_0 | tick, 0))
PIXEL_WORDS = st.tuples(
    st.builds(pixel, st.integers(0, 63), st.integers(0, 330), st.integers(0, 330), st.integers(0, 1)),
    st.integers(0, 2**32 - 1),
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(TIME_WORDS | PIXEL_WORDS | st.just((0xE000_0000, 7)), max_size=30), st.integers(1, 30))
def test_evt21_agrees_with_a_word_by_word_decoder(decode, halves, chunk_words):
    expected, first, tick = [], None, None
    for word, mask in halves:
        if word >> 28 == 8:
            tick = word - TIME_0
            first = tick if first is None else first
        elif word >> 28 < 2 and tick is not None:
            t, x, y = (tick - first) * 64 + (word >> 22 & 63), word >> 11 & 2047, word & 2047
            expected += [
                (t, x + n, y, word >> 28) for n in range(32) if mask >> n & 1 and max(x + n, y) < 320
            ]
    events, _ = decode("evt21", [word << 32 | mask for word, mask in halves], chunk_bytes=8 * chunk_words)
    assert events == expected


@pytest.mark.parametrize("start", [0, 2**26 - 40, 2**28 - 40])
@pytest.mark.parametrize("format", ["evt2", "evt21"])
def test_long_reads_agree_with_reads_of_one_word(decode, format, start):
    rng = np.random.default_rng(start)
    kinds = rng.choice([0, 1, 8, 14], 4000, p=[0.47, 0.47, 0.05, 0.01])
    leaps = rng.choice([1, -1, 1900, -1900, 3907, 2**27], 4000, p=[0.9, 0.02, 0.02, 0.02, 0.02, 0.02])
    ticks = start + (np.where(np.arange(4000) > 2000, leaps, 1) * (kinds == 8)).cumsum()
    pixels = pixel(rng.integers(64, size=4000), *rng.integers(321, size=(2, 4000)), kinds)
    words = np.append([TIME_0, TIME_0 | start], np.where(kinds == 8, TIME_0 | ticks % 2**28, pixels))
    if format == "evt21":
        masks = rng.choice([0, 1, 4, 5], len(words), p=[0.01, 0.5, 0.48, 0.01]) * (words >> 28 != 8)
        words = words.astype(np.uint64) << 32 | masks.astype(np.uint64)
    (events, whole), (expected, singly) = decode(format, words), decode(format, words, chunk_bytes=1)
    assert (events, whole.damage, whole.end_us) == (expected, singly.damage, singly.end_us)
    assert len(events) > 3500
