"""A kernel type that holds several float32 numbers, and computes on all of them at once in SIMD registers.

Plain loops would keep them in memory. Lanes take + - * / < <= > >= & abs and math.sqrt, and a number beside them
stands for itself in every lane. `least`, `most` and `choose` serve lanes and plain numbers alike.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.extending import lower_builtin, models, register_model, type_callable

from navgym.compiled import inline_kernel
from navgym.numba_internals import cgutils

intrinsic: Any = extending.intrinsic  # its stubs make callers pass the context, which numba supplies
CACHE_LINE = 64  # bytes
Lanes = Any  # in annotations: lanes, or a plain number where that makes sense


class _Vector(types.Type):
    def __init__(self, width: int, flags: bool = False) -> None:
        self.width, self.flags = width, flags
        super().__init__(f"{width} {'bool' if flags else 'float32'} lanes")

    @property
    def llvm(self) -> ir.VectorType:
        return ir.VectorType(ir.IntType(1) if self.flags else ir.FloatType(), self.width)


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def _lanes_among(kinds: Any, flags: bool = False) -> _Vector | None:
    return next((_Vector(kind.width, flags) for kind in kinds if isinstance(kind, _Vector)), None)


def _spread(builder: Any, number: Any, width: int) -> Any:
    index = ir.IntType(32)
    first = builder.insert_element(ir.VectorType(number.type, width)(None), number, index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, width)(None))


def _as(context: Any, builder: Any, value: Any, kind: Any, wanted: Any) -> Any:
    if isinstance(kind, _Vector):
        return value
    if isinstance(wanted, _Vector):
        return _spread(builder, context.cast(builder, value, kind, types.float32), wanted.width)
    return context.cast(builder, value, kind, wanted)


def _define(function: Any, emit: Callable[..., Any], flags: bool = False, unary: bool = False) -> None:
    """Let kernels call `function` on lanes. `emit(builder, *lanes)` writes its LLVM instructions."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_as(context, builder, *pair, signature.return_type) for pair in pairs))

    typer = (lambda a: _lanes_among([a], flags)) if unary else (lambda a, b: _lanes_among([a, b], flags))
    type_callable(function)(lambda _: typer)
    for kinds in [(_Vector,)] if unary else [(_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)]:
        lower_builtin(function, *kinds)(generate)


def _call(builder: Any, name: str, lanes: Any, result: Any = None, **options: Any) -> Any:
    kind = ir.FunctionType(result or lanes.type, [lanes.type])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{lanes.type.count}f32")
    return builder.call(function, [lanes], **options)


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(sign, a, b)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(operator.lt, _comparison("<"), flags=True)
_define(operator.le, _comparison("<="), flags=True)
_define(operator.gt, _comparison(">"), flags=True)
_define(operator.ge, _comparison(">="), flags=True)
_define(operator.and_, ir.IRBuilder.and_, flags=True)
_define(abs, lambda builder, lanes: _call(builder, "fabs", lanes), unary=True)
_define(math.sqrt, lambda builder, lanes: _call(builder, "sqrt", lanes), unary=True)


@intrinsic
def choose(context: Any, condition: Any, a: Any, b: Any) -> Any:
    """`a if condition else b`."""
    result = _lanes_among([condition, a, b]) or context.unify_types(a, b)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        options = _as(context, builder, values[1], a, result), _as(context, builder, values[2], b, result)
        return builder.select(values[0], *options)

    return result(condition, a, b), generate


@inline_kernel
def least(a: Lanes, b: Lanes) -> Lanes:
    return choose(a < b, a, b)


@inline_kernel
def most(a: Lanes, b: Lanes) -> Lanes:
    return choose(a > b, a, b)


@intrinsic
def least_lane(context: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, "vector.reduce.fmin", values[0], ir.FloatType(), fastmath=("fast",))

    return types.float32(lanes), generate


@intrinsic
def bits_of(context: Any, flags: Any) -> Any:
    """A whole number with bit i set where lane i is true."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(flags.width)), ir.IntType(64))

    return types.int64(flags), generate


def _address(context: Any, builder: Any, kind: Any, row: Any) -> tuple[Any, Any]:
    """Where a contiguous array or stack memory begins, and the length of an array."""
    if isinstance(kind, types.CPointer):
        return row, None
    array = context.make_array(kind)(context, builder, row)
    return array.data, array.nitems


def _copy(lanes: Any, into_row: bool, context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Copy between lanes and `row[start:]` as far as the row goes, and return the lanes."""
    first, length = _address(context, builder, signature.args[0], values[0])
    slot, start, width = cgutils.alloca_once(builder, lanes.type), values[1], values[1].type(lanes.type.count)
    address, left = builder.gep(first, [start]), width if length is None else builder.sub(length, start)
    ends = (address, slot) if into_row else (slot, address)
    builder.store(lanes, slot)
    with builder.if_else(builder.icmp_signed(">=", left, width)) as (whole, part):
        with whole:
            cgutils.raw_memcpy(builder, *ends, width, 4)
        with part:
            cgutils.raw_memcpy(builder, *ends, left, 4)
    return builder.load(slot)


@intrinsic(prefer_literal=True)
def load_lanes(context: Any, row: Any, start: Any, width: Any) -> Any:
    """A constant number of lanes from a contiguous float32 row; those past its end hold 0."""
    vector = _Vector(width.literal_value)
    return vector(row, types.intp, width), lambda *call: _copy(vector.llvm(None), False, *call)


@intrinsic
def store_lanes(context: Any, row: Any, start: Any, lanes: Any) -> Any:
    """Put lanes in a contiguous float32 row, as far as it goes."""
    return lanes(row, types.intp, lanes), lambda *call: _copy(call[-1][2], True, *call)


@intrinsic
def field_lanes(context: Any, field: Any, origin: Any) -> Any:
    """A record's array field less `origin`. The subtraction has the precision of the field."""
    width = field.shape[0]

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        origins = _spread(builder, values[1], width)
        address = builder.bitcast(_address(context, builder, field, values[0])[0], origins.type.as_pointer())
        return builder.fptrunc(builder.fsub(builder.load(address, align=1, typ=origins.type), origins), vector.llvm)

    vector = _Vector(width)
    return vector(field, field.dtype), generate


@intrinsic
def prefetch(context: Any, row: Any, index: Any) -> Any:
    """Start fetching `row[index]` into the cache. An index past the end does no harm."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, whole = builder.gep(_address(context, builder, row, values[0])[0], [values[1]]), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, whole, whole, whole])
        to_read, into_every_cache, as_data = whole(0), whole(3), whole(1)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for offset in range(0, context.get_abi_sizeof(context.get_data_type(row.dtype)), CACHE_LINE):
            line = builder.gep(builder.bitcast(address, cgutils.voidptr_t), [whole(offset)])
            builder.call(function, [line, to_read, into_every_cache, as_data])

    return types.void(row, types.intp), generate


@intrinsic(prefer_literal=True)
def stack_memory(context: Any, dtype: Any, size: Any) -> Any:
    """Scratch of a constant size, for a kernel that cannot allocate."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_data_type(dtype.instance_type), size=size.literal_value)

    return types.CPointer(dtype.instance_type)(dtype, size), generate
