"""What is believed about the rows, or about the columns."""

from dataclasses import dataclass, replace

import numpy as np

from core.arrays import Floats, Indices
from core.kernels.lanes import padded
from core.observed import Observed
from core.posterior import Moments, Prior, pack, posterior_rows, unpack

# The variance, in working units, under which expected errors are lost in rounding.
LEAST_NOISE = 1e-10
# A line's noise is shrunk toward the common level with the weight of this many entries.
_NOISE_PRIOR_ENTRIES = 20


@dataclass(frozen=True, eq=False)
class Side:
    """Each line's posterior, the prior that the lines share, and each line's factor in the noise precision."""

    moments: Moments
    prior: Prior
    precisions: Floats
    cost: float = 0.0
    """This side's part of the negative evidence bound."""

    @classmethod
    def guess(cls, factors: Floats, offsets: Floats, precision: float) -> "Side":
        free = np.column_stack([factors, offsets])
        prior = Prior(np.zeros_like(free), np.diag((free**2).mean(axis=0) + 0.01))
        return cls(Moments.certain(np.column_stack([free, np.ones(len(free))])), prior, np.full(len(free), precision))

    @property
    def factors(self) -> Floats:
        return self.moments.means[:, :-2]

    @property
    def offsets(self) -> Floats:
        return self.moments.means[:, -2]

    def updated(self, observed: Observed, other: "Side", learn_noise: bool) -> "Side":
        """The best posterior given the other side, then the best prior and noise given that."""
        posterior = posterior_rows(observed, other.moments, self.prior, self.precisions, other.precisions)
        prior = fitted_prior(posterior.moments, observed.counts)
        cost = (observed.shape[0] * np.linalg.slogdet(prior.covariance)[1] + posterior.log_dets.sum()) / 2
        if not learn_noise:
            return Side(posterior.moments, prior, self.precisions, cost)
        precisions = noise_precisions(posterior.squared_errors, observed.counts)
        cost += (precisions @ posterior.squared_errors - observed.counts @ np.log(precisions)) / 2
        return Side(posterior.moments, prior, precisions, cost)

    def freedom(self) -> float:
        """The effective number of parameters: how far the entries have narrowed the prior, summed over the lines."""
        means = self.moments.means
        uncertainty = (self.moments.total_second - means.T @ means)[:-1, :-1]
        return float(len(means) * len(uncertainty) - np.trace(np.linalg.solve(self.prior.covariance, uncertainty)))

    def mapped(self, transform: Floats) -> "Side":
        """The same beliefs about transform @ (factors, offset, 1)."""
        seconds = transform @ unpack(self.moments.seconds, self.moments.size) @ transform.T
        moments = Moments(self.moments.means @ transform.T, padded(pack(seconds)))
        return replace(self.with_mapped_prior(transform), moments=moments)

    def with_mapped_prior(self, transform: Floats) -> "Side":
        """Enough for the side that is updated next."""
        linear, shift = transform[:-1, :-1], transform[:-1, -1]
        return replace(
            self, prior=Prior(self.prior.means @ linear.T + shift, linear @ self.prior.covariance @ linear.T)
        )


def fitted_prior(moments: Moments, counts: Indices) -> Prior:
    """Where some lines are observed far more often than others, the mean may depend on that: popular items differ."""
    means = moments.means[:, :-1]
    popularity = np.log(counts + 1.0)
    popularity -= popularity.mean()
    spread = popularity @ popularity
    uneven = len(means) > 50 and spread > 0.25 * len(means)
    slope = popularity @ means / spread if uneven else np.zeros(means.shape[1])
    center = means.mean(axis=0)
    second = (moments.total_second[:-1, :-1] - spread * np.outer(slope, slope)) / len(means)
    covariance = second - np.outer(center, center) + np.diag(1e-9 * second.diagonal() + 1e-14)
    return Prior(center + np.outer(popularity, slope), covariance)


def noise_precisions(squared_errors: Floats, counts: Indices) -> Floats:
    """Each line's precision under a gamma prior whose mean is learned."""
    errors = np.maximum(squared_errors, LEAST_NOISE * counts)
    common = counts.sum() / errors.sum()
    for _ in range(5):
        precisions = (_NOISE_PRIOR_ENTRIES + counts) / (_NOISE_PRIOR_ENTRIES / common + errors)
        common = precisions.mean()
    return np.asarray(precisions)
