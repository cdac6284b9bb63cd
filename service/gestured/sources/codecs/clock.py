"""Turns the sensor's wrapping time-high counter into microseconds since its first reading."""

from gestured.kernels import State, inlined

JUMP_US = 250_000
"""A change of time larger than this, either way, is a jump rather than a step."""

CLOCK_FIELDS = ("started", "counter", "now_us", "jumped", "left_us", "reached_us")


@inlined
def advance(clock: State, counter: int, counter_bits: int, tick_bits: int) -> None:
    """Take a reading. Wraps are undone, and no jump, small step back or corrupt word is taken for one."""
    if clock.started:
        after_us = clock.now_us + ((counter - clock.counter) << tick_bits)
        if abs(after_us - clock.now_us) > JUMP_US:
            after_us = _resolve(clock, after_us, 1 << (counter_bits + tick_bits))
        clock.now_us = after_us
    clock.started, clock.counter = 1, counter


@inlined
def _resolve(clock: State, after_us: int, period_us: int) -> int:
    """The true time of a reading that seems far from the one before it."""
    before_us = clock.now_us
    nearest_us = _nearest(after_us, before_us, period_us)
    if abs(nearest_us - before_us) <= JUMP_US:
        return nearest_us
    landed_us = after_us if after_us > nearest_us else nearest_us
    if clock.jumped and abs(before_us - clock.reached_us) <= JUMP_US:
        resumed_us = _nearest(after_us, clock.left_us, period_us)
        if abs(resumed_us - clock.left_us) <= JUMP_US:
            # The last jump was taken back at once, so it was a corrupt word.
            landed_us = resumed_us
    clock.jumped, clock.left_us, clock.reached_us = 1, before_us, landed_us
    clock.backward_jumps += landed_us < before_us
    return landed_us


@inlined
def _nearest(time_us: int, to_us: int, period_us: int) -> int:
    half_us = period_us >> 1
    return to_us + ((time_us - to_us + half_us) & (period_us - 1)) - half_us
