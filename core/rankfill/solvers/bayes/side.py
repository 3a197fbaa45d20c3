"""The posterior and the prior of one side: the rows, or the columns. Below, "row" stands for either."""

from dataclasses import dataclass

import numpy as np

from rankfill.kernels.arrays import Floats, Indices
from rankfill.linalg.regression import Prior

# The variance, in working units, under which expected errors are lost in rounding.
LEAST_NOISE = 1e-10
# A column's noise is shrunk toward the common level with the weight of this many entries.
_NOISE_PRIOR_ENTRIES = 20


@dataclass(frozen=True, eq=False)
class Side:
    """Each row's E[y], the sum of their E[y y'], and the prior that they share."""

    means: Floats
    total_second: Floats
    prior: Prior

    @classmethod
    def guess(cls, factors: Floats, offsets: Floats) -> "Side":
        means = np.column_stack([factors, offsets, np.ones(len(offsets))])
        second = means.T @ means
        return cls(
            means, second, Prior(np.zeros_like(means[:, :-1]), np.diag(second.diagonal()[:-1] / len(means) + 0.01))
        )

    @classmethod
    def fitted(cls, means: Floats, total_second: Floats, counts: Indices) -> "Side":
        return cls(means, total_second, fitted_prior(means, total_second, counts))

    @property
    def factors(self) -> Floats:
        return self.means[:, :-2]

    def cost(self, log_dets: float) -> float:
        """This side's part of the negative evidence bound, from the log-determinants of its rows' precisions."""
        return float(len(self.means) * np.linalg.slogdet(self.prior.covariance)[1] + log_dets) / 2

    def freedom(self) -> float:
        """The effective number of parameters: how far the entries have narrowed the prior, summed over the rows."""
        uncertainty = (self.total_second - self.means.T @ self.means)[:-1, :-1]
        return float(len(self.means) * len(uncertainty) - np.trace(np.linalg.solve(self.prior.covariance, uncertainty)))

    def mapped(self, transform: Floats) -> "Side":
        """The same posterior, for transform @ (factors, offset, 1)."""
        linear, shift = transform[:-1, :-1], transform[:-1, -1]
        prior = Prior(self.prior.means @ linear.T + shift, linear @ self.prior.covariance @ linear.T)
        return Side(self.means @ transform.T, transform @ self.total_second @ transform.T, prior)


def fitted_prior(means: Floats, total_second: Floats, counts: Indices) -> Prior:
    """The prior by empirical Bayes. Where counts are uneven its mean depends on them: popular items differ."""
    means = means[:, :-1]
    popularity = np.log(counts + 1.0)
    popularity -= popularity.mean()
    spread = popularity @ popularity
    uneven = len(means) > 50 and spread > 0.25 * len(means)
    slope = popularity @ means / spread if uneven else np.zeros(means.shape[1])
    center = means.mean(axis=0)
    second = (total_second[:-1, :-1] - spread * np.outer(slope, slope)) / len(means)
    covariance = second - np.outer(center, center) + np.diag(1e-9 * second.diagonal() + 1e-14)
    return Prior(center + np.outer(popularity, slope), covariance)


def noise_precisions(squared_errors: Floats, counts: Indices) -> Floats:
    """Each column's noise precision under a gamma prior whose mean is learned."""
    errors = np.maximum(squared_errors, LEAST_NOISE * counts)
    common = counts.sum() / errors.sum()
    for _ in range(5):
        precisions = (_NOISE_PRIOR_ENTRIES + counts) / (_NOISE_PRIOR_ENTRIES / common + errors)
        common = precisions.mean()
    return np.asarray(precisions)
