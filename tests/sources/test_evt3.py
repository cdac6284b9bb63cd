import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st


def test_single_events_and_vectors(decode):
    words = [0x8005, 0x6010, 0x0007, 0x2809, 0x3020, 0x4801, 0x4002, 0x5F80, 0x6020]
    events, recording = decode("evt3", words)
    assert events == [(16, 9, 7, 1), (16, 32, 7, 0), (16, 43, 7, 0), (16, 45, 7, 0), (16, 63, 7, 0)]
    assert recording.end_us == 32


def test_only_a_new_time_high_clears_the_time_low(decode):
    events, _ = decode("evt3", [0x8000, 0x6FFF, 0x0001, 0x8000, 0x2001, 0x8001, 0x2002])
    assert [t for t, *_ in events] == [4095, 4096]


def test_pixel_words_with_no_time_row_or_base_are_dropped_and_counted(decode):
    events, recording = decode("evt3", [0x0001, 0x2001, 0x8000, 0x2002, 0x0003, 0x4001, 0x2004])
    assert events == [(0, 4, 3, 0)]
    assert recording.damage.unplaced_words == 3


def word_by_word(words):
    first = high = y = base = None
    low = 0
    for kind, value in words:
        if kind == 8:
            first = value if first is None else first
            low, high = low if value == high else 0, value
        if high is None:
            continue
        pixels = []
        if kind == 6:
            low = value
        elif kind == 0:
            y = value & 2047
        elif kind == 2:
            pixels = [(value & 2047, value >> 11)]
        elif kind == 3:
            base, polarity = value & 2047, value >> 11
        elif kind in (4, 5) and base is not None:
            width = 12 if kind == 4 else 8
            pixels = [(base + n, polarity) for n in range(width) if value >> n & 1]
            base += width
        if y is not None:
            yield from (((high - first) * 4096 + low, x, y, p) for x, p in pixels if max(x, y) < 320)


ADDRESSES = st.builds(lambda address, flag: flag << 11 | address, st.integers(0, 330), st.integers(0, 1))
WORDS = st.one_of(
    st.tuples(st.just(8), st.integers(0, 3)),
    st.tuples(st.sampled_from([0, 2, 3]), ADDRESSES),
    st.tuples(st.sampled_from([4, 5, 6, 7, 10, 14]), st.integers(0, 4095)),
)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(WORDS, min_size=20, max_size=60), st.integers(1, 60))
def test_agrees_with_a_word_by_word_decoder(decode, words, chunk_words):
    events, _ = decode("evt3", [kind << 12 | value for kind, value in words], chunk_bytes=2 * chunk_words)
    assert events == list(word_by_word(words))


def test_a_long_stream_of_mostly_single_events_agrees_too(decode):
    rng = np.random.default_rng(0)
    kinds = rng.choice([0, 2, 3, 4, 6, 8, 14], 6000, p=[0.3, 0.5, 0.005, 0.005, 0.16, 0.02, 0.01])
    values = np.where(
        kinds == 8, np.arange(6000) // 500, rng.integers(322, size=6000) | rng.integers(2, size=6000) << 11
    )
    events, _ = decode("evt3", kinds << 12 | values)
    assert events == list(word_by_word(zip(kinds.tolist(), values.tolist(), strict=True)))
    assert len(events) > 2500
