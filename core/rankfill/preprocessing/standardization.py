"""Centring and scaling, and the way back. Published defaults assume data of unit size, so solvers get that."""

import math
from dataclasses import dataclass

import numpy as np

from rankfill.data.changes import Standardized
from rankfill.data.entries import Entries
from rankfill.kernels.arrays import Floats, Indices, rms
from rankfill.kernels.cells import taken
from rankfill.linalg.factors import Factors
from rankfill.linalg.lowrank import LowRank, Offsets
from rankfill.loop.driver import Step

_OFFSET_SWEEPS, _OFFSETS_SETTLED = 8, 1e-3
# Singular values under this share of the largest are rounding error.
_ROUNDING = 1e-13


@dataclass(frozen=True, eq=False)
class Standardization:
    """data = (working * unit + row_offsets) * col_scales + col_offsets"""

    unit: float
    row_offsets: Floats
    col_offsets: Floats
    col_scales: Floats

    @classmethod
    def plain(cls, observed: Entries, scale_columns: bool) -> Standardization:
        """Scaling alone, which keeps the rank."""
        m, n = observed.shape
        scales = column_sizes(observed) if scale_columns else np.ones(n)
        return cls(1.0, np.zeros(m), np.zeros(n), scales)._normalizing(observed)

    @classmethod
    def centered(cls, observed: Entries, scale_columns: bool) -> Standardization:
        """Without the overall mean, or each column's where it has its own scale."""
        m, n = observed.shape
        means = observed.col_means() if scale_columns else np.full(n, observed.mean())
        scales = column_deviations(observed) if scale_columns else np.ones(n)
        return cls(1.0, np.zeros(m), means, scales)._normalizing(observed)

    @classmethod
    def without_offsets(cls, observed: Entries, scale_columns: bool) -> Standardization:
        """Without row and column offsets, each shrunk toward zero as far as its few entries call for."""
        standardization = cls.centered(observed, scale_columns)
        return standardization._shifted(*_offsets(standardization.forward(observed).kept()))._normalizing(observed)

    def forward[E: Entries](self, observed: E) -> E:
        offsets = self.row_offsets, self.col_offsets
        return observed.changed(Standardized.of(observed.shape, offsets, (1.0, self.col_scales), self.unit))

    def forward_product(self, left: Floats, right: Floats) -> LowRank:
        left = np.column_stack([left, self.row_offsets, np.ones(len(left))])
        right = np.column_stack([right, -self.col_scales, -self.col_offsets]) / (self.unit * self.col_scales[:, None])
        product = LowRank.from_factors(left, right)
        return product.above(1e-9 * product.norm)

    def inverse(self, step: Step) -> Factors:
        standardization = self._shifted(*step.offsets) if step.offsets else self
        low_rank = step.estimate.above(_ROUNDING * float(step.estimate.s.max(initial=0.0)))
        if (self.col_scales != 1).any():
            largest = float(self.col_scales.max())
            right = low_rank.v * low_rank.s * (self.col_scales / largest)[:, None]
            low_rank = LowRank.from_basis(low_rank.u, right).times(largest)
        ones = np.ones_like(self.row_offsets)
        return Factors(
            low_rank.times(self.unit), standardization.row_offsets, standardization.col_offsets, ones, self.col_scales
        )

    def _shifted(self, by_row: Floats, by_col: Floats) -> Standardization:
        col_offsets = self.col_offsets + by_col * self.unit * self.col_scales
        return Standardization(self.unit, self.row_offsets + by_row * self.unit, col_offsets, self.col_scales)

    def _normalizing(self, observed: Entries) -> Standardization:
        unit = self.unit * (self.forward(observed).rms() or 1.0)
        return Standardization(unit, self.row_offsets, self.col_offsets, self.col_scales)


