"""Groups of rows and columns that share no entry with each other."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from core.arrays import Floats, Indices
from core.observed import Observed

_EMPTY = -1


@dataclass(frozen=True, eq=False)
class Blocks:
    """Each line's block. Nothing ties the blocks' factors together, so a cell between two gets its column's mean."""

    of_row: Indices
    of_col: Indices
    col_means: Floats

    @classmethod
    def find(cls, observed: Observed) -> "Blocks | None":
        """None where all the lines that have entries hang together."""
        m, n = observed.shape
        starts = np.append(observed.starts, np.full(n, len(observed))).astype(np.int32)
        links = sp.csr_array((np.ones(len(observed)), observed.cols + np.int32(m), starts), shape=(m + n, m + n))
        n_parts, labels = connected_components(links, connection="weak")
        empty = np.concatenate([observed.counts, observed.col_counts]) == 0
        if n_parts - empty.sum() == 1:
            return None
        labels[empty] = _EMPTY
        return cls(labels[:m], labels[m:], observed.col_means())

    @property
    def count(self) -> int:
        return len(np.unique(self.of_row[self.of_row != _EMPTY]))

    def separate(self, rows: Indices, cols: Indices) -> np.ndarray:
        of_row, of_col = self.of_row[rows], self.of_col[cols]
        return np.asarray((of_row != of_col) & (of_col != _EMPTY))
