"""A low-rank fit as a predictor."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rankfill.data.dataset import Dataset, Trusted
from rankfill.data.entries import Observed
from rankfill.data.predictor import Predictor
from rankfill.kernels.arrays import Floats, Indices, rms
from rankfill.linalg.factors import Factors
from rankfill.linalg.products import cell_values, multiply_transposed, sample
from rankfill.linalg.regression import Moments, Prior, pack, regress_rows, unpack
from rankfill.solvers.bayes.side import Regression, noise_precisions

_LEARNING_ENTRIES = 100_000
_EM_STEPS = 8


@dataclass(frozen=True, eq=False)
class LowRankPredictor(Predictor):
    """Factors with offsets. A new row is the posterior mean of a factor analysis with those columns."""

    kind = "low_rank"
    factors: Factors
    trusted: Trusted

    def at(self, rows: Indices, cols: Indices) -> Floats:
        return self.factors.at(rows, cols)

    def fold_in(self, new_rows: Dataset) -> Floats:
        return self._row_model.posterior_means(new_rows.observed)

    def average_row(self, cols: Indices) -> Floats:
        return cell_values(self.factors.average_row()[None, None], self.factors.col_factors(cols))[0]

    @cached_property
    def _row_model(self) -> _RowModel:
        return _RowModel.learn(self.factors, self.trusted)


@dataclass(frozen=True, eq=False)
class _RowModel:
    """A row is (baseline + features @ z + noise) * units, with z Gaussian (Rubin and Thayer, 1982)."""

    units: Floats
    baseline: Floats
    features: Floats
    prior: Prior
    noise: Floats

    @classmethod
    def learn(cls, factors: Factors, trusted: Trusted) -> _RowModel:
        """Fitted rows are shrunk, so the prior and the noise are learned again from some of the entries, by EM."""
        observed = trusted.observed
        chosen = np.flatnonzero(observed.counts)[:: len(observed) // _LEARNING_ENTRIES + 1]
        rows = trusted.rows(chosen)
        codes = factors.row_factors(np.flatnonzero(observed.counts))
        units = factors.col_scales * (rms(rows.values / factors.col_scales[rows.cols]) or 1.0)
        rows = rows.with_values(rows.values / units[rows.cols])
        columns = factors.col_factors(np.arange(observed.shape[1])) / units[:, None]
        baseline = columns @ codes.mean(axis=0)
        features = _loadings(codes, columns)
        residuals = rows.values - sample(rows, factors.row_factors(chosen), columns)
        noise = 1 / noise_precisions(rows.col_sums(residuals**2), rows.col_counts)
        prior = Prior(np.zeros(features.shape[1]), np.eye(features.shape[1]))
        for _ in range(_EM_STEPS):
            moments = _posterior(rows, features, baseline, prior, noise)
            fitted = Regression.of(np.ones_like(rows.counts)).prior(moments.means, moments.total_second)
            prior = Prior(fitted.means[0], fitted.covariance)
            noise = 1 / noise_precisions(_squared_errors(rows, moments, features, baseline), rows.col_counts)
        return cls(units, baseline, features, prior, noise)

    def posterior_means(self, new: Observed) -> Floats:
        working = new.with_values(new.values / self.units[new.cols])
        codes = _posterior(working, self.features, self.baseline, self.prior, self.noise).means[:, :-1]
        return (self.baseline + codes @ self.features.T) * self.units


def _loadings(codes: Floats, columns: Floats) -> Floats:
    """The directions in which the fitted rows vary, each scaled to its standard deviation."""
    sizes = np.abs(codes).max(axis=0) + 1e-300
    root = np.linalg.qr((codes - codes.mean(axis=0)) / sizes, mode="r") / np.sqrt(len(codes))
    u, s, _ = np.linalg.svd((columns * sizes) @ root.T, full_matrices=False)
    return np.asarray((u * s)[:, : max(1, np.count_nonzero(s > 1e-9 * s[0]))])


def _posterior(rows: Observed, features: Floats, baseline: Floats, prior: Prior, noise: Floats) -> Moments:
    each = Prior(np.tile(prior.means, (rows.shape[0], 1)), prior.covariance)
    return regress_rows(rows, features, baseline, each, noise).moments


def _squared_errors(rows: Observed, moments: Moments, features: Floats, baseline: Floats) -> Floats:
    """For each column: the residual of the means, plus what the rows' uncertainty adds."""
    columns = np.column_stack([features, baseline])
    residuals = rows.values - sample(rows, moments.means, columns)
    uncertainty = unpack(multiply_transposed(rows, np.ones(len(rows)), pack(moments.covariances())), moments.size)
    return np.asarray(rows.col_sums(residuals**2) + np.einsum("jk,jk->j", np.matvec(uncertainty, columns), columns))
