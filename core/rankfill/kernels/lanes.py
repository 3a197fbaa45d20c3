"""Four doubles as one SIMD value. Here is what each operation means; `machine_code.py` has its instructions.

Factors are often 5 to 20 wide. LLVM's own vectoriser leaves loops that short to its scalar remainder.
"""

import math
from typing import Any

import numpy as np

from rankfill.kernels.arrays import Floats

WIDTH = 4
_LINE, _WORTH_ALIGNING = 8, 4096
Lanes = Any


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


def load(array: Floats, offset: int) -> Lanes:
    """The lanes that start at a flat offset of a contiguous array."""
    return array.ravel()[offset : offset + WIDTH].copy()


def store(array: Floats, offset: int, lanes: Lanes) -> None:
    array.ravel()[offset : offset + WIDTH] = lanes


def prefetch(array: Floats, offset: int) -> None:
    """Starts bringing the cache line at this offset in."""


def splat(number: float) -> Lanes:
    """One number in every lane."""
    return np.array([number] * WIDTH, np.float64)


def total(lanes: Lanes) -> Any:
    return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3])


def transposed(a: Lanes, b: Lanes, c: Lanes, d: Lanes) -> Any:
    """The columns of the square with these rows."""
    return tuple(np.array([a, b, c, d]).T)


def larger(left: Lanes, right: Lanes) -> Lanes:
    return np.where(left > right, left, right)
