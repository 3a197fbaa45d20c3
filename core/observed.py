"""The known entries of a matrix. A zero is an observation like any other."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from core.arrays import Flags, Floats, Indices


@dataclass(frozen=True, eq=False)
class Observed:
    """Entries in CSR order: by row, then by column, each cell once. `core.intake` builds one from raw input."""

    shape: tuple[int, int]
    starts: Indices
    cols: Indices
    values: Floats

    @classmethod
    def from_sorted(cls, shape: tuple[int, int], rows: Indices, cols: Indices, values: Floats) -> "Observed":
        starts = np.searchsorted(rows, np.arange(shape[0] + 1, dtype=rows.dtype))
        return cls(shape, starts, cols.astype(np.int32, copy=False), values.astype(np.float64, copy=False))

    @classmethod
    def whole(cls, matrix: Floats) -> "Observed":
        m, n = matrix.shape
        return cls((m, n), np.arange(m + 1) * n, np.tile(np.arange(n, dtype=np.int32), m), matrix.ravel())

    def __len__(self) -> int:
        return len(self.values)

    @property
    def density(self) -> float:
        return len(self) / (self.shape[0] * self.shape[1])

    @cached_property
    def counts(self) -> Indices:
        """How many entries each row has."""
        return np.diff(self.starts)

    @cached_property
    def col_counts(self) -> Indices:
        return np.bincount(self.cols, minlength=self.shape[1])

    @cached_property
    def rows(self) -> Indices:
        return np.repeat(np.arange(self.shape[0], dtype=np.int32), self.counts)

    @cached_property
    def T(self) -> "Observed":
        by_column = sp.csr_array((self.values, self.cols, self.starts.astype(np.int32)), shape=self.shape).tocsc()
        starts = by_column.indptr.astype(np.int64)
        rows = by_column.indices.astype(np.int32, copy=False)
        transposed = Observed(
            (self.shape[1], self.shape[0]), starts, rows, np.asarray(by_column.data, dtype=np.float64)
        )
        # A twin and not self: a reference cycle would hold the arrays until the next garbage collection.
        vars(transposed)["T"] = self.with_values(self.values)
        return transposed

    def with_values(self, values: Floats) -> "Observed":
        """Other values on the same pattern, which keeps what has been worked out about it."""
        twin = replace(self, values=values)
        shared = ("counts", "col_counts", "rows")
        vars(twin).update({name: vars(self)[name] for name in shared if name in vars(self)})
        return twin

    def without(self, positions: Indices) -> "Observed":
        """All entries but those at these sorted positions."""
        kept = np.ones(len(self), dtype=bool)
        kept[positions] = False
        starts = self.starts - np.searchsorted(positions, self.starts)
        return Observed(self.shape, starts, self.cols[kept], self.values[kept])

    def row_block(self, start: int, stop: int) -> "Observed":
        entries = slice(self.starts[start], self.starts[stop])
        starts = self.starts[start : stop + 1] - self.starts[start]
        return Observed((stop - start, self.shape[1]), starts, self.cols[entries], self.values[entries])

    def select_rows(self, chosen: Flags) -> "Observed":
        kept = np.repeat(chosen, self.counts)
        starts = np.concatenate([[0], np.cumsum(self.counts[chosen])])
        return Observed((len(starts) - 1, self.shape[1]), starts, self.cols[kept], self.values[kept])

    def row_sums(self, values: Floats) -> Floats:
        sums, filled = np.zeros(self.shape[0]), self.counts > 0
        sums[filled] = np.add.reduceat(values, self.starts[:-1][filled])
        return sums

    def col_sums(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.cols, values, self.shape[1]), dtype=np.float64)

    def col_means(self) -> Floats:
        """A column with no entries gets the mean of all entries."""
        overall = np.full(self.shape[1], self.values.mean())
        return np.divide(self.col_sums(self.values), self.col_counts, out=overall, where=self.col_counts > 0)

    def positions(self, rows: Indices, cols: Indices) -> Indices:
        """Where these cells stand in `values`, or -1 for a gap. By bisection, which reads only the rows asked for."""
        low = self.starts[rows]
        high = self.starts[rows + 1]
        end = self.starts[rows + 1]
        while (searching := low < high).any():
            middle = (low + high) // 2
            before = searching & (self.cols.take(middle, mode="clip") < cols)
            low = np.where(before, middle + 1, low)
            high = np.where(searching & ~before, middle, high)
        return np.where((low < end) & (self.cols.take(low, mode="clip") == cols), low, -1)

    def dense(self, values: Floats) -> Floats:
        """The values on this pattern, with zeros in the gaps."""
        if self.density == 1:
            return values.reshape(self.shape).copy()
        matrix = np.zeros(self.shape)
        matrix.ravel()[self._cells] = values
        return matrix

    @cached_property
    def _cells(self) -> Indices:
        return self.rows.astype(np.int64) * self.shape[1] + self.cols
