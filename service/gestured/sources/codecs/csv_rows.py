"""The kernel that reads a CSV's rows of events."""

import numpy as np

from gestured.events import Events
from gestured.kernels import State, inlined, int64, kernel
from gestured.sources.codecs.decoder import Integers, has_room, put_stated
from gestured.sources.codecs.table import KIND, MAX_TIME_US, OTHER, POLARITY, TIME, TIME_BITS, X, Y

_LF, _CR, _SPACE, _QUOTE, _COMMENT, _PLUS, _MINUS, _POINT, _COMMA, _ZERO, _E = b'\n\r "%+-.,0e'
_LOWER_CASE = 0x20
_TRUE, _FALSE = int.from_bytes(b"true"), int.from_bytes(b"false")
_BAD = -(1 << 62)


@kernel
def parse_rows(
    text: Integers, columns: Integers, delimiter: int, state: State, events: Events
) -> tuple[int, int, bool]:
    """How many bytes and lines were read, and whether the line after them is bad."""
    start = lines = 0
    while start < len(text) and has_room(state, events):
        at, is_good = _row(text, start, columns, delimiter, state, events)
        if not is_good:
            at = start
            while _byte(text, at) == _SPACE or _byte(text, at) == _QUOTE or _byte(text, at) == delimiter:
                at += 1
            if _byte(text, at) != _COMMENT and not _ends_line(_byte(text, at)):
                return start, lines, True
            while not _ends_line(_byte(text, at)):
                at += 1
        start = at + 1 + (_byte(text, at) == _CR and _byte(text, at + 1) == _LF)
        lines += 1
    return start, lines, False


@inlined
def _row(
    text: Integers, at: int, columns: Integers, delimiter: int, state: State, events: Events
) -> tuple[int, bool]:
    """Where the line ends, and whether it held a whole row."""
    x = y = p = t_us = 0
    is_pixel = True
    for column in range(len(columns)):
        role = columns[column, 0]
        if role == OTHER:
            at = _skip_cell(text, at, delimiter)
        else:
            at, value = _cell(text, at, delimiter, columns[column, 1])
            if value < (-MAX_TIME_US if role == TIME else -1 if role == POLARITY else 0):
                return at, False
            if role == POLARITY and value > 1:
                return at, False
            x, y = value if role == X else x, value if role == Y else y
            p, t_us = value if POLARITY <= role <= KIND else p, t_us + value * (role == TIME)
            is_pixel &= role != KIND or value <= 1
        at += _byte(text, at) == delimiter
    while _byte(text, at) == delimiter or _byte(text, at) == _SPACE or _byte(text, at) == _QUOTE:
        at += 1
    if not _ends_line(_byte(text, at)):
        return at, False
    if is_pixel:
        put_stated(state, events, x, y, p, t_us, TIME_BITS)
    return at, True


@inlined
def _cell(text: Integers, at: int, delimiter: int, power: int) -> tuple[int, int]:
    """Where the cell ends, and its value times `10 ** power`, or `_BAD`."""
    end, value = at, 0
    while _ZERO <= _byte(text, end) <= _ZERO + 9 and value < MAX_TIME_US:
        end, value = end + 1, 10 * value + _byte(text, end) - _ZERO
    is_plain = end > at and not power and value < MAX_TIME_US
    if is_plain and (_byte(text, end) == delimiter or _ends_line(_byte(text, end))):
        return end, value
    return _spelled_cell(text, at, delimiter, power)


@inlined
def _spelled_cell(text: Integers, at: int, delimiter: int, power: int) -> tuple[int, int]:
    """As `_cell`, with padding, quotes, a sign, a fraction, an exponent, or `true` or `false`."""
    value = digits = decimals = shift = word = exponent = 0
    sign = exponent_sign = 1
    in_fraction = in_exponent = False
    while _byte(text, at) != delimiter and not _ends_line(_byte(text, at)):
        byte, at = _byte(text, at), at + 1
        if _ZERO <= byte <= _ZERO + 9 and in_exponent:
            exponent = min(10 * exponent + byte - _ZERO, 99)
        elif _ZERO <= byte <= _ZERO + 9:
            is_kept = value < MAX_TIME_US // 10
            value = 10 * value + byte - _ZERO if is_kept else value
            digits, decimals = digits + 1, decimals + in_fraction
            shift += 1 - is_kept - in_fraction
        elif (byte in (_MINUS, _PLUS)) and (not digits or (in_exponent and not exponent)):
            sign = -1 if byte == _MINUS and not digits else sign
            exponent_sign = -1 if byte == _MINUS and digits else 1
        elif (byte in (_POINT, _COMMA)) and not in_fraction and not in_exponent:
            in_fraction = True
        elif byte | _LOWER_CASE == _E and digits and not in_exponent:
            in_exponent = True
        elif byte != _SPACE and byte != _QUOTE:
            word = (word & 0xFF_FFFF_FFFF) << 8 | byte | _LOWER_CASE
    if word or not digits:
        return at, _BAD if digits or (word != _TRUE and word != _FALSE) else int64(word == _TRUE)
    shift += exponent_sign * exponent + power
    # 1.000 may be a thousand, and a spreadsheet that shows 1443562 as 1.44E+06 saves what it shows.
    if not power and (shift > 0 if in_exponent else decimals > 2):
        return at, _BAD
    value = _scaled(value, shift, power != 0)
    return at, _BAD if value < 0 else sign * value


@inlined
def _scaled(value: int, power: int, rounds: bool) -> int:
    """`value * 10 ** power`, or -1 if that is too large, or is not whole and may not be rounded."""
    for _ in range(power):
        value = min(10 * value, MAX_TIME_US)
    for left in range(-power, 0, -1):
        if value % 10 and not rounds:
            return -1
        value = (value + 5 * (left == 1)) // 10
    return value if value < MAX_TIME_US else -1


@inlined
def _skip_cell(text: Integers, at: int, delimiter: int) -> int:
    is_quoted, may_quote = False, _byte(text, at) == _QUOTE
    while (is_quoted or _byte(text, at) != delimiter) and not _ends_line(_byte(text, at)):
        is_quoted ^= may_quote and _byte(text, at) == _QUOTE
        at += 1
    return at


@inlined
def _byte(text: Integers, at: int) -> int:
    """Beyond the text, lines end."""
    return int64(text[np.uint64(at)]) if at < len(text) else _LF


@inlined
def _ends_line(byte: int) -> bool:
    return byte in (_LF, _CR)
