"""How far a fill may be off: split conformal prediction on a scale that differs from cell to cell."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from rankfill.data.changes import Standardized
from rankfill.data.entries import Entries, Observed
from rankfill.data.holdout import Holdout
from rankfill.kernels.arrays import Flags, Floats, Indices
from rankfill.linalg.factors import Surface
from rankfill.preprocessing.standardization import column_deviations

# A line's own errors are shrunk toward the common level with the weight of this many entries.
_PRIOR_ENTRIES = 10
_DOUBTS = np.append(0, 2.0 ** np.arange(-8, 6))
_NORMAL_SCORES = np.array([NormalDist(0, math.sqrt(math.pi / 2)).inv_cdf((k + 0.5) / 1000) for k in range(1000)])


@dataclass(frozen=True, eq=False)
class Spread:
    """A cell's typical absolute error, in its column's deviations, is

    col_factors * sqrt((row_misfits * col_misfits)^2 + row_doubts + col_doubts)

    and at least 1 where the entries say nothing. The doubts grow as a line's entries get fewer.
    """

    deviations: Floats
    col_factors: Floats
    row_misfits: Floats
    col_misfits: Floats
    row_doubts: Floats
    col_doubts: Floats
    blind_rows: Flags
    blind_cols: Flags
    scores: Floats
    """Errors over their typical size, sorted by magnitude."""

    @classmethod
    def assumed(cls, observed: Entries, error: float, blind: tuple[Flags, Flags]) -> "Spread":
        """With nothing held out: normal errors, at this share of each column's deviation."""
        (m, n), scores = observed.shape, _by_magnitude(_NORMAL_SCORES)
        return cls(
            _deviations(observed), np.ones(n), np.ones(m), np.full(n, error), np.zeros(m), np.zeros(n), *blind, scores
        )

    @classmethod
    def of_misfits(cls, training: Entries, misfit: Entries, surface: Surface, blind: tuple[Flags, Flags]) -> "Spread":
        """From a trial fit's misfit on its own entries. It is yet to be calibrated."""
        spread = cls.assumed(training, 1.0, blind)
        by_row, by_col = _line_misfits(misfit, surface)
        return replace(spread, row_misfits=by_row, col_misfits=np.clip(by_col / spread.deviations, 1e-15, 1e15))

    def calibrated(self, holdout: Holdout, errors: Floats) -> "Spread":
        """By that fit's errors on the hidden entries."""
        training, hidden = holdout.training, holdout.hidden
        spread = _likeliest(hidden, errors, lambda k: replace(self, row_doubts=k / (training.counts + 1)))
        spread = _likeliest(hidden, errors, lambda k: replace(spread, col_doubts=k / (training.col_counts + 1)))
        scaled = errors / spread.at(hidden.rows, hidden.cols)
        # A column can be easy to fit and yet hard to predict, which only hidden entries show.
        typical = max(float(np.abs(scaled).mean()), 1e-14)
        sums = _PRIOR_ENTRIES * typical + hidden.col_sums(np.abs(scaled))
        counts = _PRIOR_ENTRIES + hidden.col_counts
        without_own = np.maximum((sums[hidden.cols] - np.abs(scaled)) / (counts[hidden.cols] - 1), 1e-14)
        return replace(spread, col_factors=sums / counts, scores=_by_magnitude(scaled / without_own))

    def at(self, rows: Indices, cols: Indices, apart: Flags | bool = False) -> Floats:
        variance = (
            (self.row_misfits[rows] * self.col_misfits[cols]) ** 2 + self.row_doubts[rows] + self.col_doubts[cols]
        )
        blind = self.blind_rows[rows] | self.blind_cols[cols] | apart
        return np.maximum(self.col_factors[cols] * np.sqrt(variance), blind) * self.deviations[cols]

    def multiple(self, coverage: float) -> float:
        """The multiple of the typical error that covers this share of new cells."""
        position = math.ceil(coverage * (len(self.scores) + 1))
        return float(abs(self.scores[min(position, len(self.scores)) - 1]))


def _line_misfits(misfit: Entries, surface: Surface) -> tuple[Floats, Floats]:
    """A factor for each row and each column in the mean absolute misfit, shrunk toward the common level."""
    row_scales = surface.row_scales / surface.row_scales.max()
    sums = misfit.changed(Standardized.of(misfit.shape, scales=(row_scales, surface.col_scales))).col_totals(np.abs)
    typical = sums.sum() / len(misfit)
    if not typical:
        return np.maximum(row_scales, 1e-30), np.zeros(misfit.shape[1])
    by_col = (_PRIOR_ENTRIES + sums / typical) / (_PRIOR_ENTRIES + misfit.col_counts) * surface.col_scales
    sizes = misfit.changed(Standardized.of(misfit.shape, scales=(row_scales, by_col), unit=typical))
    by_row = (_PRIOR_ENTRIES + sizes.row_totals(np.abs)) / (_PRIOR_ENTRIES + misfit.counts)
    return by_row * np.maximum(row_scales, 1e-30), by_col * typical


def _likeliest(hidden: Observed, errors: Floats, with_doubt: Callable[[float], Spread]) -> Spread:
    """By the Laplace likelihood of the hidden errors, up to a common factor."""

    def cost(spread: Spread) -> float:
        sizes = spread.at(hidden.rows, hidden.cols)
        return float(np.log(sizes).mean() + np.log(np.abs(errors / sizes).mean() + 1e-14))

    return min(map(with_doubt, _DOUBTS), key=cost)


def _deviations(observed: Entries) -> Floats:
    """As a mean absolute error. A column with too few entries to tell leans on the typical one."""
    own, counts = column_deviations(observed), observed.col_counts
    overall = observed.changed(Standardized.of(observed.shape, offsets=(0.0, observed.mean()))).rms() or observed.rms()
    typical = np.median(own[counts > 2]) if (counts > 2).any() else overall
    deviations = np.where(counts > 2, own, np.where(counts > 1, np.maximum(own, typical), typical))
    return np.maximum(deviations, 1e-250) * math.sqrt(2 / math.pi)


def _by_magnitude(scores: Floats) -> Floats:
    return scores[np.argsort(np.abs(scores))]
