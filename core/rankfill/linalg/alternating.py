"""One sweep of alternating least squares, which is the same half-sweep on the rows and then on the columns."""

from collections.abc import Callable

import numpy as np

from rankfill.data.entries import Entries
from rankfill.kernels.arrays import Floats
from rankfill.linalg.lowrank import LowRank, Offsets
from rankfill.linalg.products import refine_rows

Ridge = Callable[[LowRank], Floats]
"""For each component, the weight on the square of its coefficient in u * s."""


def sweep(
    observed: Entries, x: LowRank, ridge: Ridge, n_steps: int, offsets: Offsets | None = None, offset_ridge: float = 0.0
) -> tuple[LowRank, Offsets | None, float]:
    """The improved estimate and offsets, and their squared error. Each half takes `n_steps` CG steps."""
    for side in observed, observed.T:
        left, right, weights = x.u * x.s, x.v, ridge(x)
        if offsets:  # As one more component, whose right vector is constant, and one that is held still.
            root_n = np.sqrt(len(right))
            left = np.column_stack([left, offsets[0] * root_n, np.ones(len(left))])
            right = np.column_stack([right, np.full(len(right), 1 / root_n), offsets[1]])
            weights = np.append(weights, offset_ridge / len(right))
        # Orthonormal columns scaled like this leave each row's system close to the identity.
        scales = np.ones(left.shape[1])
        scales[: len(weights)] = 1 / np.sqrt(observed.density + weights)
        ridges = weights * scales[: len(weights)] ** 2
        rows, squared_error = refine_rows(side, left / scales, right * scales, ridges, n_steps)
        rows *= scales
        offsets = offsets and (offsets[1], rows[:, -2] / root_n)
        x = LowRank.from_basis(x.v, rows[:, : x.rank])
    return x, offsets, squared_error
