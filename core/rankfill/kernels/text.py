"""Strings as Arrow lays them out."""

import numpy as np

from rankfill.kernels.arrays import Indices
from rankfill.kernels.compiling import kernel


@kernel
def fnv_1a(offsets: Indices, text: Indices, out: Indices) -> None:
    """Each string's 64-bit hash. Stored labels are indexed by it, so it must never change."""
    for string in range(len(out)):
        state = np.uint64(0xCBF29CE484222325)
        for at in range(offsets[string], offsets[string + 1]):
            state = (state ^ np.uint64(text[at])) * np.uint64(0x100000001B3)
        out[string] = state
