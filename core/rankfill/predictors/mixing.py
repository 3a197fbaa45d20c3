"""Weighs an expert against the predictor so far, by their errors on held-out entries.

Each weight is the posterior mean under a prior that is centred on a wider pool's weight: that of all entries, of its
kind of gap, and of its variable.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from rankfill.kernels.arrays import Flags, Floats, Indices, rms
from rankfill.predictors.mixture import mixed
from rankfill.preprocessing.robust import huber_roots
from rankfill.preprocessing.scales import Scales

# The prior precisions of a weight: of all entries about the expected one, and of a part about its pool's.
_EXPECTED = 0.7
_OF_ALL, _OF_A_PART = 8.0, 20.0
_PARTS, _PRIOR_ENTRIES, _TRUSTED = 5, 5, 0.99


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

    def outcome(self, least_gain: float) -> tuple[Floats, Floats] | None:
        """The weights, and the predictions by weights that their entries had no part in. None unless they help."""
        if not self.left() < 1 - least_gain:
            return None
        return self._weights(np.ones(len(self.truth), bool)), mixed(
            self.own, self.other, self._cross_fitted, self.scales
        )

    def left(self) -> float:
        """The share of the error that the mixture leaves."""
        errors, changes = self._terms
        return rms(errors - self._cross_fitted * changes) / rms(errors) if errors.any() else 1.0

    @cached_property
    def _cross_fitted(self) -> Floats:
        parts, weights = np.unique(self.clusters, return_inverse=True)[1] % _PARTS, np.zeros(len(self.truth))
        for part in np.unique(parts):
            weights[parts == part] = self._weights(parts != part)[self.places][parts == part]
        return weights

    @cached_property
    def _terms(self) -> tuple[Floats, Floats]:
        """The errors so far and the expert's changes, in the data's units and on their scales.

        In each, the better predictor's errors are about 1, for every kind of gap and every variable. Entries that were
        hidden together count for less, and those of which the expert says nothing do not count.
        """
        is_silent = np.isnan(self.other)
        values = np.where(is_silent, self.truth, [self.truth, self.own, self.other])
        scaled = self.scales.forward(values) / np.where(self.scales.of_amounts, 1, self.units)
        truth, own, other = np.stack([values / self.units, scaled], axis=1)
        variables, kinds = self.places[0], self.places[1] * self.shape[2] + self.places[2]
        factors = np.array([huber_roots(each, _TRUSTED) for each in np.minimum(abs(truth - own), abs(truth - other))])
        for side, groups in product(range(2), (kinds, variables)):
            errors, counts = (truth - [own, other])[:, side] * factors[side], np.bincount(groups, ~is_silent)
            sums = np.min([np.bincount(groups, each**2) for each in errors], axis=0)
            variances = (sums + _PRIOR_ENTRIES * sums.sum() / max(counts.sum(), 1)) / (counts + _PRIOR_ENTRIES)
            factors[side] /= np.sqrt(variances[groups] + 1e-24)
        _, among, sizes = np.unique(self.clusters * self.shape[0] + variables, return_inverse=True, return_counts=True)
        factors /= np.sqrt(2 * sizes[among] ** 0.6)
        return (truth - own) * factors, (other - own) * factors

    def _weights(self, counted: Flags) -> Floats:
        (errors, changes), cells = self._terms, np.ravel_multi_index(self.places, self.shape)
        sums = [
            np.bincount(cells, (own * changes).sum(axis=0) * counted, np.prod(self.shape)) for own in (errors, changes)
        ]
        products, squares = np.reshape(sums, (2, *self.shape))
        weights: Floats = np.full(self.shape, _EXPECTED)
        for pooled in (0, 1, 2), (0, 1), (1, 2), (0,), ():
            pull, size = (np.sum(own, pooled, keepdims=True) for own in (products - weights * squares, squares))
            weights = np.clip(weights + pull / (size + (_OF_ALL if len(pooled) == 3 else _OF_A_PART)), 0, 1)
        return weights
