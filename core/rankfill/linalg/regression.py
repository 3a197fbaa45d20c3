"""Bayesian linear regression for every row at once, on columns that are themselves uncertain.

With the sides exchanged, the same code serves the columns.
"""

from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np

from rankfill.data.entries import Observed
from rankfill.kernels import gaussian
from rankfill.kernels.arrays import Floats, Indices
from rankfill.kernels.cells import taken
from rankfill.kernels.lanes import aligned, rounded_up
from rankfill.kernels.threads import over_rows
from rankfill.linalg.products import multiply, multiply_transposed


@dataclass(frozen=True, eq=False)
class Moments:
    """For each row, E[y] and the packed E[y y'], where y = (factors..., offset, 1).

    A cell is a row's y times a column's with the last two swapped, so each offset meets the other's 1.
    """

    means: Floats
    seconds: Floats

    @classmethod
    def certain(cls, means: Floats) -> Moments:
        seconds = aligned(len(means), rounded_up(len(triangle(means.shape[1])[0])))
        task = partial(gaussian.outer_products, np.ascontiguousarray(means), seconds)
        over_rows(task, np.arange(len(means) + 1), 4 * seconds.size)
        return cls(means, seconds)

    @property
    def size(self) -> int:
        return int(self.means.shape[1])

    def covariances(self) -> Floats:
        return unpack(self.seconds, self.size) - self.means[:, :, None] * self.means[:, None, :]

    @cached_property
    def total_second(self) -> Floats:
        return unpack(np.ones(len(self.means)) @ self.seconds, self.size)


@dataclass(frozen=True, eq=False)
class Prior:
    """A Gaussian over each row's free coordinates: one covariance, and a mean for each row."""

    means: Floats
    covariance: Floats


class Evidence(NamedTuple):
    """Each row's sufficient statistics: sums over its entries' columns, weighted by their precisions."""

    forms: Floats
    """Of the packed E[y y']."""
    rhs: Floats
    """Of the value times E[y]."""
    squares: Floats
    """Of the value's square."""

    @classmethod
    def for_rows(cls, observed: Observed, columns: Moments, col_precisions: Floats) -> Evidence:
        weights = taken(col_precisions, observed.cols)
        weighted = weights * observed.values
        forms, rhs = multiply(observed, weights, columns.seconds), multiply(observed, weighted, columns.means)
        return cls(forms, rhs, observed.row_sums(weighted * observed.values))

    @classmethod
    def for_columns(cls, observed: Observed, rows: Moments) -> Evidence:
        """It adds up over parts of the rows, so their second moments need never be held all at once."""
        forms = multiply_transposed(observed, np.ones(len(observed)), rows.seconds)
        return cls(
            forms, multiply_transposed(observed, observed.values, rows.means), observed.col_sums(observed.values**2)
        )


@dataclass(frozen=True, eq=False)
class Posterior:
    """Each row's Gaussian posterior."""

    moments: Moments
    squared_errors: Floats
    """Each row's expected squared error, weighted as its evidence is."""
    log_dets: Floats
    """Of each row's posterior precision."""

    @classmethod
    def of(cls, evidence: Evidence, prior: Prior, precisions: Floats) -> Posterior:
        """An entry's noise has the precision of its row times that of its column. The forms are used up."""
        count, size = evidence.rhs.shape
        forms, rhs = np.ascontiguousarray(evidence.forms), evidence.rhs.take(swapped(size), axis=1)
        precision = np.linalg.inv(prior.covariance)
        means, costs, log_dets = np.empty((count, size)), np.empty(count), np.empty(count)
        energy = forms, _swapped_packed(size), rhs, precisions, pack(precision), prior.means @ precision
        task = partial(gaussian.posterior, *energy, means, costs, log_dets)
        over_rows(task, np.arange(count + 1), count * size**2 * (size + 16) // 2)
        return cls(Moments(means, forms), costs + evidence.squares, log_dets)


def swapped(size: int) -> Indices:
    return np.r_[: size - 2, size - 1, size - 2]


@cache
def triangle(size: int) -> tuple[Indices, Indices]:
    return np.tril_indices(size)


def pack(matrices: Floats) -> Floats:
    i, j = triangle(matrices.shape[-1])
    return matrices[..., i, j]


def unpack(packed: Floats, size: int) -> Floats:
    return packed.take(_positions(size), axis=-1)


@cache
def _positions(size: int) -> Indices:
    i, j = triangle(size)
    positions = np.empty((size, size), dtype=np.int64)
    positions[i, j] = positions[j, i] = np.arange(len(i))
    return positions


@cache
def _swapped_packed(size: int) -> Indices:
    i, j = triangle(size)
    return np.asarray(_positions(size)[swapped(size)[i], swapped(size)[j]])


def regress_rows(observed: Observed, features: Floats, baseline: Floats, prior: Prior, noise: Floats) -> Posterior:
    """Each row as baseline + features @ z + noise, the features being known exactly. `noise` is a variance a column."""
    columns = Moments.certain(np.column_stack([features[:, :-1], baseline, features[:, -1]]))
    return Posterior.of(Evidence.for_rows(observed, columns, 1 / noise), prior, np.ones(observed.shape[0]))
