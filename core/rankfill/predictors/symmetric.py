"""A predictor made symmetric, and for correlations valid."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy

from rankfill.data.dataset import Dataset, Trusted
from rankfill.data.entries import Observed
from rankfill.data.predictor import Refinement
from rankfill.kernels.arrays import Flags, Floats, Indices
from rankfill.preprocessing.bounds import Limits

MOST_CORRELATIONS = 1500
"""The longest side for which the eigenvalues are seen to."""
_LEAST_EIGENVALUE, _MOST_STEPS = 1e-9, 300
_ROUNDING, _MOST_NEWTON_GAPS = 1e-7, 1000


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

    def fold_in(self, new_rows: Dataset) -> Floats:
        return self.limits.clip(self.base.fold_in(new_rows))

    def as_correlation(self, known: Observed) -> tuple[Symmetric, float]:
        """With the gaps of the nearest matrix that has no negative eigenvalue, and the least eigenvalue reached."""
        n = known.shape[0]
        start = known.written_over(self.at(np.arange(n)[:, None], np.arange(n)))
        fixed = known.mask() | np.eye(n, dtype=bool)
        if (least := float(np.linalg.eigvalsh(start)[0])) >= 0 or fixed.all():
            return self, least
        nearest = np.where(fixed, start, _nearest_definite((start + start.T) / 2, fixed))
        if np.linalg.eigvalsh(nearest)[0] < -_ROUNDING and (~fixed).sum() <= 2 * _MOST_NEWTON_GAPS:
            nearest = max(nearest, _most_definite(nearest, fixed), key=lambda own: np.linalg.eigvalsh(own)[0])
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


def _most_definite(start: Floats, fixed: Flags) -> Floats:
    """Raises the least eigenvalue by the method of centres (Boyd and El Ghaoui, 1993).

    The dual stalls where the fixed cells leave next to no room, and there the centre is as good as the nearest point.
    """
    matrix, (a, b) = start.copy(), np.nonzero(np.triu(~fixed))
    bound = 2 * np.linalg.eigvalsh(matrix)[0]
    for _ in range(_MOST_STEPS):
        inverse = np.linalg.inv(matrix - bound * np.eye(len(matrix)))
        curvature = inverse[a][:, a] * inverse[b][:, b] + inverse[a][:, b] * inverse[b][:, a]
        step = np.linalg.solve(curvature + 1e-13 * np.diag(curvature.diagonal()), inverse[a, b])
        decrement = np.sqrt(abs(2 * step @ inverse[a, b]))
        matrix[a, b] = matrix[b, a] = matrix[a, b] + step / (1 + decrement)
        if (least := np.linalg.eigvalsh(matrix)[0]) > -_ROUNDING or least - bound < 1e-4 * _ROUNDING:
            break
        bound += 0.7 * (least - bound) * (decrement < 0.5)
    return matrix
