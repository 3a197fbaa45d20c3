"""Groups of rows and columns that share no entry with each other."""

from dataclasses import dataclass

import numpy as np

from rankfill.data.entries import Entries, Observed, stacked
from rankfill.data.predictor import Refinement
from rankfill.kernels import cells
from rankfill.kernels.arrays import Flags, Floats, Indices

_EMPTY = -1


@dataclass(frozen=True, eq=False)
class Blocks:
    """The connected component of each row and each column."""

    of_row: Indices
    of_col: Indices
    col_means: Floats

    @classmethod
    def find(cls, observed: Entries) -> Blocks | None:
        """None where all the entries are connected."""
        firsts, links = observed.total(_links)
        of_col = np.where(observed.col_counts > 0, links.tops(), _EMPTY)
        if np.count_nonzero(of_col == np.arange(len(of_col))) == 1:
            return None
        return cls(np.where(observed.counts > 0, of_col[stacked(firsts)], _EMPTY), of_col, observed.col_means())

    @property
    def count(self) -> int:
        return len(np.unique(self.of_row[self.of_row != _EMPTY]))

    def separate(self, rows: Indices, cols: Indices) -> Flags:
        """Whether each cell's row and column lie in different blocks."""
        of_row, of_col = self.of_row[rows], self.of_col[cols]
        return np.asarray((of_row != of_col) & (of_col != _EMPTY))


@dataclass(frozen=True, eq=False)
class Cuts:
    """Splits of the matrix in two, with too little across them to tie one side's factors to the other's.

    For each cut, a row or a column is on side -1 or 1, or is 0 if it reaches both.
    """

    of_row: Indices
    of_col: Indices

    def separate(self, rows: Indices, cols: Indices) -> Flags:
        return np.asarray((self.of_row[rows] * self.of_col[cols] < 0).any(axis=-1))


@dataclass(frozen=True, eq=False)
class WithinBlocks(Refinement):
    """Nothing ties one block's factors to another's, so a cell between two gets its column's mean."""

    kind = "within_blocks"
    blocks: Blocks

    def at(self, rows: Indices, cols: Indices) -> Floats:
        return np.where(self.blocks.separate(rows, cols), self.blocks.col_means[cols], self.base.at(rows, cols))


@dataclass
class _Links:
    """For each column, one that it is tied to."""

    leaders: Indices

    def __iadd__(self, other: _Links) -> _Links:
        pairs = np.column_stack([np.arange(len(self.leaders), dtype=np.int32), other.leaders])
        cells.link_columns(np.arange(0, pairs.size + 1, 2), pairs.ravel(), self.leaders)
        return self

    def tops(self) -> Indices:
        tops = self.leaders
        while ((higher := tops[tops]) != tops).any():
            tops = higher
        return tops


def _links(part: Observed, _rows: slice) -> tuple[list[Indices], _Links]:
    """With a column of each row."""
    leaders = np.arange(part.shape[1], dtype=np.int32)
    cells.link_columns(part.starts, part.cols, leaders)
    return [part.cols.take(part.starts[:-1], mode="clip")], _Links(leaders)
