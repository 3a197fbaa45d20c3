"""What kind of numbers each variable holds: the scale that suits it, and the values that it can take."""

from dataclasses import dataclass, replace

import numpy as np

from rankfill.data.entries import Entries
from rankfill.data.reading import COLUMN_TYPES, ColumnType
from rankfill.kernels.arrays import Flags, Floats, Indices
from rankfill.preprocessing.bounds import Limits
from rankfill.preprocessing.scales import Scales

MOST_VARIABLES = 100
"""Up to so many are each modelled in their own right."""
_SAMPLED_ROWS, _SAMPLED_CELLS, _POOLED_VALUES = 5000, 1_000_000, 20_000
# So many whole numbers in a row are no chance. Levels are few, and hardly any stands only once.
_FEWEST_WHOLE, _MOST_LEVELS, _MOST_UNSEEN = 12, 10, 0.01
_PILE = 0.05
# The share of a column's squared error that may be spent on giving zeros where they are likely.
_SPENT_ON_ZEROS = 0.01


@dataclass(frozen=True, eq=False)
class Domains:
    """The values that each column of a table can hold."""

    is_whole: Flags
    levels: Floats
    """A row for each column: its only values, where it has few, and then infinities."""
    zero_below: Floats
    """In a column with a pile at zero, a fill under this is zero."""

    @property
    def has_levels(self) -> Flags:
        return np.isfinite(self.levels[:, 0])

    def fills(self, expectations: Floats, cols: Indices, limits: Limits) -> Floats:
        return self.nearest(np.where(expectations < self.zero_below[cols], 0.0, expectations), cols, limits)

    def nearest(self, values: Floats, cols: Indices, limits: Limits) -> Floats:
        """To these values, within the limits. `cols` broadcasts against them."""
        cols = np.broadcast_to(cols, values.shape)
        values = np.where(self.is_whole[cols], limits.nearest_whole(values, cols), values)
        if (coded := self.has_levels[cols]).any():
            own, levels = cols[coded], self.levels[cols[coded]]
            is_out = (levels < limits.lower[own, None]) | (levels > limits.upper[own, None])
            best = np.where(is_out, np.inf, np.abs(levels - values[coded][:, None])).argmin(axis=1)
            values[coded] = levels[np.arange(len(own)), best]
        return limits.clip(values, cols)

    def keeping_zeros(self, piles: Flags, cols: Indices, predictions: Floats, truth: Floats) -> Domains:
        """With the highest thresholds that these held-out entries hardly mind."""
        zero_below = self.zero_below.copy()
        for col in np.flatnonzero(piles):
            order = np.argsort(predictions[cols == col])
            own, real = predictions[cols == col][order], truth[cols == col][order]
            costs, squares = np.cumsum(own * (2 * real - own)), np.sum((real - own) ** 2)
            is_safe = (costs <= _SPENT_ON_ZEROS * squares) & (np.cumsum(np.where(real == 0, 1, -1)) > 0)
            zero_below[col] = own[is_safe].max(initial=-np.inf)
        return replace(self, zero_below=zero_below)


@dataclass(frozen=True, eq=False)
class Types:
    scales: Scales
    piles: Flags
    """The variables that are never negative, and often zero."""
    is_count: Flags
    domains: Domains | None = None
    """For a wide table. Ratings and bare matrices keep their expectations."""

    @classmethod
    def none(cls) -> Types:
        return cls(Scales.none(1), np.zeros(1, dtype=bool), np.zeros(1, dtype=bool))

    @classmethod
    def of(cls, entries: Entries, stated: Indices | None, by_row: bool) -> Types:
        """`stated` is as a dataset has it. Many variables share one scale, unless the caller has given theirs."""
        if (n := entries.shape[not by_row]) <= MOST_VARIABLES:
            return cls._of_each(entries.T if by_row else entries, stated, by_row)
        pooled = cls.pooled(entries, by_row)
        if stated is None:
            return pooled
        each = cls._of_each(entries, stated, by_row)
        return each if (stated >= 0).any() else replace(each, scales=pooled.scales.of(np.arange(n)))

    @classmethod
    def _of_each(cls, entries: Entries, stated: Indices | None, by_row: bool) -> Types:
        m, n = entries.shape
        sample = entries.dense_rows(np.arange(0, m, m // int(np.clip(_SAMPLED_CELLS // n, 50, _SAMPLED_ROWS)) + 1))
        said = np.full(n, -1) if stated is None else stated
        scales = replace(Scales.likeliest(sample, np.take([1, 0, np.nan, np.nan], said)), by_row=by_row)
        is_positive = entries.col_totals(lambda values: (values < 0) * 1.0) == 0
        piles = is_positive & ((sample == 0).sum(axis=0) > _PILE * (~np.isnan(sample)).sum(axis=0)) & (said != 0)
        scales = scales.only(is_positive)
        if stated is None:
            return cls(scales, piles, np.zeros(n, dtype=bool))
        is_open = (said < 0) & (entries.col_counts >= _FEWEST_WHOLE)
        is_whole = is_open & (entries.col_totals(lambda values: values % 1) == 0)
        levels = _levels(sample, is_whole)
        is_count = (is_whole & is_positive) | (said == COLUMN_TYPES.index("count"))
        return cls(scales, piles, is_count, Domains(is_count, levels, np.full(n, -np.inf)))

    @classmethod
    def pooled(cls, entries: Entries, by_row: bool) -> Types:
        """Of all entries as one variable."""
        sample = entries.probe(_POOLED_VALUES)[:, None]
        scales = replace(Scales.likeliest(sample), by_row=by_row)
        is_positive = scales.of_amounts.any() and not entries.col_totals(lambda values: (values < 0) * 1.0).any()
        return cls(scales.only(np.array([is_positive])), np.mean(sample == 0, axis=0) > _PILE, np.zeros(1, dtype=bool))

    @property
    def proportional(self) -> Scales:
        """The scales of the variables whose errors count in proportion to their size. The others keep their own."""
        return self.scales.only((self.scales.powers == 0) & ~self.piles)

    def without_amounts(self, cols: Flags) -> Types:
        """These columns may go below zero after all."""
        if self.scales.by_row or len(cols) != len(self.scales.powers):
            return self
        return replace(self, scales=self.scales.only(~cols))

    def names(self, variables: Indices) -> list[ColumnType]:
        has_levels = self.domains.has_levels[variables] if self.domains else np.zeros(len(variables), dtype=bool)
        kinds = [has_levels, self.is_count.take(variables, mode="clip"), self.scales.of(variables).of_amounts]
        return np.select(kinds, ["category", "count", "amount"], "number").tolist()


def _levels(sample: Floats, is_whole: Flags) -> Floats:
    """Those of flags and codes. An unbroken run of three or more is a count, which may go further."""
    levels = np.full((sample.shape[1], _MOST_LEVELS), np.inf)
    ordered = np.sort(sample[:, is_whole], axis=0)
    for col in np.flatnonzero(is_whole)[(np.diff(ordered, axis=0) > 0).sum(axis=0) < _MOST_LEVELS]:
        own, counts = np.unique(sample[~np.isnan(sample[:, col]), col], return_counts=True)
        is_code = len(own) == 2 or (len(own) > 2 and np.ptp(own) >= len(own))
        if is_code and (counts == 1).sum() <= _MOST_UNSEEN * counts.sum():
            levels[col, : len(own)] = own
    return levels
