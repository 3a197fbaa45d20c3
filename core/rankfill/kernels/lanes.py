"""Four doubles as one SIMD value, for numba.

Factors are often 5 to 20 wide. LLVM's own vectoriser leaves loops that short to its scalar remainder.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from rankfill.kernels.arrays import Floats

WIDTH = 4
_LINE, _WORTH_ALIGNING = 8, 4096
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_LANE_INDEX = ir.IntType(32)

kernel: Callable[[Callable[..., Any]], Any] = numba.njit(nogil=True, cache=True, error_model="numpy")
inlined: Callable[[Callable[..., Any]], Any] = numba.njit(forceinline=True, error_model="numpy")


def rounded_up(width: int) -> int:
    return -(-width // WIDTH) * WIDTH


def aligned(*shape: int) -> Floats:
    """An empty array that starts at a cache line, so that no load of the lanes straddles two."""
    room = np.empty(math.prod(shape) + _LINE)
    start = -room.ctypes.data // room.itemsize % _LINE
    return room[start : start + len(room) - _LINE].reshape(shape)


def padded(matrix: Floats) -> Floats:
    """The matrix in C order, with zero columns added up to a whole number of lanes. A large one is aligned."""
    height, width = matrix.shape
    is_small = matrix.size < _WORTH_ALIGNING
    if width % WIDTH == 0 and matrix.flags.c_contiguous and (is_small or matrix.ctypes.data % (8 * WIDTH) == 0):
        return matrix
    wider = np.empty((height, rounded_up(width))) if is_small else aligned(height, rounded_up(width))
    wider[:, :width], wider[:, width:] = matrix, 0.0
    return wider


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _Lanes()


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _VECTOR.as_pointer())


@intrinsic
def load(_typing: Any, array: Any, offset: Any) -> Any:
    """The lanes that start at a flat offset of a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=8, typ=_VECTOR)

    return _LANES(array, types.intp), emit


@intrinsic
def store(_typing: Any, array: Any, offset: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=8)

    return types.void(array, types.intp, _LANES), emit


@intrinsic
def prefetch(_typing: Any, array: Any, offset: Any) -> Any:
    """Starts bringing the cache line at this offset in."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args)
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[_LANE_INDEX] * 3])
        call = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(call, [address, *map(_LANE_INDEX, (0, 3, 1))])  # To read, into every level, as data.

    return types.void(array, types.intp), emit


@intrinsic
def splat(_typing: Any, number: Any) -> Any:
    """One number in every lane."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        vector = ir.Constant(_VECTOR, ir.Undefined)
        for lane in range(WIDTH):
            vector = builder.insert_element(vector, args[0], _LANE_INDEX(lane))
        return vector

    return _LANES(types.float64), emit


@intrinsic
def total(_typing: Any, lanes: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        a, b, c, d = (builder.extract_element(args[0], _LANE_INDEX(lane)) for lane in range(WIDTH))
        return builder.fadd(builder.fadd(a, c), builder.fadd(b, d))

    return types.float64(_LANES), emit


@intrinsic
def transposed(_typing: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """The columns of the square with these rows."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def picked(pairs: list[Any], *picks: list[int]) -> list[Any]:
            masks = [ir.Constant(ir.VectorType(_LANE_INDEX, WIDTH), pick) for pick in picks]
            return [builder.shuffle_vector(*pair, mask) for mask in masks for pair in pairs]

        mixed = picked([args[:2], args[2:]], [0, 4, 2, 6], [1, 5, 3, 7])
        columns = picked([mixed[:2], mixed[2:]], [0, 1, 4, 5], [2, 3, 6, 7])
        return context.make_tuple(builder, signature.return_type, columns)

    return types.UniTuple(_LANES, WIDTH)(_LANES, _LANES, _LANES, _LANES), emit


@intrinsic
def larger(_typing: Any, left: Any, right: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *args), *args)

    return _LANES(_LANES, _LANES), emit


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @intrinsic
    def apply(_typing: Any, left: Any, right: Any) -> Any:
        def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(*args, flags=["contract"])

        return _LANES(_LANES, _LANES), emit

    @overload(operation)
    def _(left: Any, right: Any) -> Any:
        def on_lanes(left: Any, right: Any) -> Any:
            return apply(left, right)

        return on_lanes if left == right == _LANES else None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
