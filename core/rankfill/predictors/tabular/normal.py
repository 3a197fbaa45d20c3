"""A multivariate normal fitted to rows with gaps, by EM (Dempster, Laird and Rubin, 1977)."""

from dataclasses import dataclass

import numpy as np

from rankfill.kernels import conditional
from rankfill.kernels.arrays import Floats

_MOST_STEPS, _TOLERANCE = 40, 0.04
# Keeps a column that others determine from being trusted without limit.
_FLOOR = 0.5


@dataclass(frozen=True, eq=False)
class Normal:
    mean: Floats
    precision: Floats

    @classmethod
    def fit(cls, values: Floats, n_numbers: int, weights: Floats | None = None, start: Normal | None = None) -> Normal:
        """To z-scores, followed by indicators of levels.

        The prior is a few rows of independent noise. For a number, that is as large as what the others leave of it.
        """
        (m, width), weights = values.shape, np.ones(len(values)) if weights is None else weights
        is_number, known = np.arange(width) < n_numbers, (~np.isnan(values)).sum(axis=0)
        normal = start or cls(np.nansum(values, axis=0) / np.maximum(known, 1), np.eye(width))
        for _ in range(_MOST_STEPS):
            filled, scatter = values - normal.mean, np.zeros((width, width))
            conditional.condition(normal.precision, filled, np.zeros_like(filled), weights, scatter)
            shift = weights @ filled / m
            filled -= shift
            scatter += np.tril(scatter, -1).T + filled.T @ (filled * weights[:, None])
            left = 1 / normal.precision.diagonal()
            prior = np.where(
                is_number, np.minimum(2 * np.sqrt(width), known / 2) * left + _FLOOR * np.sqrt(left) + 1e-6, 1
            )
            before, normal = normal, cls(normal.mean + shift, np.linalg.inv((scatter + np.diag(prior)) / m))
            if np.abs(np.log(normal.precision.diagonal() / before.precision.diagonal())).max() < _TOLERANCE:
                break
        return normal

    def conditioned(self, values: Floats) -> tuple[Floats, Floats]:
        """The rows with the means in their gaps, and the variances of those."""
        filled, variances = np.subtract(values, self.mean, order="C"), np.zeros(values.shape)
        conditional.condition(self.precision, filled, variances, np.zeros(0), np.zeros((0, 0)))
        return filled + self.mean, variances

    def distances(self, filled: Floats) -> Floats:
        """Mahalanobis's, squared, over the cells that were known."""
        return np.vecdot((filled - self.mean) @ self.precision, filled - self.mean)
