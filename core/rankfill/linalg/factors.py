"""Low-rank factors with offsets, in the data's units."""

from dataclasses import dataclass

import numpy as np

from rankfill.kernels.arrays import Floats, Indices
from rankfill.linalg.lowrank import LowRank
from rankfill.linalg.products import cell_values


@dataclass(frozen=True, eq=False)
class Factors:
    """low_rank + outer(row_offsets, col_scales) + outer(row_scales, col_offsets)

    The scales are 1 unless the columns, or the rows, have units of their own.
    """

    low_rank: LowRank
    row_offsets: Floats
    col_offsets: Floats
    row_scales: Floats
    col_scales: Floats

    @property
    def T(self) -> Factors:
        return Factors(self.low_rank.T, self.col_offsets, self.row_offsets, self.col_scales, self.row_scales)

    def row_factors(self, rows: Indices) -> Floats:
        """A cell is its row's times its column's `col_factors`, offsets included."""
        parts = self.low_rank.u[rows], self.row_offsets[rows][..., None], self.row_scales[rows][..., None]
        return np.concatenate(parts, axis=-1)

    def col_factors(self, cols: Indices) -> Floats:
        x = self.low_rank
        parts = x.v[cols] * x.s, self.col_scales[cols][..., None], self.col_offsets[cols][..., None]
        return np.concatenate(parts, axis=-1)

    def at(self, rows: Indices, cols: Indices) -> Floats:
        return cell_values(self.row_factors(rows), self.col_factors(cols))

    def average_row(self) -> Floats:
        """The mean of `row_factors`."""
        return self.row_factors(np.arange(len(self.row_offsets))).mean(axis=0)

    def average_col(self) -> Floats:
        return self.col_factors(np.arange(len(self.col_offsets))).mean(axis=0)
