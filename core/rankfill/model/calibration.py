"""How far a fill may be off: split conformal prediction on a scale that differs from cell to cell.

After Gui, Barber and Ma (2023).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from rankfill.data.changes import Standardized
from rankfill.data.entries import Entries, Observed
from rankfill.data.holdout import Holdout
from rankfill.kernels.arrays import Flags, Floats, Indices
from rankfill.linalg.factors import Factors
from rankfill.predictors.blocks import Blocks
from rankfill.preprocessing.standardization import column_deviations

# A row's or column's own errors are shrunk toward the common level with the weight of this many entries.
_PRIOR_ENTRIES = 10
_VARIANCES = np.append(0, 2.0 ** np.arange(-8, 6))
_NORMAL_SCORES = np.array([NormalDist(0, math.sqrt(math.pi / 2)).inv_cdf((k + 0.5) / 1000) for k in range(1000)])


@dataclass(frozen=True, eq=False)
class Calibration:
    """A cell's typical absolute error, in its column's deviations, is

    col_factors * sqrt((row_misfits * col_misfits)^2 + row_doubts + col_doubts)

    and at least 1 where the entries say nothing. The last two grow as entries get fewer.
    """

    deviations: Floats
    col_factors: Floats
    row_residuals: Floats
    col_residuals: Floats
    row_variances: Floats
    col_variances: Floats
    blind_rows: Flags
    blind_cols: Flags
    scores: Floats
    """Errors over their typical size, sorted by magnitude."""
    coverage: float | None = None
    n_draws: int = 0
    seed: int = 0
    blocks: Blocks | None = None
    gap_depth: Indices | None = None
    depth_factors: Floats | None = None
    """Along an order: each cell's class of distance from a known one, and for each class a factor on the error."""

    @classmethod
    def assumed(cls, observed: Entries, error: float, blind: tuple[Flags, Flags]) -> "Calibration":
        """With nothing held out: normal errors, at this share of each column's deviation."""
        (m, n), scores = observed.shape, _by_magnitude(_NORMAL_SCORES)
        return cls(
            _deviations(observed), np.ones(n), np.ones(m), np.full(n, error), np.zeros(m), np.zeros(n), *blind, scores
        )

    @classmethod
    def of_residuals(
        cls, training: Entries, residuals: Entries, factors: Factors, blind: tuple[Flags, Flags]
    ) -> "Calibration":
        """The scale from a validation fit's residuals on its training entries. It is yet to be calibrated."""
        calibration = cls.assumed(training, 1.0, blind)
        by_row, by_col = _residual_scales(residuals, factors)
        return replace(
            calibration, row_residuals=by_row, col_residuals=np.clip(by_col / calibration.deviations, 1e-15, 1e15)
        )

    def calibrated(self, holdout: Holdout, errors: Floats) -> "Calibration":
        """The scale and the scores that fit those errors on the hidden entries."""
        training, hidden = holdout.training, holdout.hidden
        calibration = _likeliest(hidden, errors, lambda k: replace(self, row_variances=k / (training.counts + 1)))
        calibration = _likeliest(
            hidden, errors, lambda k: replace(calibration, col_variances=k / (training.col_counts + 1))
        )
        scaled = errors / calibration.at(hidden.rows, hidden.cols)
        # A column can be easy to fit and yet hard to predict, which only hidden entries show.
        typical = max(float(np.abs(scaled).mean()), 1e-14)
        sums = _PRIOR_ENTRIES * typical + hidden.col_sums(np.abs(scaled))
        counts = _PRIOR_ENTRIES + hidden.col_counts
        without_own = np.maximum((sums[hidden.cols] - np.abs(scaled)) / (counts[hidden.cols] - 1), 1e-14)
        return replace(calibration, col_factors=sums / counts, scores=_by_magnitude(scaled / without_own))

    def at(self, rows: Indices, cols: Indices) -> Floats:
        variance = (
            (self.row_residuals[rows] * self.col_residuals[cols]) ** 2
            + self.row_variances[rows]
            + self.col_variances[cols]
        )
        blind = (
            self.blind_rows[rows] | self.blind_cols[cols] | (self.blocks.separate(rows, cols) if self.blocks else False)
        )
        by_depth = (
            1.0
            if self.gap_depth is None or self.depth_factors is None
            else self.depth_factors[self.gap_depth[rows, cols]]
        )
        return np.maximum(self.col_factors[cols] * np.sqrt(variance), blind) * self.deviations[cols] * by_depth

    def multiple(self, coverage: float) -> float:
        """The multiple of the typical error that covers this share of new cells."""
        position = math.ceil(coverage * (len(self.scores) + 1))
        return float(abs(self.scores[min(position, len(self.scores)) - 1]))


def _residual_scales(residuals: Entries, factors: Factors) -> tuple[Floats, Floats]:
    """A factor for each row and each column in the mean absolute residual, shrunk toward the common level."""
    row_scales = factors.row_scales / factors.row_scales.max()
    sums = residuals.changed(Standardized.of(residuals.shape, scales=(row_scales, factors.col_scales))).col_totals(
        np.abs
    )
    typical = sums.sum() / len(residuals)
    if not typical:
        return np.maximum(row_scales, 1e-30), np.zeros(residuals.shape[1])
    by_col = (_PRIOR_ENTRIES + sums / typical) / (_PRIOR_ENTRIES + residuals.col_counts) * factors.col_scales
    sizes = residuals.changed(Standardized.of(residuals.shape, scales=(row_scales, by_col), unit=typical))
    by_row = (_PRIOR_ENTRIES + sizes.row_totals(np.abs)) / (_PRIOR_ENTRIES + residuals.counts)
    return by_row * np.maximum(row_scales, 1e-30), by_col * typical


def _likeliest(hidden: Observed, errors: Floats, with_variance: Callable[[float], Calibration]) -> Calibration:
    """By the Laplace likelihood of the hidden errors, up to a common factor."""

    def cost(calibration: Calibration) -> float:
        sizes = calibration.at(hidden.rows, hidden.cols)
        return float(np.log(sizes).mean() + np.log(np.abs(errors / sizes).mean() + 1e-14))

    return min(map(with_variance, _VARIANCES), key=cost)


def _deviations(observed: Entries) -> Floats:
    """As a mean absolute error. A column with too few entries to tell leans on the typical one."""
    own, counts = column_deviations(observed), observed.col_counts
    overall = observed.changed(Standardized.of(observed.shape, offsets=(0.0, observed.mean()))).rms() or observed.rms()
    typical = np.median(own[counts > 2]) if (counts > 2).any() else overall
    deviations = np.where(counts > 2, own, np.where(counts > 1, np.maximum(own, typical), typical))
    return np.maximum(deviations, 1e-250) * math.sqrt(2 / math.pi)


def _by_magnitude(scores: Floats) -> Floats:
    return scores[np.argsort(np.abs(scores))]
