"""The two products of AMP's inner loop, which read packed columns four at a time.

They are written as vector instructions. From plain loops the compiler makes a head, a body and a
tail, and a column of a few hundred entries spends most of its time outside the body.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

#: Columns and vectors are padded to a multiple of this.
LANES = 16
GROUP = 4

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_PACKED = ir.VectorType(ir.IntType(16), LANES)
_FAST = ("reassoc", "contract")
_instructions: Any = intrinsic  # Numba's own annotation counts the typing context as an argument


def _group(context: Any, builder: Any, signature: Any, args: Any) -> tuple[Any, ...]:
    """Pointers to the group's columns, its numbers and the vector, and the vectors in a column."""
    packed, chosen, numbers, vector = (
        context.make_array(kind)(context, builder, value)
        for kind, value in zip(signature.args[:4], args[:4], strict=True)
    )
    width = builder.extract_value(packed.shape, 1)
    places = [builder.add(args[4], width.type(k)) for k in range(GROUP)]
    starts = [builder.mul(builder.load(builder.gep(chosen.data, [k])), width) for k in places]
    columns = [builder.bitcast(builder.gep(packed.data, [k]), _PACKED.as_pointer()) for k in starts]
    whole = builder.bitcast(vector.data, _VECTOR.as_pointer())
    slots = [builder.gep(numbers.data, [k]) for k in places]
    return columns, slots, whole, builder.udiv(width, width.type(LANES))


def _load(builder: Any, pointer: Any, index: Any) -> Any:
    loaded = builder.load(builder.gep(pointer, [index]), align=2)
    return builder.sitofp(loaded, _VECTOR) if loaded.type == _PACKED else loaded


def _multiply_add(builder: Any, left: Any, right: Any, total: Any) -> Any:
    return builder.fadd(total, builder.fmul(left, right, flags=_FAST), flags=_FAST)


@_instructions
def dot_group(typing: Any, packed: Any, chosen: Any, dots: Any, vector: Any, first: Any) -> Any:
    """``dots[k] = packed[chosen[k]] @ vector`` for the GROUP values of k from ``first``."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        columns, slots, whole, count = _group(context, builder, signature, args)
        totals = [cgutils.alloca_once_value(builder, _VECTOR(None)) for _ in columns]
        with cgutils.for_range(builder, count) as loop:
            part = _load(builder, whole, loop.index)
            for column, total in zip(columns, totals, strict=True):
                entries = _load(builder, column, loop.index)
                builder.store(_multiply_add(builder, entries, part, builder.load(total)), total)
        single = _VECTOR.element
        add_lanes = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(single, [single, _VECTOR]),
            f"llvm.vector.reduce.fadd.v{LANES}f32",
        )
        for total, slot in zip(totals, slots, strict=True):
            lanes = [single(-0.0), builder.load(total)]
            builder.store(builder.call(add_lanes, lanes, fastmath=_FAST), slot)

    return types.void(packed, chosen, dots, vector, types.intp), generate


@_instructions
def add_group(typing: Any, packed: Any, chosen: Any, weights: Any, vector: Any, first: Any) -> Any:
    """``vector += weights[k] * packed[chosen[k]]`` for the GROUP values of k from ``first``."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        columns, slots, whole, count = _group(context, builder, signature, args)
        lane = ir.IntType(32)
        spread = [
            builder.shuffle_vector(
                builder.insert_element(_VECTOR(None), builder.load(slot), lane(0)),
                _VECTOR(None),
                ir.VectorType(lane, LANES)(None),
            )
            for slot in slots
        ]
        with cgutils.for_range(builder, count) as loop:
            total = _load(builder, whole, loop.index)
            for column, weight in zip(columns, spread, strict=True):
                total = _multiply_add(builder, _load(builder, column, loop.index), weight, total)
            builder.store(total, builder.gep(whole, [loop.index]), align=4)

    return types.void(packed, chosen, weights, vector, types.intp), generate
