"""Finds the low-rank components that stand out from the noise in a residual."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from rankfill.data.changes import Standardized
from rankfill.data.entries import MANY_ENTRIES, Entries, Observed
from rankfill.kernels.arrays import Floats, rms
from rankfill.linalg.lowrank import LowRank
from rankfill.linalg.partial_svd import PartialSvd
from rankfill.linalg.products import sample

_ABOVE_EDGE = 1.1
_CLEAR_GAP, _CLIFF = 1.15, 2.0
_FEWEST_RECTANGLES, _PLENTY = 2000, 1e5
_FEWEST_ROWS, _MOST_PAIRS = 200, 2e7
# No search could afford more.
_HIGHEST_RANK_AMONG_MANY = 100


@dataclass(frozen=True, eq=False)
class Spectrum:
    """A residual's leading components, once every row and column has the same energy.

    Noise then has no singular value above a known edge (Marchenko and Pastur, 1967), whatever the pattern.
    """

    residuals: Entries
    scales: tuple[Floats, Floats]
    leading: LowRank
    edge: float

    @classmethod
    def of(cls, residuals: Entries, seed: int, most: int, least: int = 0) -> Spectrum:
        """The components down to the noise edge: `least` or more, and not many more than `most`."""
        residuals, (m, n) = residuals.kept(), residuals.shape
        if not (most and (size := residuals.rms())):
            return cls(residuals, (np.ones(m), np.ones(n)), LowRank.zero(residuals.shape), 1.0)
        row_scales, col_scales, even = _evened(residuals, size)
        edge = even.squared_norm() ** 0.5 * (m**-0.5 + n**-0.5)
        svd, width = PartialSvd(residuals.shape, seed, most), max(16, least)
        while True:
            found = svd.leading(even, None, width)
            if found.rank < width or found.s[-1] < edge or width > most or found.rank == min(m, n):
                return cls(residuals, (row_scales, col_scales), found.above(1e-9 * edge), edge)
            width *= 2

    @property
    def n_visible(self) -> int:
        """How many components are above the edge, or just under it and before a clear gap."""
        s = self.leading.s
        before_gap = s > _CLEAR_GAP * np.append(s[1:], np.inf)
        real = (s > _ABOVE_EDGE * self.edge) | (before_gap & (s > 0.8 * self.edge))
        return int(np.flatnonzero(real).max(initial=-1)) + 1

    @property
    def ends_at_a_cliff(self) -> bool:
        """Whether even the weakest visible component is far above the noise."""
        return 0 < self.n_visible < self.leading.rank and self.leading.s[self.n_visible - 1] > _CLIFF * self.edge

    def fitted(self, count: int) -> LowRank:
        """The first components, scaled to fit the residual as well as they can together."""
        found = self.leading.leading(count)
        if not found.rank:
            return found
        left, right = found.u * self.scales[0][:, None], found.v * found.s * self.scales[1][:, None]

        def overlaps(part: Observed, rows: slice) -> tuple[float, float]:
            values = sample(part, left[rows], right)
            return float(values @ part.values), float(values @ values)

        with_residuals, with_itself = self.residuals.total(overlaps)
        return LowRank.from_factors(left, right * with_residuals / with_itself)


def standing_out(residuals: Entries, seed: int, most: int, least: int = 0) -> LowRank:
    """The visible components, but between `least` and `most` of them."""
    spectrum = Spectrum.of(residuals, seed, most, least)
    return spectrum.fitted(min(max(spectrum.n_visible, least), most))


def hides_low_rank(residuals: Entries, fitted_rank: int, beyond_doubt: bool = False) -> bool:
    """Whether the residual may be low-rank, even where no single component stands out.

    Over observed rectangles, the product of the four corners averages 0 for noise, and 1 / r for a matrix of rank r.
    """
    if not (unit := residuals.rms()):
        return False
    affordable = int(np.searchsorted(np.cumsum(residuals.counts.astype(float) ** 2), _MOST_PAIRS))
    n_rows = min(max(affordable, _FEWEST_ROWS), residuals.shape[0])
    leading = _evened(residuals, unit)[2].at_positions(np.arange(residuals.starts[n_rows]))
    part = Observed.from_sorted((n_rows, residuals.shape[1]), *leading)
    values = part.values / (rms(part.values) or 1.0)
    count = _sum_over_rectangles(part, np.ones(len(part)))
    mean = _sum_over_rectangles(part, values) / max(count, 1)
    if count < _FEWEST_RECTANGLES:
        return not beyond_doubt
    (m, n), size, chance = residuals.shape, len(residuals), count**-0.5
    if size > MANY_ENTRIES and mean < 1 / _HIGHEST_RANK_AMONG_MANY:
        return False
    # Fitting leaves a little of that pattern in noise too. With few rectangles, allowing for it would hide real ones.
    left_by_fit = fitted_rank * (m**2 + n**2) / size**2 * (count > _PLENTY or beyond_doubt)
    # What a fit leaves of a low-rank matrix shows only in the entries that it has to spare.
    expected = 0.45 * (1 - fitted_rank * (m + n) / size) / (size // (m + n) + 1) + left_by_fit
    return bool(mean > (max(3.5 * chance, expected) if beyond_doubt else max(2 * chance, expected - 1.5 * chance)))


def _sum_over_rectangles(pattern: Observed, values: Floats) -> float:
    """Through the Gram matrix of whichever side has fewer pairs of entries."""
    is_dense = pattern.density > 0.1
    matrix: Any = (
        pattern.dense(values) if is_dense else sp.csr_array((values, pattern.cols, pattern.starts), pattern.shape)
    )
    by_columns = np.linalg.norm(pattern.counts) < np.linalg.norm(pattern.col_counts)
    gram = matrix.T @ matrix if by_columns else matrix @ matrix.T
    gram = gram if is_dense else gram.data
    squares = values**2
    degenerate = (pattern.row_sums(squares) ** 2).sum() + (pattern.col_sums(squares) ** 2).sum() - squares @ squares
    return float(np.vdot(gram, gram) - degenerate) / 4


def _evened(residuals: Entries, unit: float) -> tuple[Floats, Floats, Entries]:
    """Scales for the rows and the columns, and the residual divided by them and by its unit."""

    def divided(by_row: Floats | float, by_col: Floats | float) -> Entries:
        return residuals.changed(Standardized.of(residuals.shape, scales=(by_row, by_col), unit=unit))

    row_scales = _damped_roots(divided(1.0, 1.0).row_totals(np.square))
    col_scales = _damped_roots(divided(row_scales, 1.0).col_totals(np.square))
    return row_scales, col_scales, divided(row_scales, col_scales).kept()


def _damped_roots(energies: Floats) -> Floats:
    """A row or column with next to no energy is not blown up to look like the others."""
    return np.sqrt(energies / energies.mean() + 0.1)
