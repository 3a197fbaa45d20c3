"""Tells from the entries whether the columns, or the rows, are measured in different units."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rankfill.data.changes import Standardized
from rankfill.data.entries import Entries
from rankfill.kernels.arrays import Floats, Indices
from rankfill.preprocessing.standardization import Standardization

Scaling = Literal["none", "columns", "rows"]

# Columns of equal magnitude count as different only when their deviations differ by this much more.
_SAME_MAGNITUDE = 5
_FAR_APART = 100


@dataclass(frozen=True)
class _Range:
    """The log of the ratio between the largest and the smallest column, or row."""

    width: float
    count: int
    is_offsets: bool
    """Whether their means lie far further apart than they vary."""

    @classmethod
    def of(cls, counts: Indices, sums: Floats, squares: Floats) -> _Range:
        usable = (counts > 1) & (squares > np.finfo(float).tiny)  # The mean of less may round to zero.
        counts, sizes = counts[usable], squares[usable] / counts[usable]
        variances = sizes - (sums[usable] / counts) ** 2
        varying = variances > 1e-12 * sizes
        by_deviation = _width(variances[varying], counts[varying]) - math.log(_SAME_MAGNITUDE)
        apart = np.std(sums[usable] / counts) if counts.sum() >= 3 * len(usable) else 0.0
        is_offsets = apart > _FAR_APART * math.sqrt(np.maximum(variances, 1e-15 * sizes).max(initial=0))
        return cls(max(_width(sizes, counts), by_deviation), len(counts), bool(is_offsets))

    @classmethod
    def of_rows(cls, observed: Entries) -> _Range:
        return cls.of(observed.counts, observed.row_totals(), observed.row_totals(np.square))

    @property
    def excess(self) -> float:
        """The width beyond what so many columns of a low-rank matrix in one unit reach by chance."""
        return self.width - math.log(max(4, 1.5 * math.sqrt(self.count)))


def detect_scaling(observed: Entries) -> Scaling:
    """Symmetric in the two sides, so a transposed matrix gets the mirrored answer."""
    peak = float(max(observed.total(lambda part, _: [max(part.values.max(), -part.values.min())]))) or 1.0
    scaled = observed.changed(Standardized.of(observed.shape, unit=peak))
    ranges: dict[Scaling, _Range] = {
        "columns": _Range.of(observed.col_counts, scaled.col_totals(), scaled.col_totals(np.square)),
        "rows": _Range.of_rows(scaled),
    }
    # A giant column makes the rows look uneven too, so the shorter side is asked first.
    sizes = {"columns": observed.shape[1], "rows": observed.shape[0]}
    for side in sorted(ranges, key=lambda side: (sizes[side], -ranges[side].excess)):
        own = ranges[side]
        if own.is_offsets or (own.excess > 0 and _are_units(observed if side == "columns" else observed.T, own)):
            return side
    return "none"


def _are_units(observed: Entries, columns: _Range) -> bool:
    """Many uneven columns are taken for a strong first component, not for units, if the rows are about as uneven."""
    if 2 * observed.shape[1] <= observed.shape[0] or observed.shape[1] < 10:
        return True
    return (
        _Range.of_rows(Standardization.plain(observed, scale_columns=True).forward(observed)).width
        < 0.4 * columns.width
    )


def _width(squares: Floats, counts: Indices) -> float:
    """Only as much as sampling cannot explain. A few entries are far more often too small than too large."""
    logs = np.log(squares) / 2
    upward = 1.5 / np.sqrt(counts)
    downward = 1.5 / np.sqrt(counts) + 6 / (counts - 1)
    return float((logs - upward).max(initial=-np.inf) - (logs + downward).min(initial=np.inf))
