"""The matrix as solvers see it: without empty rows and columns, and always turned the same way."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from rankfill.data.changes import Compacted
from rankfill.data.entries import Entries, Observed
from rankfill.data.errors import InvalidInput
from rankfill.kernels.arrays import Flags, Floats
from rankfill.linalg.factors import Factors
from rankfill.linalg.lowrank import LowRank
from rankfill.linalg.products import sample
from rankfill.preprocessing.units import Scaling, detect_scaling


@dataclass(frozen=True, eq=False)
class Orientation:
    """The side that has units of its own becomes the columns; failing that, the shorter side does.

    A matrix and its transpose so get the very same solve.
    """

    observed: Entries
    scaling: Scaling
    transposed: bool
    filled_rows: Flags
    filled_cols: Flags
    """These two refer to the caller's matrix."""

    @classmethod
    def of(cls, original: Entries, scaling: Scaling | None) -> Orientation:
        filled_rows, filled_cols = original.counts > 0, original.col_counts > 0
        is_compact = filled_rows.all() and filled_cols.all()
        compact = original if is_compact else original.changed(Compacted(filled_rows, filled_cols))
        scaling = scaling or detect_scaling(compact)
        transposed = scaling == "rows" or (scaling == "none" and _prefers_transpose(compact))
        return cls(compact.T if transposed else compact, scaling, transposed, filled_rows, filled_cols)

    @classmethod
    def unchanged(cls, original: Entries, scaling: Scaling | None) -> Orientation:
        m, n = original.shape
        if scaling == "rows":
            raise InvalidInput("solver.scaling: this solver can scale columns, but not rows.")
        return cls(original, scaling or "none", False, np.ones(m, dtype=bool), np.ones(n, dtype=bool))

    @property
    def original_shape(self) -> tuple[int, int]:
        return len(self.filled_rows), len(self.filled_cols)

    def restore(self, factors: Factors, fitted_on: Entries | None = None) -> Factors:
        """Back in the caller's shape, where an empty row or column is the average of the others."""
        rows, cols = self._turned(self.filled_rows, self.filled_cols)
        used_rows, used_cols = (
            self._turned(fitted_on.counts > 0, fitted_on.col_counts > 0) if fitted_on else (rows, cols)
        )
        by_row, by_col = partial(_averaged, rows, used_rows), partial(_averaged, cols, used_cols)
        if not (used_rows.all() and used_cols.all()):
            x = factors.low_rank
            size = float(x.s.max(initial=0.0)) or 1.0
            factors = Factors(
                LowRank.from_factors(by_row(x.u), by_col(x.v * (x.s / size))).times(size),
                by_row(factors.row_offsets),
                by_col(factors.col_offsets),
                by_row(factors.row_scales),
                by_col(factors.col_scales),
            )
        return factors.T if self.transposed else factors

    def turn[E: Entries](self, entries: E) -> E:
        """Entries of the caller's shape turned as the solver's are, or back, empty rows and columns included."""
        return entries.T if self.transposed else entries

    def forward(self, entries: Observed) -> Observed:
        """Some of the caller's entries, as the solver sees them."""
        return self.turn(entries.changed(Compacted(self.filled_rows, self.filled_cols)))

    def restore_entries(self, entries: Observed) -> Observed:
        compact = self.turn(entries)
        rows = np.flatnonzero(self.filled_rows)[compact.rows]
        cols = np.flatnonzero(self.filled_cols)[compact.cols]
        return Observed.from_sorted(self.original_shape, rows, cols, compact.values)

    def restore_flags(self, rows: np.ndarray, cols: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What is said of each of the solver's rows and columns, for the caller's. The empty ones get zeros."""
        full_rows, full_cols = (np.zeros((size, *rows.shape[1:]), rows.dtype) for size in self.original_shape)
        full_rows[self.filled_rows], full_cols[self.filled_cols] = self._turned(rows, cols)
        return full_rows, full_cols

    def factors_of(self, factors: Factors) -> tuple[Floats, Floats]:
        """Factors of the caller's shape, as one product in this orientation."""
        rows = np.flatnonzero(self.filled_rows)
        cols = np.flatnonzero(self.filled_cols)
        return self._turned(factors.row_factors(rows), factors.col_factors(cols))

    def _turned(self, by_row: np.ndarray, by_col: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (by_col, by_row) if self.transposed else (by_row, by_col)


def _prefers_transpose(observed: Entries) -> bool:
    """A square goes by its first uneven count, or else by a sum over the entries that transposing turns round."""
    m, n = observed.shape
    if m != n:
        return m < n
    if (differs := observed.counts != observed.col_counts).any():
        return bool((observed.counts < observed.col_counts)[differs.argmax()])
    marks, unit = np.random.default_rng(0).standard_normal((m, 2)), observed.rms() or 1.0
    turned = marks[:, ::-1] * [1, -1]
    tilt = observed.total(lambda part, rows: sample(part, marks[rows], turned) @ (3 + part.values / unit))
    return bool(tilt > 1e-9 * np.sqrt(len(observed)))


def _averaged(filled: Flags, used: Flags, values: Floats) -> Floats:
    """The values in the places that are filled, and the mean of the used ones in all others."""
    full = np.empty((len(filled), *values.shape[1:]))
    full[filled] = values
    full[~used] = full[used].mean(axis=0)
    return full
