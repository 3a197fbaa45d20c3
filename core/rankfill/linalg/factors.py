"""A fitted value for every cell: low-rank plus offsets, in the data's units."""

from dataclasses import dataclass

import numpy as np

from rankfill.kernels import sparse
from rankfill.kernels.arrays import Floats, Indices
from rankfill.kernels.lanes import padded
from rankfill.linalg.lowrank import LowRank


@dataclass(frozen=True, eq=False)
class Surface:
    """low_rank + outer(row_offsets, col_scales) + outer(row_scales, col_offsets)

    The scales are 1 unless the columns, or the rows, have units of their own.
    """

    low_rank: LowRank
    row_offsets: Floats
    col_offsets: Floats
    row_scales: Floats
    col_scales: Floats

    @property
    def T(self) -> "Surface":
        return Surface(self.low_rank.T, self.col_offsets, self.row_offsets, self.col_scales, self.row_scales)

    def row_factors(self, rows: Indices) -> Floats:
        """With `col_factors`, the whole surface as one product."""
        parts = self.low_rank.u[rows], self.row_offsets[rows][..., None], self.row_scales[rows][..., None]
        return np.concatenate(parts, axis=-1)

    def col_factors(self, cols: Indices) -> Floats:
        x = self.low_rank
        parts = x.v[cols] * x.s, self.col_scales[cols][..., None], self.col_offsets[cols][..., None]
        return np.concatenate(parts, axis=-1)

    def at(self, rows: Indices, cols: Indices) -> Floats:
        """Pairs of indices, or a column of rows against all of `cols`.

        Not BLAS, whose rounding of a cell depends on what else is asked for.
        """
        is_grid = rows.ndim == 2
        places = np.arange(len(cols), dtype=np.int32)
        starts = np.arange(len(rows) + 1) * (len(cols) if is_grid else 1)
        values, factors = np.empty(starts[-1]), (self.row_factors(rows.ravel()), self.col_factors(cols))
        sparse.sample(
            starts, np.tile(places, len(rows)) if is_grid else places, *map(padded, factors), values, 0, len(rows)
        )
        return values.reshape(len(rows), len(cols)) if is_grid else values
