"""Names for the array types, and what numpy lacks for them."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def rms(values: Floats) -> float:
    """The root mean square, without overflow or underflow in the squares."""
    with np.errstate(over="ignore"):
        squares = float(np.vdot(values, values))
    if 1e-200 < squares < np.inf:
        return math.sqrt(squares / values.size)
    peak = float(max(values.max(initial=0.0), -values.min(initial=0.0)))
    return peak * float(np.linalg.norm(values / peak) / np.sqrt(values.size)) if peak else 0.0


def starts_of(counts: Indices) -> Indices:
    """Where each run of these lengths starts, and the last one ends."""
    return np.append(0, np.cumsum(counts))


def ranges(firsts: Indices, lasts: Indices) -> Indices:
    """The ranges from each first up to its last, joined."""
    starts = starts_of(lasts - firsts)
    return np.arange(starts[-1]) + np.repeat(firsts - starts[:-1], lasts - firsts)


def spans(starts: Indices, count: int) -> list[tuple[int, int]]:
    """Up to `count` runs of rows with about as many entries each, and none without any."""
    inner = np.unique(np.searchsorted(starts, np.arange(1, count) * starts[-1] // count))
    inner = inner[(starts[inner] > 0) & (starts[inner] < starts[-1])]
    return list(pairwise([0, *inner.tolist(), len(starts) - 1]))
