"""How far a fill may be off: split conformal prediction on a scale that differs from cell to cell.

After Gui, Barber and Ma (2023).
"""

import math
from dataclasses import dataclass, field

import numpy as np

from rankfill.kernels.arrays import Flags, Floats, Indices
from rankfill.linalg.products import cell_values
from rankfill.predictors.blocks import Blocks, Cuts
from rankfill.preprocessing.scales import Scales
from rankfill.preprocessing.standardization import ZScores

# Far from the held-out entries, a regression can predict any error at all.
_MOST_OVER_NOTHING = 3


@dataclass(frozen=True, eq=False)
class CellTerms:
    """What bears on a cell's error and follows from neither its row nor its column alone."""

    units: ZScores
    left: Floats
    right: Floats
    """Their product is how far a cell's row raises the log odds of a gap in its column."""

    def at(self, rows: Indices, cols: Indices, fills: Floats) -> list[Floats]:
        """How far the fill is above the usual value, how far below it, and those log odds."""
        level = np.arcsinh(self.units.at(rows, cols).forward(fills))
        odds = cell_values(self.left[rows], self.right[cols]) if self.left.size else np.zeros_like(level)
        return [np.maximum(level, 0), np.maximum(-level, 0), np.clip(odds, -6, 6)]


@dataclass(frozen=True, eq=False)
class Calibration:
    """A cell's typical absolute error, in its column's deviations, is

    col_factors * row_residuals * col_residuals

    times a factor for its `CellTerms` and one for its depth, and at least 1 where the entries do not determine it.
    """

    deviations: Floats
    col_factors: Floats
    row_residuals: Floats
    col_residuals: Floats
    blind_rows: Flags
    blind_cols: Flags
    scores: Floats
    """Errors over their typical size, sorted by magnitude."""
    coverage: float | None = None
    n_draws: int = 0
    seed: int = 0
    blocks: Blocks | None = None
    cuts: Cuts | None = None
    gap_depth: Indices | None = None
    depth_factors: Floats | None = None
    """Along an order: each cell's class of distance from a known one, and for each class a factor on the error."""
    terms: CellTerms | None = None
    slopes: Floats | None = None
    """Of the log of the error on those terms."""
    transposed: bool = False
    """Whether the variables are the rows, so that `deviations` and `col_factors` are theirs."""
    scales: Scales = field(default_factory=lambda: Scales.none(1))
    """All errors are on these."""
    row_variances: Floats | None = None
    col_variances: Floats | None = None
    """Only models of format 1 have these, which add to the square of the residuals' product."""

    def moved(self, rows: Indices, cols: Indices, fills: Floats, errors: Floats | float) -> Floats:
        """The fills plus these multiples of their typical errors."""
        scales = self.scales.at(rows, cols)
        on_scale = scales.forward(fills)
        return scales.inverse(on_scale + errors * self.at(rows, cols, on_scale))

    def at(self, rows: Indices, cols: Indices, fills: Floats) -> Floats:
        """The typical errors of these cells."""
        variables = rows if self.transposed else cols
        sizes, deviations = self.row_residuals[rows] * self.col_residuals[cols], self.deviations[variables]
        if self.row_variances is not None and self.col_variances is not None:
            sizes = np.sqrt(sizes**2 + self.row_variances[rows] + self.col_variances[cols])
        sizes = sizes * self.col_factors[variables] * deviations
        by_depth: Floats | float = 1.0
        if self.gap_depth is not None and self.depth_factors is not None:
            by_depth = self.depth_factors[self.gap_depth[rows, cols]]
        blind = self.blind_rows[rows] | self.blind_cols[cols]
        for parts in self.blocks, self.cuts:
            if parts:
                blind |= parts.separate(rows, cols)
        if self.terms is None or self.slopes is None:
            return np.maximum(sizes, blind * deviations) * by_depth
        terms = zip(self.slopes, self.terms.at(rows, cols, fills), strict=True)
        sizes *= by_depth * np.exp(np.clip(sum(slope * term for slope, term in terms), -10, 10))
        # A fill that nothing determines may be wild, and its interval must still reach the usual values.
        knowing_nothing = np.hypot(1.25 * deviations, (fills - self.terms.units.at(rows, cols).center) / 2)
        return np.clip(sizes, blind * knowing_nothing, _MOST_OVER_NOTHING * knowing_nothing)

    def multiple(self, coverage: float) -> float:
        """The multiple of the typical error that covers this share of new cells."""
        position = math.ceil(coverage * (len(self.scores) + 1))
        return float(abs(self.scores[min(position, len(self.scores)) - 1]))
