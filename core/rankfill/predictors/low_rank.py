"""Fills rows that the fit never saw: the half-sweep, with the columns held fixed."""

from dataclasses import dataclass

import numpy as np

from rankfill.data.entries import Observed
from rankfill.kernels.arrays import Floats, rms
from rankfill.linalg.products import multiply_transposed, sample
from rankfill.linalg.regression import Moments, Prior, pack, regress_rows, unpack
from rankfill.model.model import Model
from rankfill.predictors.transfer import NewRowCorrector
from rankfill.solvers.bayes.side import fitted_prior, noise_precisions

_LEARNING_ENTRIES = 100_000
_EM_STEPS = 8


@dataclass(frozen=True, eq=False)
class RowModel:
    """A row is (baseline + features @ z + noise) * units, with z Gaussian."""

    units: Floats
    baseline: Floats
    features: Floats
    prior: Prior
    noise: Floats
    corrector: NewRowCorrector | None

    @classmethod
    def learn(cls, model: Model) -> "RowModel":
        """Fitted rows are shrunk, so the prior and the noise are learned again from some of the stored entries."""
        observed = model.observed
        chosen = np.flatnonzero(observed.counts)[:: len(observed) // _LEARNING_ENTRIES + 1]
        rows = observed.select_rows(chosen)
        codes = model.surface.row_factors(np.flatnonzero(observed.counts))
        units = model.surface.col_scales * (rms(rows.values / model.surface.col_scales[rows.cols]) or 1.0)
        rows = rows.with_values(rows.values / units[rows.cols])
        columns = model.surface.col_factors(np.arange(model.shape[1])) / units[:, None]
        baseline = columns @ codes.mean(axis=0)
        features = _loadings(codes, columns)
        misfit = rows.values - sample(rows, model.surface.row_factors(chosen), columns)
        noise = 1 / noise_precisions(rows.col_sums(misfit**2), rows.col_counts)
        prior = Prior(np.zeros(features.shape[1]), np.eye(features.shape[1]))
        for _ in range(_EM_STEPS):
            moments = _posterior(rows, features, baseline, prior, noise)
            fitted = fitted_prior(moments.means, moments.total_second, np.ones_like(rows.counts))
            prior = Prior(fitted.means[0], fitted.covariance)
            noise = 1 / noise_precisions(_squared_errors(rows, moments, features, baseline), rows.col_counts)
        return cls(units, baseline, features, prior, noise, NewRowCorrector.of(model))

    def fill(self, new: Observed) -> Floats:
        """The model's values for these rows, before any bounds."""
        working = new.with_values(new.values / self.units[new.cols])
        codes = _posterior(working, self.features, self.baseline, self.prior, self.noise).means[:, :-1]
        fills = (self.baseline + codes @ self.features.T) * self.units
        return self.corrector.corrected(new, fills) if self.corrector else fills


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
    """For each column: the misfit of the means, plus what the rows' uncertainty adds."""
    columns = np.column_stack([features, baseline])
    misfit = rows.values - sample(rows, moments.means, columns)
    doubt = unpack(multiply_transposed(rows, np.ones(len(rows)), pack(moments.covariances())), moments.size)
    return np.asarray(rows.col_sums(misfit**2) + np.einsum("jk,jk->j", np.matvec(doubt, columns), columns))
