"""A float32 vector type for Numba, as wide as the processor's registers.

Numba vectorises only loops that it can prove independent, which rows of one matrix never are.
"""

import operator
from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16 if config.CPU_NAME is None and binding.get_host_cpu_features().get("avx512f") else 8
BYTES = 4 * LANES
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INT = ir.IntType(32)


class Vector(types.Type):
    """Supports +, -, * and / with another vector."""


vector = Vector("Vector")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _shuffle(builder: Any, a: Any, b: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_INT, LANES), list(lanes)))


@intrinsic
def address(_: Any, array: Any) -> Any:
    """Where an array's data starts. It stays valid only while the caller holds the array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        return builder.ptrtoint(data, ir.IntType(64))

    return types.int64(array), emit


@intrinsic
def load(_: Any, at: Any) -> Any:
    """The LANES floats at an address."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(builder.inttoptr(args[0], _VECTOR.as_pointer()), align=4)

    return vector(types.int64), emit


@intrinsic
def store(_: Any, at: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[1], builder.inttoptr(args[0], _VECTOR.as_pointer()), align=4)

    return types.void(types.int64, value), emit


@intrinsic
def prefetch(_: Any, at: Any, to_write: Any) -> Any:
    """Start fetching a cache line; any address is safe. `to_write` is a constant, 0 or 1."""
    if not isinstance(to_write, types.IntegerLiteral):
        return None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        line = builder.inttoptr(args[0], cgutils.voidptr_t)
        builder.call(function, [line, _INT(to_write.literal_value), _INT(3), _INT(1)])

    return types.void(types.int64, to_write), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """A number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        number = context.cast(builder, args[0], signature.args[0], types.float32)
        first = builder.insert_element(ir.Constant(_VECTOR, None), number, _INT(0))
        return _shuffle(builder, first, first, [0] * LANES)

    return vector(value), emit


@intrinsic
def pair_sums(_: Any, a: Any, b: Any) -> Any:
    """The sums of neighbouring lanes: a's in the first half, b's in the second."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        halves = (_shuffle(builder, args[0], args[1], range(odd, 2 * LANES, 2)) for odd in (0, 1))
        return builder.fadd(*halves)

    return vector(a, b), emit


@intrinsic
def where_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", args[0], args[1]), args[2], args[3])

    return vector(a, b, then, otherwise), emit


@intrinsic
def load_word(_: Any, at: Any) -> Any:
    """The eight bytes at an address, as an integer."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(builder.inttoptr(args[0], ir.IntType(64).as_pointer()), align=1)

    return types.int64(types.int64), emit


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, args: builder.ctpop(args[0])


def _define(function: Any, instruction: str) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(*args, flags=["contract"])

        return vector(a, b), emit

    @overload(function, jit_options={"forceinline": True})
    def choose(a, b):  # type: ignore[no-untyped-def]  # Numba wants it to match the lambda
        return (lambda a, b: apply(a, b)) if a == b == vector else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
