import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from gestured.sources.codecs.masks import expand

WORDS = st.lists(st.none() | st.sampled_from([0, 1, 1 << 31]) | st.integers(0, 2**32 - 1), max_size=20)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(WORDS)
def test_each_set_bit_and_each_plain_word_is_one_event_in_order(words):
    odd_at = np.array([at for at, mask in enumerate(words) if mask is not None], np.intp)
    expansion = expand(len(words), odd_at, np.array([words[at] for at in odd_at], np.uint32))
    expected = [
        (at, bit)
        for at, mask in enumerate(words)
        for bit in ([None] if mask is None else [bit for bit in range(32) if mask >> bit & 1])
    ]
    bits = dict(zip(expansion.slots.tolist(), expansion.bits.tolist(), strict=True))
    assert [(at, bits.get(slot)) for slot, at in enumerate(expansion.owners)] == expected
    assert expansion.events_before.tolist() == [sum(at < odd for at, _ in expected) for odd in odd_at]
