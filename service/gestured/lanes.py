"""SIMD for kernels: sixteen unsigned 32-bit values that one operator works on at once.

The compiler cannot vectorise a loop that skips words or carries state from one to the next, which is
what a decoder does. `Lanes` take `+ - * // & | << >>` with each other and with integers. Comparing them
gives `Flags`, which take `& |`. LLVM turns these into AVX or NEON. Nothing here reads or writes beyond
an array, which must be contiguous and flat.
"""

# mypy: allow-untyped-calls

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

Lanes = Any
Flags = Any

LANES = 16

_WORD, _BYTE, _SIZE = ir.IntType(32), ir.IntType(8), ir.IntType(64)
_WORDS, _BITS = ir.VectorType(_WORD, LANES), ir.VectorType(ir.IntType(1), LANES)


class _Vector(types.Type):
    pass


_LANES, _FLAGS = _Vector("Lanes"), _Vector("Flags")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, _WORDS if kind == _LANES else _BITS)


class _Code:
    """Writes the LLVM code of one operation."""

    def __init__(self, context: Any, builder: Any, signature: Any) -> None:
        self.context, self.builder, self.signature = context, builder, signature
        features = context.codegen().magic_tuple()[2]
        self.has_avx512 = "+avx512cd" in features
        self.has_only_avx2 = "+avx2" in features and not self.has_avx512

    def spread(self, value: Any) -> Any:
        """An integer in every lane. Lanes and flags stay as they are."""
        if isinstance(value.type, ir.VectorType):
            return value
        word = self.builder.trunc(self.builder.zext(value, _SIZE), _WORD)
        return self.pick(self.builder.insert_element(_WORDS(None), word, _WORD(0)), [0] * LANES)

    def pick(self, first: Any, places: Any, second: Any = None) -> Any:
        indices = ir.VectorType(_WORD, len(places))(list(places))
        return self.builder.shuffle_vector(first, second or first, indices)

    def transposed(self, rows: list[Any]) -> list[Any]:
        """Each four lanes of the rows are a matrix. For AVX2, whose quick shuffles keep to four lanes."""
        zips = [[n & 12 | half + n % 4 // 2 | n % 2 * LANES for n in range(LANES)] for half in (0, 2)]
        for _ in range(2):
            rows = [self._opaque(row) for row in rows]
            rows = [self.pick(rows[pair], places, rows[pair + 2]) for pair in (0, 1) for places in zips]
        return rows

    def _opaque(self, lanes: Any) -> Any:
        """Through an empty instruction, so that LLVM does not merge quick shuffles into slow ones."""
        low, high = (
            self.builder.asm(ir.FunctionType(half.type, [half.type]), "", "=x,0", [half], side_effect=False)
            for half in (self.pick(lanes, range(start, start + LANES // 2)) for start in (0, LANES // 2))
        )
        return self.pick(low, range(LANES), high)

    def call(self, name: str, result: Any, *values: Any) -> Any:
        kind = ir.FunctionType(result, [value.type for value in values])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, kind, name), values)

    def bits(self, flags: Any) -> Any:
        return self.builder.zext(self.builder.bitcast(flags, ir.IntType(LANES)), _SIZE)

    def place(self, array: Any, index: Any) -> tuple[Any, Any, Any]:
        """An item's address, how many bytes the array has from there, and whether they fill the lanes."""
        builder, made = self.builder, self.context.make_array(self.signature.args[0])
        array = made(self.context, builder, array)
        index = self.context.cast(builder, index, self.signature.args[1], types.int64)
        inside = builder.icmp_unsigned("<", index, array.nitems)
        left = builder.select(inside, builder.sub(array.nitems, index), _SIZE(0))
        size = _SIZE(_item_bytes(self.signature.args[0]))
        address = builder.gep(builder.bitcast(array.data, _BYTE.as_pointer()), [builder.mul(index, size)])
        return address, builder.mul(left, size), builder.icmp_unsigned(">=", left, _SIZE(LANES))

    def write(self, value: Any, address: Any) -> None:
        self.builder.store(value, self.builder.bitcast(address, value.type.as_pointer()), align=1)


def _item_bytes(array: Any) -> int:
    if (array.ndim, array.layout) != (1, "C"):
        raise TypeError("lanes need a flat and contiguous array")
    return int(array.dtype.size if isinstance(array.dtype, types.Record) else array.dtype.bitwidth // 8)


def _define(key: Any, result: Callable[..., Any], write: Callable[..., Any], *patterns: Any) -> None:
    """Teach numba a function: the type of its result, or None where it does not apply, and its code."""

    class Template(AbstractTemplate):
        def generic(self, arguments: Any, _: Any) -> Any:
            kind = result(*arguments)
            return None if kind is None else kind(*arguments)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return write(_Code(context, builder, signature), *values)

    Template.key = key  # type: ignore[attr-defined]
    infer_global(key, types.Function(Template))
    for pattern in patterns:
        lower_builtin(key, *pattern)(lower)


def _operation(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """The decorated function writes the code. Kernels call it without its first argument."""

    def define(write: Callable[..., Any]) -> Callable[..., Any]:
        _define(write, result, write, [types.VarArg(types.Any)])
        return write

    return define


def _operator(key: Any, instruction: str) -> None:
    compares = not instruction.isidentifier()

    def result(*kinds: Any) -> Any:
        vector = next((kind for kind in kinds if isinstance(kind, _Vector)), None)
        return _FLAGS if vector and compares else vector

    def write(code: _Code, *values: Any) -> Any:
        operands = map(code.spread, values)
        if compares:
            return code.builder.icmp_unsigned(instruction, *operands)
        return getattr(code.builder, instruction)(*operands)

    _define(key, result, write, (_Vector, _Vector), (_Vector, types.Integer), (types.Integer, _Vector))


for _name, _instruction in {
    **{"add": "add", "sub": "sub", "mul": "mul", "floordiv": "udiv", "and_": "and_", "or_": "or_"},
    **{"lshift": "shl", "rshift": "lshr", "eq": "==", "ne": "!=", "lt": "<", "gt": ">", "ge": ">="},
}.items():
    _operator(getattr(operator, _name), _instruction)


@_operation(lambda array, _: types.UniTuple(_LANES, n) if (n := _item_bytes(array) // 4) > 1 else _LANES)
def load(code: _Code, array: Any, index: Any) -> Any:
    """The items from `index` on, and 0 beyond the end. Wide items give a tuple, with lanes for each word."""
    builder, size = code.builder, _item_bytes(code.signature.args[0])
    columns = max(size // 4, 1)
    kind = ir.VectorType(ir.IntType(8 * size // columns), LANES * columns)
    address, left_bytes, whole = code.place(array, index)
    padded = cgutils.alloca_once(builder, kind)
    with cgutils.if_unlikely(builder, builder.not_(whole)):
        builder.store(kind(None), padded)
        cgutils.raw_memcpy(builder, padded, address, left_bytes, 1)
    values = builder.load(builder.select(whole, builder.bitcast(address, padded.type), padded), align=1)
    if columns == 1:
        return builder.zext(values, _WORDS) if size < 4 else values
    if columns == 4 and code.has_only_avx2:
        places = [n // 4 * LANES + n % 4 for n in range(LANES)]
        words = code.transposed([code.pick(values, [4 * item + n for n in places]) for item in range(4)])
    else:
        words = [code.pick(values, range(column, LANES * columns, columns)) for column in range(columns)]
    return code.context.make_tuple(builder, code.signature.return_type, words)


@_operation(lambda array, *_: types.none if _item_bytes(array) == 4 else None)
def store(code: _Code, array: Any, index: Any, values: Lanes) -> Any:
    """Does nothing unless the array has room for every lane."""
    address, _, whole = code.place(array, index)
    with cgutils.if_likely(code.builder, whole):
        code.write(values, address)
    return code.context.get_dummy_value()


@_operation(lambda array, *_: types.none if _item_bytes(array) == 16 else None)
def store_rows(code: _Code, array: Any, index: Any, wanted: Flags, *columns: Lanes) -> Any:
    """Store the wanted lanes of four columns as items, with no gaps. Needs room as `store` does."""
    builder, (address, _, whole) = code.builder, code.place(array, index)
    words = [code.spread(column) for column in columns]
    for number, column in enumerate(columns):
        if code.has_avx512 and column.type == _WORDS:
            words[number] = code.call("llvm.x86.avx512.mask.compress.v16i32", _WORDS, column, column, wanted)
    halves = [code.pick(words[left], range(2 * LANES), words[left + 1]) for left in (0, 2)]
    rows = code.pick(halves[0], [n // 4 + n % 4 * LANES for n in range(4 * LANES)], halves[1])
    with cgutils.if_likely(builder, whole):
        if code.has_avx512:
            code.write(rows, address)
        else:
            bits = builder.shl(code.bits(wanted), _SIZE(4))
            turned = code.transposed(words) if code.has_only_avx2 else []
            for lane in range(LANES):
                source, start = (turned[lane % 4], lane & 12) if turned else (rows, 4 * lane)
                code.write(code.pick(source, range(start, start + 4)), address)
                address = builder.gep(address, [builder.and_(builder.lshr(bits, _SIZE(lane)), _SIZE(16))])
    return code.context.get_dummy_value()


@_operation(lambda *_: _LANES)
def where(code: _Code, flags: Flags, chosen: Lanes, other: Lanes) -> Any:
    return code.builder.select(flags, code.spread(chosen), code.spread(other))


@_operation(lambda *_: types.Tuple([_LANES, types.int64]))
def latest(code: _Code, flags: Flags, values: Lanes, before: Any) -> Any:
    """In each lane, the value of the last flagged lane up to it, or else `before`. Values have 28 bits.

    The last lane's comes second, as an int64 like `before`.
    """
    builder, bits = code.builder, code.bits(flags)
    seen = builder.and_(code.spread(bits), _WORDS([(2 << lane) - 1 for lane in range(LANES)]))
    if code.has_avx512:
        places = builder.not_(code.call("llvm.ctlz.v16i32", _WORDS, seen, cgutils.false_bit))
        values = code.call("llvm.x86.avx512.permvar.si.512", _WORDS, values, places)
    else:
        # With its lane's number on top, the latest value is the largest.
        keys = builder.or_(values, _WORDS([lane << 28 for lane in range(LANES)]))
        keys = builder.select(flags, keys, _WORDS(None))
        for reach in (1, 2, 4, 8):
            earlier = code.pick(keys, [max(lane - reach, 0) for lane in range(LANES)])
            keys = code.call("llvm.umax.v16i32", _WORDS, keys, earlier)
        values = builder.and_(keys, _WORDS([(1 << 28) - 1] * LANES))
    filled = builder.select(builder.icmp_unsigned("!=", seen, _WORDS(None)), values, code.spread(before))
    # Not taken from `filled`, or each turn of a loop would wait for the one before.
    last = builder.zext(builder.extract_element(values, _WORD(LANES - 1)), _SIZE)
    after = builder.select(cgutils.is_null(builder, bits), before, last)
    return code.context.make_tuple(builder, code.signature.return_type, [filled, after])


@_operation(lambda kind: kind)
def lowest_bit(code: _Code, values: Lanes) -> Any:
    """The place of the lowest set bit, in each lane or in an integer."""
    name = "llvm.cttz.v16i32" if values.type == _WORDS else f"llvm.cttz.{values.type}"
    return code.call(name, values.type, values, cgutils.false_bit)


@_operation(lambda _: types.int64)
def count(code: _Code, flags: Flags) -> Any:
    return code.builder.ctpop(code.bits(flags))


@_operation(lambda _: types.int64)
def first(code: _Code, flags: Flags) -> Any:
    """The first flagged lane, or `LANES` if there is none."""
    return code.builder.cttz(code.builder.or_(code.bits(flags), _SIZE(1 << LANES)), cgutils.true_bit)
