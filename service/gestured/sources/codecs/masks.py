"""Words to events, where nearly every word holds one event and the few *odd* words hold none or many."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]

_COUNTING = np.arange(1 << 16)
_COUNTING.flags.writeable = False


class Expansion(NamedTuple):
    owners: Indices
    """The word of each event."""
    events_before: Indices
    """How many events come before each odd word."""
    slots: Indices
    """The events that come from odd words."""
    bits: NDArray[np.uint8]
    """The bit of its mask that each of those stands for."""


def expand(word_count: int, odd_at: Indices, masks: NDArray[Any]) -> Expansion:
    """Each odd word has an event for each set bit of its mask. Every other word has one."""
    counts = np.bitwise_count(masks).astype(np.intp)
    surplus = np.zeros(len(odd_at) + 1, np.intp)
    np.cumsum(counts - 1, out=surplus[1:])
    events_before = odd_at + surplus[:-1]
    owners = surplus.repeat(run_lengths(events_before, word_count + int(surplus[-1])))
    np.subtract(counting(len(owners)), owners, out=owners)
    full = np.flatnonzero(masks)
    counts = counts.take(full)
    set_bits = np.flatnonzero(
        np.unpackbits(masks.take(full).view(np.uint8), bitorder="little").view(np.bool_)
    )
    slots = (events_before.take(full) - counts.cumsum() + counts).repeat(counts)
    slots += counting(len(slots))
    owners[slots] = odd_at.take(full).repeat(counts)
    bits = set_bits.astype(np.uint8)
    bits &= 8 * masks.itemsize - 1
    return Expansion(owners, events_before, slots, bits)


def counting(count: int) -> Indices:
    """`np.arange(count)`, not to be written to."""
    return _COUNTING[:count] if count <= len(_COUNTING) else np.arange(count)


def run_lengths(cuts: Indices, total: int) -> Indices:
    """The lengths of the pieces into which these cuts divide `total` items."""
    lengths = np.empty(len(cuts) + 1, np.intp)
    lengths[:-1], lengths[-1] = cuts, total
    lengths[1:] -= cuts
    return lengths
