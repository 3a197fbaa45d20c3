"""One sweep of alternating least squares, which is the same half-sweep on the rows and then on the columns."""

from collections.abc import Callable

import numpy as np

from core.arrays import Floats
from core.entries import Entries
from core.lowrank import LowRank
from core.products import refine_rows

Ridge = Callable[[LowRank], Floats]
"""For each component, the weight on the square of its coefficient in u * s."""


def sweep(observed: Entries, x: LowRank, ridge: Ridge, n_steps: int) -> tuple[LowRank, float]:
    """The improved estimate and its squared misfit, after `n_steps` conjugate gradient steps for each line."""
    for side in observed, observed.T:
        weights = ridge(x)
        # Orthonormal columns scaled like this leave each row's system close to the identity.
        scales = 1 / np.sqrt(observed.density + weights)
        rows, squared_error = refine_rows(side, x.u * (x.s / scales), x.v * scales, weights * scales**2, n_steps)
        x = LowRank.from_basis(x.v, rows * scales)
    return x, squared_error
