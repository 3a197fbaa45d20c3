"""Weighs an expert against the predictor so far, by their errors on held-out entries.

Each weight is the posterior mean under a prior that is centred on a wider pool's weight: that of all entries, of its
kind of gap, and of its variable.
"""

from dataclasses import dataclass

import numpy as np

from rankfill.kernels.arrays import Floats, Indices
from rankfill.predictors.mixture import mixed
from rankfill.preprocessing.robust import huber_roots
from rankfill.preprocessing.scales import Scales

# The prior precisions of a weight: of all entries about the expected one, and of a part about its pool's.
_EXPECTED = 0.7
_OF_ALL, _OF_A_PART = 8.0, 40.0
_LEAST_GAIN, _PARTS, _PRIOR_ENTRIES = 0.001, 5, 5


@dataclass(frozen=True, eq=False)
class Contest:
    """What the two have predicted at the held-out entries."""

    truth: Floats
    own: Floats
    other: Floats
    scales: Scales
    units: Floats
    """In which the errors of all entries count alike."""
    places: tuple[Indices, Indices, Indices]
    """Of each entry's weight, in an array of this `shape`."""
    shape: tuple[int, int, int]
    clusters: Indices

    def outcome(self) -> tuple[Floats, Floats] | None:
        """The weights, and the predictions by weights that their entries had no part in. None unless they help."""
        errors, changes = self._terms()
        products, squares = (errors * changes).sum(axis=0), (changes**2).sum(axis=0)
        parts, fitted = np.unique(self.clusters, return_inverse=True)[1] % _PARTS, np.zeros(len(self.truth))
        for part in np.unique(parts):
            kept = parts != part
            fitted[~kept] = self._weights(products * kept, squares * kept)[self.places][~kept]
        if not np.sum((errors - fitted * changes) ** 2) < (1 - _LEAST_GAIN) ** 2 * np.sum(errors**2):
            return None
        return self._weights(products, squares), mixed(self.own, self.other, fitted, self.scales)

    def _terms(self) -> tuple[Floats, Floats]:
        """The errors so far and the expert's changes, in the data's units and on their scales.

        In each, the better predictor's errors are about 1. Entries that were hidden together count for less.
        """
        values = np.array([self.truth, self.own, np.where(np.isnan(self.other), self.own, self.other)])
        truth, own, other = np.stack(
            [values / self.units, self.scales.forward(values) / np.where(self.scales.of_amounts, 1, self.units)], axis=1
        )
        variables = self.places[0]
        _, among, sizes = np.unique(self.clusters * self.shape[0] + variables, return_inverse=True, return_counts=True)
        factors = np.array([huber_roots(each) for each in np.minimum(abs(truth - own), abs(truth - other))])
        for side, errors in enumerate(np.stack([truth - own, truth - other], axis=1) * factors[:, None]):
            sums = np.min([np.bincount(variables, each**2) for each in errors], axis=0)
            variances = (sums + _PRIOR_ENTRIES * sums.sum() / len(variables)) / (
                np.bincount(variables) + _PRIOR_ENTRIES
            )
            factors[side] /= np.sqrt(2 * variances[variables] * sizes[among] ** 0.6 + 1e-24)
        return (truth - own) * factors, (other - own) * factors

    def _weights(self, products: Floats, squares: Floats) -> Floats:
        cells = np.ravel_multi_index(self.places, self.shape)
        products, squares = np.reshape(
            [np.bincount(cells, own, np.prod(self.shape)) for own in (products, squares)], (2, *self.shape)
        )
        weights: Floats = np.full(self.shape, _EXPECTED)
        for pooled in (0, 1, 2), (0, 1), (1, 2), (0,), ():
            pull, size = (np.sum(own, pooled, keepdims=True) for own in (products - weights * squares, squares))
            weights = np.clip(weights + pull / (size + (_OF_ALL if len(pooled) == 3 else _OF_A_PART)), 0, 1)
        return weights
