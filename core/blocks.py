"""Groups of rows and columns that share no entry with each other."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from core.arrays import Floats, Indices
from core.entries import Entries, stacked
from core.kernels import cells
from core.observed import Observed

_EMPTY = -1


@dataclass(frozen=True, eq=False)
class Blocks:
    """Each line's block. Nothing ties the blocks' factors together, so a cell between two gets its column's mean."""

    of_row: Indices
    of_col: Indices
    col_means: Floats

    @classmethod
    def find(cls, observed: Entries) -> "Blocks | None":
        """None where all the lines that have entries hang together."""
        n = observed.shape[1]
        firsts, leaders = observed.total(_links)
        cols = np.tile(np.arange(n), len(leaders))
        links = sp.coo_array((np.ones(len(cols)), (cols, stacked(leaders))), shape=(n, n))
        count, of_col = connected_components(links, connection="weak")
        empty = observed.col_counts == 0
        if count - empty.sum() == 1:
            return None
        of_col[empty] = _EMPTY
        return cls(np.where(observed.counts > 0, of_col[stacked(firsts)], _EMPTY), of_col, observed.col_means())

    @property
    def count(self) -> int:
        return len(np.unique(self.of_row[self.of_row != _EMPTY]))

    def separate(self, rows: Indices, cols: Indices) -> np.ndarray:
        of_row, of_col = self.of_row[rows], self.of_col[cols]
        return np.asarray((of_row != of_col) & (of_col != _EMPTY))


def _links(part: Observed, _rows: slice) -> tuple[list[Indices], list[Indices]]:
    """A column of each row, and for each column one that it is tied to."""
    leaders = np.arange(part.shape[1], dtype=np.int32)
    cells.link_columns(part.starts, part.cols, leaders)
    return [part.cols.take(part.starts[:-1], mode="clip")], [leaders]
