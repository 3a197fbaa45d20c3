"""What a Bayesian fit keeps of its posterior, so that an update can go on from it."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from rankfill.data.entries import Entries
from rankfill.kernels.arrays import Flags, Floats
from rankfill.kernels.lanes import padded
from rankfill.linalg.regression import Moments, pack, swapped
from rankfill.solvers.bayes.side import Regression, Side


@dataclass(frozen=True, eq=False)
class SideSummary:
    means: Floats
    uncertainty: Floats
    """The mean of its rows' covariances."""

    @classmethod
    def of(cls, side: Side) -> SideSummary:
        return cls(side.means.astype(np.float32), (side.total_second - side.means.T @ side.means) / len(side.means))

    def among(self, is_old: Flags) -> SideSummary:
        """With average rows in the new places."""
        return SideSummary(_spread(self.means, is_old), self.uncertainty)

    def side(self, regression: Regression) -> Side:
        means = self.means.astype(float)
        return Side.fitted(means, means.T @ means + len(means) * self.uncertainty, regression)


@dataclass(frozen=True, eq=False)
class Summary:
    """As the solver saw the matrix."""

    rows: SideSummary
    cols: SideSummary
    precisions: Floats
    unit: float
    mean: float
    n_entries: int
    """At the last fit from nothing."""

    def among(self, old_rows: Flags, old_cols: Flags) -> Summary:
        return replace(
            self,
            rows=self.rows.among(old_rows),
            cols=self.cols.among(old_cols),
            precisions=_spread(self.precisions, old_cols),
        )

    def col_seconds(self, observed: Entries, cols: Side) -> Floats:
        """Packed, as if each column had met average rows. The first sweep finds the true ones."""
        size, means = cols.means.shape[1], self.rows.means.astype(float)
        met = ((means.T * observed.counts) @ means / len(observed))[np.ix_(swapped(size), swapped(size))][:-1, :-1]
        gains, axes = scipy.linalg.eigh(met, np.linalg.inv(cols.prior.covariance))
        axes = np.pad(axes.T, ((0, 0), (0, 1)))
        variances = 1 / (1 + np.outer(observed.col_counts * self.precisions, gains.clip(0)))
        return padded(
            variances @ padded(pack(axes[:, :, None] * axes[:, None, :])) + Moments.certain(cols.means).seconds
        )


def _spread(values: Floats, is_old: Flags) -> Floats:
    spread = np.broadcast_to(values.mean(axis=0), (len(is_old), *values.shape[1:])).copy()
    spread[is_old] = values
    return spread
