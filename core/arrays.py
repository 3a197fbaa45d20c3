"""Names for the array types, and a norm that survives extreme units."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def rms(values: Floats) -> float:
    """The root mean square, without overflow or underflow in the squares."""
    peak = float(max(values.max(initial=0.0), -values.min(initial=0.0)))
    return peak * float(np.linalg.norm(values / peak) / np.sqrt(values.size)) if peak else 0.0
