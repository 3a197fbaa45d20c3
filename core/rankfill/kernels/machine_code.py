"""Teaches numba the operations of `lanes.py`, as LLVM's vector instructions."""

import inspect
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from rankfill.kernels import lanes
from rankfill.kernels.lanes import WIDTH

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_LANE_INDEX = ir.IntType(32)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _Lanes()


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _intrinsic(function: Any, result: Any, *kinds: Any) -> Callable[[Any], Any]:
    """Decorates the code that is emitted for `function`, on arguments of these kinds."""

    @type_callable(function)
    def _(_context: Any) -> Any:
        def typed(*given: Any) -> Any:
            return result if len(given) == len(kinds) and all(map(isinstance, given, kinds, strict=True)) else None

        typed.pysig = inspect.signature(function)  # type: ignore[attr-defined]
        return typed

    return lower_builtin(function, *kinds)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    offset = context.cast(builder, args[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [offset]), _VECTOR.as_pointer())


@_intrinsic(lanes.load, _LANES, types.Array, types.Integer)
def _load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(_address(context, builder, signature, args), align=8, typ=_VECTOR)


@_intrinsic(lanes.store, types.none, types.Array, types.Integer, _Lanes)
def _store(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    builder.store(args[2], _address(context, builder, signature, args), align=8)
    return context.get_dummy_value()


@_intrinsic(lanes.prefetch, types.none, types.Array, types.Integer)
def _prefetch(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    address = _address(context, builder, signature, args)
    kind = ir.FunctionType(ir.VoidType(), [address.type, *[_LANE_INDEX] * 3])
    call = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(call, [address, *map(_LANE_INDEX, (0, 3, 1))])  # To read, into every level, as data.
    return context.get_dummy_value()


@_intrinsic(lanes.splat, _LANES, types.Number)
def _splat(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    vector, number = ir.Constant(_VECTOR, ir.Undefined), context.cast(builder, *args, *signature.args, types.float64)
    for lane in range(WIDTH):
        vector = builder.insert_element(vector, number, _LANE_INDEX(lane))
    return vector


@_intrinsic(lanes.total, types.float64, _Lanes)
def _total(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
    a, b, c, d = (builder.extract_element(args[0], _LANE_INDEX(lane)) for lane in range(WIDTH))
    return builder.fadd(builder.fadd(a, c), builder.fadd(b, d))


@_intrinsic(lanes.transposed, types.UniTuple(_LANES, WIDTH), *[_Lanes] * WIDTH)
def _transposed(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    def picked(pairs: list[Any], *picks: list[int]) -> list[Any]:
        masks = [ir.Constant(ir.VectorType(_LANE_INDEX, WIDTH), pick) for pick in picks]
        return [builder.shuffle_vector(*pair, mask) for mask in masks for pair in pairs]

    mixed = picked([args[:2], args[2:]], [0, 4, 2, 6], [1, 5, 3, 7])
    columns = picked([mixed[:2], mixed[2:]], [0, 1, 4, 5], [2, 3, 6, 7])
    return context.make_tuple(builder, signature.return_type, columns)


@_intrinsic(lanes.larger, _LANES, _Lanes, _Lanes)
def _larger(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", *args), *args)


def _arithmetic(instruction: str, _context: Any, builder: Any, _signature: Any, args: Any) -> Any:
    return getattr(builder, instruction)(*args, flags=["contract"])


for _operation, _name in {
    operator.add: "fadd",
    operator.sub: "fsub",
    operator.mul: "fmul",
    operator.truediv: "fdiv",
}.items():
    _intrinsic(_operation, _LANES, _Lanes, _Lanes)(partial(_arithmetic, _name))
