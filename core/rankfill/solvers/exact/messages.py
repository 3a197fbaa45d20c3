"""Gaussian belief propagation under a fading noise: for sparse patterns with hardly an entry to spare.

Least squares lets a cluster of thin rows and columns settle on wrong values that agree with each other. Here an entry
counts for a row only as far as its column's other entries pin that column down, so no error can confirm itself.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rankfill.data.entries import Entries, Observed
from rankfill.kernels.arrays import Floats, Indices
from rankfill.linalg.lowrank import LowRank, freedom
from rankfill.linalg.products import multiply
from rankfill.linalg.spectrum import standing_out
from rankfill.loop.driver import Step
from rankfill.solvers.exact.evidence import AMPLIFICATION, SPARSE, exact_step, is_well_sampled

# Each entry carries two covariance matrices.
_MOST_NUMBERS = 5e6
_FADE, _DAMPING = 0.8, 0.2
# Steps in which the residual must halve.
_PATIENCE = 30
# A component that has more than this share in one row or column is only making up for that one's error.
_SPIKE = 0.06


@dataclass(eq=False)
class _Side:
    """The rows' or the columns' factors, and what each would be without each of its entries: the cavity."""

    owners: Indices
    """Each entry's row, or each entry's column."""
    members: Observed
    """For each row or column, its entries' positions."""
    factor: Floats
    prior_precision: Floats
    cavity_means: Floats
    cavity_covariances: Floats

    @classmethod
    def at(cls, factor: Floats, owners: Indices) -> _Side:
        (size, rank), count = factor.shape, len(owners)
        members = Observed.from_cells((size, count), owners, np.arange(count), np.ones(count))
        precision = np.diag(1 / np.mean(factor**2, axis=0))
        return cls(owners, members, factor, precision, factor[owners], np.zeros((count, rank, rank)))

    def hear(self, other: _Side, values: Floats, noise: float) -> None:
        """A weighted regression on the other side's cavities. The Sherman-Morrison formula takes each entry out."""
        features, before = other.cavity_means, self.factor[self.owners]
        weights = 1 / (noise + np.vecdot(before, np.matvec(other.cavity_covariances, before)))
        weighted = weights[:, None] * features
        covariances = np.linalg.inv(self.prior_precision + self._sums(weighted[:, :, None] * features[:, None, :]))
        self.factor = np.matvec(covariances, self._sums(weighted * values[:, None]))

        means, covariances = self.factor[self.owners], covariances[self.owners]
        directions = np.matvec(covariances, features)
        pulls = directions * (weights / np.maximum(1 - np.vecdot(directions, weighted), 1e-14))[:, None]
        means -= pulls * (values - np.vecdot(means, features))[:, None]
        covariances += pulls[:, :, None] * directions[:, None, :]
        self.cavity_means += (1 - _DAMPING) * (means - self.cavity_means)
        self.cavity_covariances += (1 - _DAMPING) * (covariances - self.cavity_covariances)

    def _sums(self, by_entry: Floats) -> Floats:
        sums = multiply(self.members, self.members.values, by_entry.reshape(len(by_entry), -1))
        return sums.reshape(-1, *by_entry.shape[1:])


def message_steps(observed: Entries, start: LowRank, seed: int, max_rank: int) -> Iterator[Step]:
    """From a fit that is stuck: drop its spikes, pass messages, and add a component at a time while that pays."""
    leverages = np.abs(np.vstack([start.u, start.v])).max(axis=0) ** 2
    x, plateau = start.leading(int(np.flatnonzero(leverages < _SPIKE).max(initial=-1)) + 1), math.inf
    if not x.rank or observed.density > SPARSE or is_well_sampled(observed, x.rank):
        return
    while (
        x.rank <= max_rank and freedom(observed, x.rank) < len(observed) and len(observed) * x.rank**2 < _MOST_NUMBERS
    ):
        best = None
        for step in _annealed(observed.whole(), x):
            best = step if best is None or step.residual < best.residual else best
            yield step
        if best is None or best.expected_error > plateau / 2:
            return
        x, plateau = best.estimate, best.expected_error
        x = x.plus(standing_out(x.residuals(observed), seed, 1, least=1))


def _annealed(observed: Observed, x: LowRank) -> Iterator[Step]:
    """The noise starts at a tenth of the weakest component's variance, and falls until the residual stops following."""
    rows, cols = map(_Side.at, x.balanced(), (observed.rows, observed.cols), strict=True)
    noise, mark, idle = 0.1 * x.s[-1] ** 2 / math.prod(observed.shape), math.inf, 0
    while idle < _PATIENCE:
        rows.hear(cols, observed.values, noise)
        cols.hear(rows, observed.values, noise)
        x = LowRank.from_factors(rows.factor, cols.factor)
        residual = x.residuals(observed).rms()
        yield exact_step(observed, x, residual, gap=AMPLIFICATION * residual)
        noise = max(_FADE * noise, 1e-18)
        mark, idle = (residual, 0) if residual < mark / 2 else (mark, idle + 1)
