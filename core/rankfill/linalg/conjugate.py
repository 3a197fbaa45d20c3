"""Preconditioned conjugate gradients (Hestenes and Stiefel, 1952), on arrays of any shape.

scipy's `cg` cannot stop on the preconditioned residual. With it, recovery near the limit is a fifth slower.
"""

from collections.abc import Callable

import numpy as np

from rankfill.kernels.arrays import Floats

Linear = Callable[[Floats], Floats]


def conjugate_gradients(
    apply: Linear, precondition: Linear, residual: Floats, most_steps: int, tolerance: float
) -> tuple[Floats, int]:
    """An x with apply(x) close to `residual`, and the steps that it took."""
    solution, direction = np.zeros_like(residual), precondition(residual)
    first = size = np.vdot(residual, direction)
    n_steps = 0
    while n_steps < most_steps and size > tolerance**2 * first and size > 0:
        applied = apply(direction)
        if not (curvature := np.vdot(direction, applied)) > 0:
            break
        solution += size / curvature * direction
        residual = residual - size / curvature * applied
        preconditioned = precondition(residual)
        previous, size = size, np.vdot(residual, preconditioned)
        direction = preconditioned + size / previous * direction
        n_steps += 1
    return solution, n_steps
