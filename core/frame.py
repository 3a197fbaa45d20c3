"""The working units. Published defaults assume unit-scale data, so solvers see that and the frame undoes it."""

from dataclasses import dataclass

import numpy as np

from core.arrays import Floats, rms
from core.driver import Step
from core.lowrank import LowRank
from core.observed import Observed
from core.surface import Surface

_OFFSET_SWEEPS = 8
# Singular values under this share of the largest are rounding error.
_ROUNDING = 1e-13


@dataclass(frozen=True, eq=False)
class Frame:
    """data = (working * unit + row_offsets) * col_scales + col_offsets"""

    unit: float
    row_offsets: Floats
    col_offsets: Floats
    col_scales: Floats

    @classmethod
    def plain(cls, observed: Observed, scale_columns: bool) -> "Frame":
        """Scaling alone, which keeps the rank."""
        m, n = observed.shape
        scales = column_sizes(observed, observed.values) if scale_columns else np.ones(n)
        return cls(1.0, np.zeros(m), np.zeros(n), scales)._normalizing(observed)

    @classmethod
    def centered(cls, observed: Observed, scale_columns: bool) -> "Frame":
        """Without the overall mean, or each column's where it has its own scale."""
        m, n = observed.shape
        means = observed.col_means() if scale_columns else np.full(n, observed.values.mean())
        scales = column_deviations(observed) if scale_columns else np.ones(n)
        return cls(1.0, np.zeros(m), means, scales)._normalizing(observed)

    @classmethod
    def without_offsets(cls, observed: Observed, scale_columns: bool) -> "Frame":
        """Without row and column offsets, each shrunk toward zero as far as its few entries call for."""
        frame = cls.centered(observed, scale_columns)
        working = frame.enter(observed).values
        by_col: Floats = np.zeros(observed.shape[1])
        for _ in range(_OFFSET_SWEEPS):
            by_row = _shrunk_means(observed.rows, observed.counts, working - by_col[observed.cols])
            by_col = _shrunk_means(observed.cols, observed.col_counts, working - by_row[observed.rows])
        return frame._shifted(by_row, by_col)._normalizing(observed)

    def enter(self, observed: Observed) -> Observed:
        values = observed.values
        if self.col_offsets.any():
            values = values - self.col_offsets.take(observed.cols)
        if (self.col_scales != 1).any():
            values = values / self.col_scales.take(observed.cols)
        if self.row_offsets.any():
            values = values - np.repeat(self.row_offsets, observed.counts)
        return observed.with_values(values / self.unit)

    def enter_product(self, left: Floats, right: Floats) -> LowRank:
        left = np.column_stack([left, self.row_offsets, np.ones(len(left))])
        right = np.column_stack([right, -self.col_scales, -self.col_offsets]) / (self.unit * self.col_scales[:, None])
        product = LowRank.from_factors(left, right)
        return product.above(1e-9 * product.norm)

    def leave(self, step: Step) -> Surface:
        frame = self._shifted(*step.offsets) if step.offsets else self
        low_rank = step.estimate.above(_ROUNDING * step.estimate.s.max(initial=0.0))
        if (self.col_scales != 1).any():
            largest = self.col_scales.max()
            right = low_rank.v * low_rank.s * (self.col_scales / largest)[:, None]
            low_rank = LowRank.from_basis(low_rank.u, right).times(largest)
        ones = np.ones_like(self.row_offsets)
        return Surface(low_rank.times(self.unit), frame.row_offsets, frame.col_offsets, ones, self.col_scales)

    def _shifted(self, by_row: Floats, by_col: Floats) -> "Frame":
        col_offsets = self.col_offsets + by_col * self.unit * self.col_scales
        return Frame(self.unit, self.row_offsets + by_row * self.unit, col_offsets, self.col_scales)

    def _normalizing(self, observed: Observed) -> "Frame":
        unit = self.unit * (rms(self.enter(observed).values) or 1.0)
        return Frame(unit, self.row_offsets, self.col_offsets, self.col_scales)


def column_sizes(observed: Observed, values: Floats) -> Floats:
    """Each column's root mean square, or the smallest of the others' where it has none."""
    return _without_zeros(_column_rms(observed, values))


def column_deviations(observed: Observed) -> Floats:
    """Each column's standard deviation. A column that never varies gets its magnitude instead."""
    sizes = _column_rms(observed, observed.values)
    deviations = _column_rms(observed, observed.values - observed.col_means().take(observed.cols))
    return _without_zeros(np.where(deviations > 1e-12 * sizes, deviations, sizes))


def _column_rms(observed: Observed, values: Floats) -> Floats:
    overall = rms(values) or 1.0
    return overall * np.sqrt(observed.col_sums((values / overall) ** 2) / np.maximum(observed.col_counts, 1))


def _without_zeros(sizes: Floats) -> Floats:
    return np.where(sizes > 0, sizes, sizes[sizes > 0].min() if sizes.any() else 1.0)


def _shrunk_means(line_of_entry: np.ndarray, counts: np.ndarray, values: Floats) -> Floats:
    """Each line's mean under a Gaussian prior, whose variance comes from a one-way analysis of variance."""
    sums = np.bincount(line_of_entry, values, len(counts))
    explained = float(sums**2 @ (1 / np.maximum(counts, 1)))
    within = max(float(values @ values) - explained, 0.0) / max(len(values) - len(counts), 1)
    between = (explained - len(counts) * within) / len(values)
    return sums / (counts + within / between + 1e-12) if between > 0 else np.zeros(len(counts))
