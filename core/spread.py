"""How far a fill may be off: split conformal prediction on a scale that differs from cell to cell."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from core.arrays import Flags, Floats, Indices, rms
from core.frame import column_deviations
from core.holdout import Holdout
from core.observed import Observed
from core.surface import Surface

# A line's own errors are shrunk toward the common level with the weight of this many entries.
_PRIOR_ENTRIES = 10
_NORMAL_SCORES = ndtri((np.arange(1000) + 0.5) / 1000) * math.sqrt(math.pi / 2)


@dataclass(frozen=True, eq=False)
class Spread:
    """A cell's typical absolute error is by_row * by_col, or its column's deviation where the entries say nothing."""

    by_row: Floats
    by_col: Floats
    blind_rows: Flags
    blind_cols: Flags
    deviations: Floats
    scores: Floats
    """Errors over their typical size, sorted by magnitude."""

    @classmethod
    def calibrated(
        cls, holdout: Holdout, misfit: Floats, errors: Floats, surface: Surface, blind: tuple[Flags, Flags]
    ) -> "Spread":
        """From a trial fit's misfit on the training entries and its errors on the hidden ones."""
        training, hidden = holdout.training, holdout.hidden
        by_row, by_col = _line_sizes(training, misfit, surface)
        by_row = by_row * _doubt(training.counts, hidden.rows, errors / (by_row[hidden.rows] * by_col[hidden.cols]))
        by_col = by_col * _doubt(training.col_counts, hidden.cols, errors / (by_row[hidden.rows] * by_col[hidden.cols]))
        scaled = errors / (by_row[hidden.rows] * by_col[hidden.cols])
        typical = max(float(np.abs(scaled).mean()), 1e-14)
        # A column can be easy to fit and yet hard to predict, which only hidden entries show.
        sums, counts = _PRIOR_ENTRIES * typical + hidden.col_sums(np.abs(scaled)), _PRIOR_ENTRIES + hidden.col_counts
        without_own = (sums[hidden.cols] - np.abs(scaled)) / (counts[hidden.cols] - 1)
        scores = scaled / np.maximum(without_own, 1e-14)
        return cls(by_row, by_col * sums / counts, *blind, _deviations(training), scores[np.argsort(np.abs(scores))])

    @classmethod
    def assumed(cls, observed: Observed, error: float, blind: tuple[Flags, Flags]) -> "Spread":
        """With nothing held out: normal errors, at this share of each column's deviation."""
        deviations = _deviations(observed)
        scores = _NORMAL_SCORES[np.argsort(np.abs(_NORMAL_SCORES))]
        return cls(np.ones(observed.shape[0]), error * deviations, *blind, deviations, scores)

    def at(self, rows: Indices, cols: Indices, apart: Flags | bool) -> Floats:
        usual = self.by_row[rows] * self.by_col[cols]
        blind = self.blind_rows[rows] | self.blind_cols[cols] | apart
        return np.where(blind, np.maximum(usual, self.deviations[cols]), usual)

    def multiple(self, coverage: float) -> float:
        """The multiple of the typical error that covers this share of new cells."""
        position = math.ceil(coverage * (len(self.scores) + 1))
        return float(abs(self.scores[min(position, len(self.scores)) - 1]))


def _line_sizes(observed: Observed, misfit: Floats, surface: Surface) -> tuple[Floats, Floats]:
    """Each line's mean absolute misfit, shrunk toward the common one."""
    scales = surface.row_scales, surface.col_scales
    sizes = np.abs(misfit) / (scales[0][observed.rows] * scales[1][observed.cols])
    typical = sizes.mean()
    sizes = sizes / typical if typical else np.ones_like(sizes)
    by_col = (_PRIOR_ENTRIES + observed.col_sums(sizes)) / (_PRIOR_ENTRIES + observed.col_counts)
    by_row = (_PRIOR_ENTRIES + observed.row_sums(sizes / by_col[observed.cols])) / (_PRIOR_ENTRIES + observed.counts)
    unit = max(typical, 1e-16 * float(np.abs(observed.values / scales[1][observed.cols]).mean())) or 1.0
    return by_row * scales[0], by_col * scales[1] * unit


def _doubt(counts: Indices, lines: Indices, errors: Floats) -> Floats:
    """sqrt(1 + k / (count + 1)) for each line, with the k that the hidden errors make most likely."""

    def cost(k: float) -> float:
        factors = np.sqrt(1 + k / (counts[lines] + 1))
        return float(np.log(factors).mean() + np.log(np.abs(errors / factors).mean() + 1e-300))

    return np.sqrt(1 + min(2.0 ** np.arange(-1, 9, 0.5), key=cost) / (counts + 1))


def _deviations(observed: Observed) -> Floats:
    """As a mean absolute error. A column with too few entries to tell takes that of the whole matrix."""
    overall = rms(observed.values - observed.values.mean()) or rms(observed.values)
    return np.where(observed.col_counts > 1, column_deviations(observed), overall) * math.sqrt(2 / math.pi)
