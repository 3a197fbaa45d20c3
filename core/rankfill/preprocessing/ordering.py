"""Tells whether neighbouring rows, or columns, are alike, as in time or in an image."""

import math
from dataclasses import dataclass

import numpy as np

from rankfill.data.entries import Entries
from rankfill.kernels.arrays import Flags, ranges
from rankfill.preprocessing.orientation import Orientation

# The log of how much more a value differs from any other of its column than from the next one.
_ALIKE, _UNLIKE = 0.3, 0.05
_STRETCHES, _STRETCH, _LAGS = 400, 128, (1, 2, 3)
_FEWEST_ROWS, _FEWEST_PAIRS = 12, 20
# A matrix with more cells than this for each entry is too empty to be filled cell by cell.
MOST_CELLS_AN_ENTRY = 200


@dataclass(frozen=True, eq=False)
class Ordering:
    axes: list[int]
    """Those along which neighbours are alike, the plainest first."""
    exceptions: Flags | None = None
    """With one axis: the series along it that do not follow the order."""
    why_none: str = "Neighbouring rows and columns are not alike."

    @classmethod
    def find(cls, entries: Entries, orientation: Orientation, stated: list[int] | None) -> "Ordering":
        """Columns in their own units have no order."""
        if entries.density * MOST_CELLS_AN_ENTRY < 1:
            return cls([], why_none=f"Under {1 / MOST_CELLS_AN_ENTRY:.1%} is known.")
        if stated is not None:
            return cls([axis for axis in stated if entries.shape[axis] >= 4], why_none="`order` rules it out.")
        long = int(orientation.transposed)
        axes = [long] if orientation.scaling != "none" else [long, 1 - long]
        found = {
            axis: _likeness(entries if axis else entries.T) for axis in axes if entries.shape[axis] >= _FEWEST_ROWS
        }
        best = max((likeness for likeness, _ in found.values()), default=0.0)
        axes = sorted(
            (axis for axis in found if found[axis][0] > max(_ALIKE, best / 2.5)), key=lambda axis: -found[axis][0]
        )
        return cls(axes, found[axes[0]][1] if len(axes) == 1 else None)


def _likeness(series: Entries) -> tuple[float, Flags]:
    """Of the rows of `series`, each a sequence: how alike their neighbours are, and which rows are plainly not.

    Neighbours are the next known values, however far off, so that the share known does not matter.
    """
    m, random = series.shape[0], np.random.default_rng(0)
    firsts = np.arange(0, len(series), max(len(series) // _STRETCHES, _STRETCH))
    rows, _, values = series.at_positions(ranges(firsts, np.minimum(firsts + _STRETCH, len(series))))
    others = series.at_positions(series.starts[rows] + random.integers(series.counts[rows]))[2]
    far = np.bincount(rows, np.abs(values - others), m) / np.maximum(np.bincount(rows, minlength=m), 1)
    pooled, each, pairs = 0.0, np.zeros(m), np.zeros(m, dtype=np.int64)
    for lag in _LAGS[::-1]:
        usable = (rows[lag:] == rows[:-lag]) & (far[rows[lag:]] > 0)
        if usable.sum() >= _FEWEST_PAIRS:
            own = rows[lag:][usable]
            ratios, pairs = np.abs(values[lag:] - values[:-lag])[usable] / far[own], np.bincount(own, minlength=m)
            pooled = max(pooled, -math.log(ratios.mean() + 1e-6))
            each = np.maximum(each, -np.log((np.bincount(own, ratios, m) + 1) / (pairs + 1)))
    # One smooth series among many that are not is reason enough, if chance cannot explain it.
    surely = each - 6 / np.sqrt(pairs + 1)
    return max(pooled, min(float(surely.max()), 1.01 * _ALIKE)), (pairs >= 100) & (
        each < _UNLIKE + 1 / np.sqrt(pairs + 1)
    )
