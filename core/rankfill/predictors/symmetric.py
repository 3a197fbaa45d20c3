"""A predictor made symmetric, and for correlations valid."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy

from rankfill.data.dataset import Trusted
from rankfill.data.entries import Observed
from rankfill.data.predictor import Refinement
from rankfill.kernels.arrays import Flags, Floats, Indices
from rankfill.preprocessing.bounds import Limits

MOST_CORRELATIONS = 1500
"""The longest side for which the eigenvalues are seen to."""
_LEAST_EIGENVALUE, _MOST_STEPS = 1e-9, 300


@dataclass(frozen=True, eq=False)
class Symmetric(Refinement):
    """A gap is its mirror image where that is known, and otherwise the mean of the base's two values."""

    kind = "symmetric"
    limits: Limits
    trusted: Trusted
    diagonal: float | None
    changes: Floats | None = None
    """For every cell, what makes a correlation matrix valid."""

    def at(self, rows: Indices, cols: Indices) -> Floats:
        shape = np.broadcast_shapes(rows.shape, cols.shape)
        rows, cols = (np.broadcast_to(side, shape).ravel() for side in (rows, cols))
        values = (
            self.limits.clip(self.base.at(rows, cols), cols) + self.limits.clip(self.base.at(cols, rows), rows)
        ) / 2
        if self.changes is not None:
            values += self.changes[rows, cols]
        known = self.trusted.observed
        mirrored = known.positions(cols, rows)
        values = np.where((mirrored >= 0) & (known.positions(rows, cols) < 0), known.values[mirrored], values)
        return (values if self.diagonal is None else np.where(rows == cols, self.diagonal, values)).reshape(shape)

    def is_open(self, rows: Indices, cols: Indices) -> Flags:
        """Whether neither a cell nor its mirror image is known."""
        known = self.trusted.observed
        is_gap = (known.positions(rows, cols) < 0) & (known.positions(cols, rows) < 0)
        return np.asarray(is_gap & ((rows != cols) | (self.diagonal is None)))

    def fold_in(self, new_rows: Observed) -> Floats:
        return self.limits.clip(self.base.fold_in(new_rows))

    def as_correlation(self, known: Observed) -> tuple["Symmetric", float]:
        """With the gaps of the nearest matrix that has no negative eigenvalue, and the least eigenvalue reached."""
        n = known.shape[0]
        start = known.written_over(self.at(np.arange(n)[:, None], np.arange(n)))
        fixed = known.mask() | np.eye(n, dtype=bool)
        if (least := float(np.linalg.eigvalsh(start)[0])) >= 0 or fixed.all():
            return self, least
        nearest = np.where(fixed, start, _nearest_definite((start + start.T) / 2, fixed))
        return replace(self, changes=nearest - start), float(np.linalg.eigvalsh(nearest)[0])


def _nearest_definite(start: Floats, fixed: Flags) -> Floats:
    """The nearest positive definite matrix with these cells as they are, by its dual (Malick, 2004)."""
    shifted = start - _LEAST_EIGENVALUE * np.eye(len(start))

    def projected(multipliers: Floats) -> Floats:
        moved = shifted.copy()
        moved[fixed] += multipliers
        values, vectors = np.linalg.eigh(moved)
        root = vectors[:, values > 0] * np.sqrt(values[values > 0])
        return root @ root.T

    def dual(multipliers: Floats) -> tuple[float, Floats]:
        change = projected(multipliers) - shifted
        return float(multipliers @ change[fixed] - np.vdot(change, change) / 2), change[fixed]

    limits: Any = {"maxfun": _MOST_STEPS, "ftol": 0, "gtol": _LEAST_EIGENVALUE / len(start)}
    return projected(
        scipy.optimize.minimize(dual, np.zeros(fixed.sum()), jac=True, method="L-BFGS-B", options=limits).x
    )
