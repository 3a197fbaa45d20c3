"""Rows that an exact fit does not pin down: they have too few entries, or not the right ones."""

import numpy as np

from rankfill.data.entries import Entries, Observed
from rankfill.kernels.arrays import Flags, Floats
from rankfill.linalg.lowrank import LowRank
from rankfill.linalg.regression import Prior, regress_rows
from rankfill.solvers.bayes.side import LEAST_NOISE

# Past this leverage, one column all but carries a component, and a row that lacks it may be loose with any count.
_LEVERAGE = 0.5


def undetermined_rows(observed: Entries, x: LowRank) -> Flags:
    suspects = observed.counts < x.rank
    if np.einsum("ij,ij->i", x.v, x.v).max() > _LEVERAGE:
        suspects = observed.counts < observed.shape[1]
    undetermined = np.zeros_like(suspects)
    if x.rank and suspects.any():
        undetermined[suspects] = _regress(observed, suspects, x.v, LEAST_NOISE)[1] > 0.5
    return undetermined


def with_typical_rows(observed: Entries, x: LowRank, undetermined: Flags, residual: float) -> LowRank:
    """Of all the ways to match a undetermined row's entries, take the one that is most like the other rows."""
    if not undetermined.any():
        return x
    root_m, u = np.sqrt(len(x.u)), x.u.copy()
    u[undetermined] = _regress(observed, undetermined, x.v * x.s / root_m, max(residual**2, LEAST_NOISE))[0] / root_m
    return LowRank.from_factors(u, x.v * x.s)


def _regress(observed: Entries, chosen: Flags, features: Floats, noise: float) -> tuple[Floats, Floats]:
    """Each chosen row's coefficients under a unit prior, and how many of its directions the entries leave open."""
    n, rank = features.shape

    def regress(part: Observed, rows: slice) -> Floats:
        own = part.select_rows(np.flatnonzero(chosen[rows]))
        if not own.shape[0]:
            return np.zeros((0, rank + 1))
        prior = Prior(np.zeros((own.shape[0], rank)), np.eye(rank))
        moments = regress_rows(own, features, np.zeros(n), prior, np.full(n, noise)).moments
        return np.column_stack([moments.means[:, :rank], np.einsum("ikk->i", moments.covariances())])

    found = observed.by_row(regress)
    return found[:, :-1], found[:, -1]
