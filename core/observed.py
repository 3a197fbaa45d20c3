"""Entries that one process holds whole: a small matrix, or a part of a large one."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, cast

import numpy as np
import scipy.sparse as sp

from core.arrays import Floats, Indices, ranges, starts_of
from core.entries import Entries, R, Visit
from core.kernels import cells

if TYPE_CHECKING:
    from core.changes import Change

_COUNTED_AT_ONCE = 1 << 22


@dataclass(frozen=True, eq=False)
class Observed(Entries):
    """In CSR order: by row, then by column, each cell once. `core.intake` builds one from raw input.

    As read or stored, the values have 32 bits where that loses nothing, and may lie on a disk or in a bucket.
    Arithmetic is for what `whole`, `row_block` and `select_rows` give.
    """

    shape: tuple[int, int]
    starts: Indices
    cols: Indices
    values: Floats

    @classmethod
    def from_sorted(cls, shape: tuple[int, int], rows: Indices, cols: Indices, values: Floats) -> "Observed":
        starts = np.searchsorted(rows, np.arange(shape[0] + 1, dtype=rows.dtype))
        return cls(shape, starts, cols.astype(np.int32, copy=False), values.astype(np.float64, copy=False))

    @classmethod
    def full(cls, matrix: Floats) -> "Observed":
        m, n = matrix.shape
        return cls((m, n), np.arange(m + 1) * n, np.tile(np.arange(n, dtype=np.int32), m), matrix.ravel())

    @classmethod
    def stack(cls, parts: "list[Observed]") -> "Observed":
        starts = starts_of(np.concatenate([part.counts for part in parts]))
        cols = np.concatenate([part.cols for part in parts])
        return cls((len(starts) - 1, parts[0].shape[1]), starts, cols, np.concatenate([part.values for part in parts]))

    def total(self, visit: Visit[R]) -> R:
        return visit(self, slice(0, self.shape[0]))

    def changed(self, change: "Change") -> "Observed":
        return change.applied(self, slice(0, self.shape[0]))

    def whole(self) -> "Observed":
        is_ready = isinstance(self.values, np.ndarray) and self.values.dtype == np.float64
        return self if is_ready else self.row_block(0, self.shape[0])

    @cached_property
    def T(self) -> "Observed":
        # scipy gives both index arrays the wider one's type.
        starts = self.starts.astype(np.int32) if len(self) < 2**31 else self.starts
        by_column = sp.csr_array((self.values, self.cols, starts), shape=self.shape).tocsc()
        rows = by_column.indices.astype(np.int32, copy=False)
        transposed = Observed(self.shape[::-1], by_column.indptr.astype(np.int64), rows, cast(Floats, by_column.data))
        # A twin and not self: a reference cycle would hold the arrays until the next garbage collection.
        vars(transposed)["T"] = self.with_values(self.values)
        return transposed

    @cached_property
    def col_counts(self) -> Indices:
        counts = np.zeros(self.shape[1], dtype=np.int64)
        for start in range(0, len(self), _COUNTED_AT_ONCE):
            counts += np.bincount(self.cols[start : start + _COUNTED_AT_ONCE], minlength=self.shape[1])
        return counts

    @cached_property
    def rows(self) -> Indices:
        return np.repeat(np.arange(self.shape[0], dtype=np.int32), self.counts)

    def with_values(self, values: Floats) -> "Observed":
        """Other values on the same pattern, which keeps what has been worked out about it."""
        twin = Observed(self.shape, self.starts, self.cols, values)
        shared = ("counts", "col_counts", "rows", "_cells")
        vars(twin).update({name: vars(self)[name] for name in shared if name in vars(self)})
        return twin

    def without(self, positions: Indices) -> "Observed":
        """All entries but those at these sorted positions."""
        kept = np.ones(len(self), dtype=bool)
        kept[positions] = False
        starts = self.starts - np.searchsorted(positions, self.starts)
        return Observed(self.shape, starts, self.cols[kept], self.values[kept])

    def row_block(self, start: int, stop: int, dtype: type | None = np.float64) -> "Observed":
        entries = slice(self.starts[start], self.starts[stop])
        starts = self.starts[start : stop + 1] - self.starts[start]
        values = np.asarray(self.values[entries], dtype)
        return Observed((stop - start, self.shape[1]), starts, self.cols[entries], values)

    def col_block(self, start: int, stop: int) -> "Observed":
        rows = np.arange(self.shape[0])
        firsts, lasts = (self._first_from(rows, np.full(len(rows), col)) for col in (start, stop))
        picked, starts = ranges(firsts, lasts), starts_of(lasts - firsts)
        return Observed((len(rows), stop - start), starts, self.cols[picked] - np.int32(start), self.values[picked])

    def select_rows(self, rows: Indices) -> "Observed":
        firsts, lasts = self.starts[rows], self.starts[rows + 1]
        picked, starts = ranges(firsts, lasts), starts_of(lasts - firsts)
        return Observed((len(rows), self.shape[1]), starts, self.cols[picked], self.values[picked].astype(np.float64))

    def row_sums(self, values: Floats) -> Floats:
        sums, filled = np.zeros(self.shape[0]), self.counts > 0
        sums[filled] = np.add.reduceat(values, self.starts[:-1][filled], dtype=np.float64)
        return sums

    def col_sums(self, values: Floats) -> Floats:
        sums = np.zeros(self.shape[1])
        cells.add_at(self.cols, np.ascontiguousarray(values, np.float64), sums)
        return sums

    def positions(self, rows: Indices, cols: Indices) -> Indices:
        """Where these cells stand in `values`, or -1 for a gap."""
        found = self._first_from(rows, cols)
        return np.where((found < self.starts[rows + 1]) & (self._col_at(found) == cols), found, -1)

    def dense(self, values: Floats) -> Floats:
        """The values on this pattern, with zeros in the gaps."""
        if self.density == 1:
            return values.reshape(self.shape).astype(np.float64)
        matrix = np.zeros(self.shape)
        matrix.ravel()[self._cells] = values
        return matrix

    def _first_from(self, rows: Indices, cols: Indices) -> Indices:
        """Each row's first position that is not left of its column. By bisection, which reads only those rows."""
        low, high = self.starts[rows], self.starts[rows + 1]
        while (searching := low < high).any():
            middle = (low + high) // 2
            before = searching & (self._col_at(middle) < cols)
            low = np.where(before, middle + 1, low)
            high = np.where(searching & ~before, middle, high)
        return low

    def _col_at(self, positions: Indices) -> Indices:
        return self.cols[np.minimum(positions, len(self) - 1)]

    @cached_property
    def _cells(self) -> Indices:
        return self.rows.astype(np.int64) * self.shape[1] + self.cols
