"""Preconditioned conjugate gradients, on arrays of any shape."""

from collections.abc import Callable

import numpy as np

from rankfill.kernels.arrays import Floats

Linear = Callable[[Floats], Floats]


def conjugate_gradients(
    curve: Linear, precondition: Linear, remainder: Floats, most_steps: int, tolerance: float
) -> tuple[Floats, int]:
    """An x with curve(x) close to `remainder`, and the steps that it took."""
    solution, direction = np.zeros_like(remainder), precondition(remainder)
    first = size = np.vdot(remainder, direction)
    n_steps = 0
    while n_steps < most_steps and size > tolerance**2 * first and size > 0:
        curved = curve(direction)
        if not (curvature := np.vdot(direction, curved)) > 0:
            break
        solution += size / curvature * direction
        remainder = remainder - size / curvature * curved
        preconditioned = precondition(remainder)
        previous, size = size, np.vdot(remainder, preconditioned)
        direction = preconditioned + size / previous * direction
        n_steps += 1
    return solution, n_steps
