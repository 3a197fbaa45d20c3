"""The posterior and the prior of one side: the rows, or the columns. Below, "row" stands for either."""

from dataclasses import dataclass

import numpy as np

from rankfill.kernels.arrays import Floats, Indices
from rankfill.linalg.regression import Prior
from rankfill.preprocessing.regressors import popularity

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
    def guess(cls, factors: Floats, offsets: Floats) -> Side:
        means = np.column_stack([factors, offsets, np.ones(len(offsets))])
        second = means.T @ means
        return cls(
            means, second, Prior(np.zeros_like(means[:, :-1]), np.diag(second.diagonal()[:-1] / len(means) + 0.01))
        )

    @classmethod
    def fitted(cls, means: Floats, total_second: Floats, regression: Regression) -> Side:
        return cls(means, total_second, regression.prior(means, total_second))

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

    def mapped(self, transform: Floats) -> Side:
        """The same posterior, for transform @ (factors, offset, 1)."""
        linear, shift = transform[:-1, :-1], transform[:-1, -1]
        prior = Prior(self.prior.means @ linear.T + shift, linear @ self.prior.covariance @ linear.T)
        return Side(self.means @ transform.T, transform @ self.total_second @ transform.T, prior)


@dataclass(frozen=True, eq=False)
class Regression:
    """Of a side's factors and offsets on what else is known of its rows, as their prior."""

    design: Floats
    """Centred, with a row for each regressor."""
    inverse: Floats
    """Of its products, with their ridge."""

    @classmethod
    def of(cls, counts: Indices, regressors: Floats | None = None) -> Regression:
        """Where counts are uneven they are a regressor too, with no ridge: popular items differ."""
        parts = [own.T for own in (popularity(counts), regressors) if own is not None]
        design = np.vstack([np.zeros((0, len(counts))), *parts])
        ridge = np.arange(len(design)) >= len(design) - (0 if regressors is None else regressors.shape[1])
        return cls(design, np.linalg.inv(design @ design.T + np.diag(ridge)))

    def prior(self, means: Floats, total_second: Floats) -> Prior:
        """By empirical Bayes."""
        means = means[:, :-1]
        center, products = means.mean(axis=0), self.design @ means
        slopes = self.inverse @ products
        second = (total_second[:-1, :-1] - products.T @ slopes) / len(means)
        covariance = second - np.outer(center, center) + np.diag(1e-9 * second.diagonal() + 1e-14)
        return Prior(center + self.design.T @ slopes, (covariance + covariance.T) / 2)


def noise_precisions(squared_errors: Floats, counts: Indices) -> Floats:
    """Each column's noise precision under a gamma prior whose mean is learned."""
    errors = np.maximum(squared_errors, LEAST_NOISE * counts)
    common = counts.sum() / errors.sum()
    for _ in range(5):
        precisions = (_NOISE_PRIOR_ENTRIES + counts) / (_NOISE_PRIOR_ENTRIES / common + errors)
        common = precisions.mean()
    return np.asarray(precisions)
