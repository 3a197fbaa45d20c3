"""Changes to entries that can be made part by part: standardising them, and leaving some out."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rankfill.data.entries import Change, Observed
from rankfill.kernels import cells
from rankfill.kernels.arrays import Flags, Floats, Indices


@dataclass(frozen=True, eq=False)
class Standardized(Change):
    """(value - row_offset * col_scale - col_offset * row_scale) / (row_scale * col_scale * unit)"""

    by_row: Floats
    by_col: Floats
    """An offset and a scale for each row, and for each column."""
    unit: float

    @classmethod
    def of(
        cls,
        shape: tuple[int, int],
        offsets: tuple[Floats | float, Floats | float] = (0.0, 0.0),
        scales: tuple[Floats | float, Floats | float] = (1.0, 1.0),
        unit: float = 1.0,
    ) -> Change:
        (row_offsets, col_offsets), shift = offsets, float(np.ravel(offsets[1])[0])
        if not (np.any(row_offsets) or np.any(col_offsets != shift) or any(np.any(side != 1) for side in scales)):
            return _Rescaled(shift, unit)
        by_row, by_col = np.empty((shape[0], 2)), np.empty((shape[1], 2))
        by_row[:, 0], by_col[:, 0] = offsets
        by_row[:, 1], by_col[:, 1] = scales
        return cls(by_row, by_col, float(unit))

    def applied(self, part: Observed, rows: slice) -> Observed:
        values = np.empty(len(part))
        cells.standardize(part.starts, part.cols, part.values, self.by_row[rows], self.by_col, self.unit, values)
        return part.with_values(values)

    @property
    def T(self) -> Standardized:
        return Standardized(self.by_col, self.by_row, self.unit)


@dataclass(frozen=True)
class _Rescaled(Change):
    """`Standardized` with one offset and one scale for all, so that none need be looked up."""

    shift: float
    unit: float

    def applied(self, part: Observed, rows: slice) -> Observed:
        values = part.values - self.shift
        values /= self.unit
        return part.with_values(values)

    @property
    def T(self) -> Self:
        return self


@dataclass(frozen=True, eq=False)
class Without(Change):
    """Drops these entries."""

    dropped: Observed

    def applied(self, part: Observed, rows: slice) -> Observed:
        own = self.dropped.row_block(rows.start, rows.stop)
        return part.without(part.positions(own.rows, own.cols))

    @property
    def T(self) -> Without:
        return Without(self.dropped.T)

    def counted(self, by_row: Indices, by_col: Indices) -> tuple[Indices, Indices]:
        return by_row - self.dropped.counts, by_col - self.dropped.col_counts


@dataclass(frozen=True, eq=False)
class Compacted(Change):
    """Drops the rows and columns that are not flagged, which must be empty."""

    rows: Flags
    cols: Flags

    def applied(self, part: Observed, rows: slice) -> Observed:
        starts = np.append(part.starts[:-1][self.rows[rows]], len(part))
        cols = part.cols if self.cols.all() else cells.taken(np.cumsum(self.cols, dtype=np.int32) - 1, part.cols)
        return Observed((len(starts) - 1, int(self.cols.sum())), starts, cols, part.values)

    @property
    def T(self) -> Compacted:
        return Compacted(self.cols, self.rows)

    def counted(self, by_row: Indices, by_col: Indices) -> tuple[Indices, Indices]:
        return by_row[self.rows], by_col[self.cols]

    def renumbered(self, row: int) -> int:
        return int(np.count_nonzero(self.rows[:row]))


class Ones(Change):
    """The pattern alone."""

    def applied(self, part: Observed, rows: slice) -> Observed:
        return part.with_values(np.ones(len(part)))

    @property
    def T(self) -> Ones:
        return self
