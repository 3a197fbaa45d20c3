"""The known entries of a matrix, held whole or in parts. A zero is an observation like any other."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, Self, cast

import numpy as np
import scipy.sparse as sp

from rankfill.kernels import cells
from rankfill.kernels.arrays import Flags, Floats, Indices, ranges, rms, starts_of

_COUNTED_AT_ONCE = 1 << 22
MANY_ENTRIES = 500_000
"""Past this, solvers skip the tuning runs that seldom pay."""

type Visit[R] = Callable[[Observed, slice], R]
"""Gets a run of whole rows, and their place among all rows. It may be sent to another machine, with what it uses."""
Term = Callable[[Floats], Floats]


class Entries(ABC):
    """Entries that can be visited part by part. `Observed` is held whole, and `Partitioned` is not."""

    shape: tuple[int, int]
    starts: Indices
    """How many entries come before each row, and at the end how many there are."""

    @abstractmethod
    def total[R](self, visit: Visit[R]) -> R:
        """The sum of the visits to all parts: see `added_up`."""

    @abstractmethod
    def changed(self, change: Change) -> Self: ...

    @abstractmethod
    def whole(self) -> Observed:
        """All the entries in this process, with 64-bit values."""

    @property
    @abstractmethod
    def T(self) -> Self: ...

    @property
    @abstractmethod
    def col_counts(self) -> Indices: ...

    def kept(self) -> Self:
        """The same entries with their pending changes applied once, where memory allows."""
        return self

    def __len__(self) -> int:
        return int(self.starts[-1])

    @property
    def density(self) -> float:
        return len(self) / (self.shape[0] * self.shape[1])

    @cached_property
    def counts(self) -> Indices:
        """How many entries each row has."""
        return np.diff(self.starts)

    def by_row(self, visit: Visit[np.ndarray]) -> np.ndarray:
        """The visits' results, one under the other."""
        return stacked(self.total(lambda part, rows: [visit(part, rows)]))

    def row_totals(self, term: Term = np.asarray) -> Floats:
        return self.by_row(lambda part, _: part.row_sums(term(part.values)))

    def col_totals(self, term: Term = np.asarray) -> Floats:
        return self.total(lambda part, _: part.col_sums(term(part.values)))

    def mean(self) -> float:
        return self.total(lambda part, _: float(part.values.sum())) / len(self)

    def col_means(self) -> Floats:
        """A column with no entries gets the mean of all entries."""
        sums = self.col_totals()
        overall = np.full(self.shape[1], sums.sum() / len(self))
        return np.divide(sums, self.col_counts, out=overall, where=self.col_counts > 0)

    def squared_norm(self) -> float:
        return self.total(lambda part, _: float(part.values @ part.values))

    def rms(self) -> float:
        count = len(self)
        return math.hypot(*self.total(lambda part, _: [rms(part.values) * math.sqrt(len(part) / count)]))

    def at_positions(self, positions: Indices) -> tuple[Indices, Indices, Floats]:
        """The rows, columns and values of the entries at these places in the order of all."""
        rows = np.searchsorted(self.starts, positions, side="right") - 1

        def pick(part: Observed, rows: Indices, into_row: Indices) -> Floats:
            return np.column_stack([part.cols[part.starts[rows] + into_row], part.values[part.starts[rows] + into_row]])

        cols, values = self.ask_rows(pick, rows, positions - self.starts[rows]).T
        return rows, cols.astype(np.int32), values.copy()

    def ask_rows(
        self, ask: Callable[[Observed, Indices, Indices], np.ndarray], rows: Indices, keys: Indices
    ) -> np.ndarray:
        """ask(part, rows, keys) for rows in any order, each put to the part that holds it."""
        order = np.argsort(rows, kind="stable")
        rows, keys = rows[order], keys[order]

        def visit(part: Observed, span: slice) -> np.ndarray:
            own = slice(*np.searchsorted(rows, [span.start, span.stop]))
            return ask(part, rows[own] - span.start, keys[own])

        answers = np.empty_like(found := self.by_row(visit))
        answers[order] = found
        return answers

    def values_at(self, rows: Indices, cols: Indices) -> Floats:
        """The values of these cells, which broadcast, with NaN for a gap."""

        def look_up(part: Observed, rows: Indices, cols: Indices) -> Floats:
            positions = part.positions(rows, cols)
            return np.where(positions < 0, np.nan, part.values[positions]) if len(part) else positions * np.nan

        rows, cols = np.broadcast_arrays(rows, cols)
        return self.ask_rows(look_up, rows.ravel(), cols.ravel()).reshape(rows.shape)

    def dense_rows(self, rows: Indices) -> Floats:
        """These rows, with NaN in their gaps."""

        def spread_out(part: Observed, rows: Indices, _: Indices) -> Floats:
            return part.select_rows(rows).written_over(np.full((len(rows), part.shape[1]), np.nan))

        return self.ask_rows(spread_out, rows, rows)

    def probe(self, count: int) -> Floats:
        """A sample of up to `count` values, at even steps."""
        return self.at_positions(np.arange(0, len(self), len(self) // count + 1))[2]


@dataclass(frozen=True, eq=False)
class Observed(Entries):
    """In CSR order: by row, then by column, each cell once. `intake` builds one from raw input.

    As read or stored, the values have 32 bits where that loses nothing, and may lie on a disk or in a bucket.
    Arithmetic is for what `whole`, `row_block` and `select_rows` give.
    """

    shape: tuple[int, int]
    starts: Indices
    cols: Indices
    values: Floats

    @classmethod
    def from_sorted(cls, shape: tuple[int, int], rows: Indices, cols: Indices, values: Floats) -> Observed:
        starts = np.searchsorted(rows, np.arange(shape[0] + 1, dtype=rows.dtype))
        return cls(shape, starts, cols.astype(np.int32, copy=False), values.astype(np.float64, copy=False))

    @classmethod
    def from_cells(cls, shape: tuple[int, int], rows: Indices, cols: Indices, values: Floats) -> Observed:
        """From entries in any order. Of those for one cell, the first counts."""
        first = np.unique(rows.astype(np.int64) * shape[1] + cols, return_index=True)[1]
        return cls.from_sorted(shape, rows[first], cols[first], values[first])

    @classmethod
    def full(cls, matrix: Floats) -> Observed:
        m, n = matrix.shape
        return cls((m, n), np.arange(m + 1) * n, np.tile(np.arange(n, dtype=np.int32), m), matrix.ravel())

    @classmethod
    def stack(cls, parts: list[Observed]) -> Observed:
        starts = starts_of(np.concatenate([part.counts for part in parts]))
        cols = np.concatenate([part.cols for part in parts])
        return cls((len(starts) - 1, parts[0].shape[1]), starts, cols, np.concatenate([part.values for part in parts]))

    def total[R](self, visit: Visit[R]) -> R:
        return visit(self, slice(0, self.shape[0]))

    def changed(self, change: Change) -> Observed:
        return change.applied(self, slice(0, self.shape[0]))

    def whole(self) -> Observed:
        is_ready = isinstance(self.values, np.ndarray) and self.values.dtype == np.float64
        return self if is_ready else self.row_block(0, self.shape[0])

    @cached_property
    def T(self) -> Observed:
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

    def with_values(self, values: Floats) -> Observed:
        """Other values on the same pattern, which keeps what has been worked out about it."""
        twin = Observed(self.shape, self.starts, self.cols, values)
        shared = ("counts", "col_counts", "rows", "_cells")
        vars(twin).update({name: vars(self)[name] for name in shared if name in vars(self)})
        return twin

    def without(self, positions: Indices) -> Observed:
        """All entries but those at these sorted positions."""
        kept = np.ones(len(self), dtype=bool)
        kept[positions] = False
        starts = self.starts - np.searchsorted(positions, self.starts)
        return Observed(self.shape, starts, self.cols[kept], self.values[kept])

    def only(self, positions: Indices) -> Observed:
        """The entries at these sorted positions."""
        return Observed(
            self.shape, np.searchsorted(positions, self.starts), self.cols[positions], self.values[positions]
        )

    def row_block(self, start: int, stop: int, dtype: type | None = np.float64) -> Observed:
        entries = slice(self.starts[start], self.starts[stop])
        starts = self.starts[start : stop + 1] - self.starts[start]
        values = np.asarray(self.values[entries], dtype)
        return Observed((stop - start, self.shape[1]), starts, self.cols[entries], values)

    def col_block(self, start: int, stop: int) -> Observed:
        rows = np.arange(self.shape[0])
        firsts, lasts = (self.first_from(rows, np.full(len(rows), col)) for col in (start, stop))
        picked, starts = ranges(firsts, lasts), starts_of(lasts - firsts)
        return Observed((len(rows), stop - start), starts, self.cols[picked] - np.int32(start), self.values[picked])

    def select_rows(self, rows: Indices) -> Observed:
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
        found = self.first_from(rows, cols)
        return np.where((found < self.starts[rows + 1]) & (self._col_at(found) == cols), found, -1)

    def dense(self, values: Floats) -> Floats:
        """The values on this pattern, with zeros in the gaps."""
        if self.density == 1:
            return values.reshape(self.shape).astype(np.float64)
        matrix = np.zeros(self.shape)
        matrix.ravel()[self._cells] = values
        return matrix

    def mask(self) -> Flags:
        """For every cell, whether it is observed."""
        return self.dense(np.ones(len(self))) > 0

    def written_over(self, matrix: Floats) -> Floats:
        """The matrix, changed in place to hold these entries."""
        matrix[self.rows, self.cols] = self.values
        return matrix

    def nth_gaps(self, rows: Indices, numbers: Indices) -> Indices:
        """The column of each row's gap with this number, from 0."""
        firsts = self.starts[rows]
        return numbers + self._bisect(rows, lambda at: self._col_at(at) - (at - firsts) <= numbers) - firsts

    def run_around(self, rows: Indices, cols: Indices) -> Indices:
        """For each of these gaps, the column at which its run of gaps starts, and the one past its end."""
        found = self.first_from(rows, cols)
        start = np.where(found > self.starts[rows], self._col_at(found - 1) + 1, 0)
        return np.column_stack([start, np.where(found < self.starts[rows + 1], self._col_at(found), self.shape[1])])

    def first_from(self, rows: Indices, cols: Indices) -> Indices:
        """Each row's first position that is not left of its column."""
        return self._bisect(rows, lambda at: self._col_at(at) < cols)

    def _bisect(self, rows: Indices, is_before: Callable[[Indices], Flags]) -> Indices:
        """Each row's first position that is not before the one sought. It reads only those rows."""
        low, high = self.starts[rows], self.starts[rows + 1]
        while (searching := low < high).any():
            middle = (low + high) // 2
            before = searching & is_before(middle)
            low = np.where(before, middle + 1, low)
            high = np.where(searching & ~before, middle, high)
        return low

    def _col_at(self, positions: Indices) -> Indices:
        return self.cols[np.clip(positions, 0, len(self) - 1)] if len(self) else positions * 0

    @cached_property
    def _cells(self) -> Indices:
        return self.rows.astype(np.int64) * self.shape[1] + self.cols


class Change(ABC):
    """A transformation of entries that can be applied to one part at a time."""

    @abstractmethod
    def applied(self, part: Observed, rows: slice) -> Observed:
        """The part after the change. `rows` is its place among all rows."""

    @property
    def T(self) -> Change:
        """The change that does the same to the transpose."""
        raise TypeError(f"{type(self).__name__} goes by rows only")

    def counted(self, by_row: Indices, by_col: Indices) -> tuple[Indices, Indices]:
        """The number of entries in each row and each column afterwards."""
        return by_row, by_col

    def renumbered(self, row: int) -> int:
        """The row's index afterwards."""
        return row


def added_up[R](results: Iterable[R]) -> R:
    """Their sum by `+=`, which joins lists; tuples add item by item. The first result is changed in place."""
    return reduce(_add, results)


def stacked(arrays: list[np.ndarray]) -> np.ndarray:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _add(left: Any, right: Any) -> Any:
    if isinstance(left, tuple):
        return tuple(map(_add, left, right, strict=True))
    left += right
    return left