@dataclass(frozen=True, eq=False)
class ZScores:
    """(value - center) / scale, for a matrix held whole. Both broadcast against it."""

    center: Floats
    scale: Floats

    @classmethod
    def of(cls, factors: Factors, observed: Entries) -> ZScores:
        """The units in which the errors of all cells count alike: those that this fit was made in."""
        if np.ptp(factors.row_scales) > 0:
            return cls(factors.row_offsets[:, None], factors.row_scales[:, None])
        if np.ptp(factors.col_scales) > 0:
            return cls(factors.col_offsets, factors.col_scales)
        values = observed.probe(100_000)
        return cls(np.array([values.mean()]), np.array([rms(values - values.mean()) or 1.0]))

    def at(self, rows: Indices, cols: Indices) -> ZScores:
        """Those of some cells, indexed as for `Predictor.at`."""
        return ZScores(
            *(part[rows, 0] if part.ndim == 2 else part.take(cols, mode="clip") for part in (self.center, self.scale))
        )

    def forward(self, matrix: Floats) -> Floats:
        return (matrix - self.center) / self.scale

    def inverse(self, matrix: Floats) -> Floats:
        return matrix * self.scale + self.center


def column_sizes(observed: Entries) -> Floats:
    """Each column's root mean square, or the smallest of the others' where it has none."""
    return _without_zeros(_column_rms(observed))


def column_deviations(observed: Entries) -> Floats:
    """Each column's standard deviation. A column that never varies gets its magnitude instead."""
    sizes, deviations = _column_rms(observed), _column_rms(about_column_means(observed))
    return _without_zeros(np.where(deviations > 1e-12 * sizes, deviations, sizes))


def about_column_means[E: Entries](observed: E) -> E:
    return observed.changed(Standardized.of(observed.shape, offsets=(0.0, observed.col_means())))


def _column_rms(observed: Entries) -> Floats:
    overall = observed.rms() or 1.0
    squares = observed.col_totals(lambda values: (values / overall) ** 2)
    return overall * np.sqrt(squares / np.maximum(observed.col_counts, 1))


def _without_zeros(sizes: Floats) -> Floats:
    return np.where(sizes > 0, sizes, sizes[sizes > 0].min() if sizes.any() else 1.0)


def _offsets(working: Entries) -> Offsets:
    """For the rows and for the columns in turn, each from what the other's leave."""
    row_sums, col_sums, squares = working.row_totals(), working.col_totals(), working.squared_norm()
    counts, col_counts = working.counts, working.col_counts
    by_col: Floats = np.zeros(working.shape[1])
    for _ in range(_OFFSET_SWEEPS):
        left = squares - float(by_col @ (2 * col_sums - col_counts * by_col))
        by_row = _shrunk_means(row_sums - _met_by_rows(working, by_col), counts, left)
        left = squares - float(by_row @ (2 * row_sums - counts * by_row))
        before, by_col = by_col, _shrunk_means(col_sums - _met_by_columns(working, by_row), col_counts, left)
        if rms(by_col - before) < _OFFSETS_SETTLED * math.sqrt(max(left, 0.0) / len(working)):
            break
    return by_row, by_col


def _met_by_rows(pattern: Entries, by_col: Floats) -> Floats:
    return pattern.by_row(lambda part, _: part.row_sums(taken(by_col, part.cols)))


def _met_by_columns(pattern: Entries, by_row: Floats) -> Floats:
    return pattern.total(lambda part, rows: part.col_sums(np.repeat(by_row[rows], part.counts)))


def _shrunk_means(sums: Floats, counts: Indices, squares: float) -> Floats:
    """Each row's or column's mean under a Gaussian prior, whose variance comes from a one-way analysis of variance."""
    explained, size = float(sums**2 @ (1 / np.maximum(counts, 1))), int(counts.sum())
    within = max(squares - explained, 0.0) / max(size - len(counts), 1)
    between = (explained - len(counts) * within) / size
    return sums / (counts + within / between + 1e-12) if between > 0 else np.zeros(len(counts))
