"""What makes a cell easy or hard to fill, as numbers that mean the same for a gap and for a held-out entry."""

import math
from dataclasses import dataclass

import numpy as np

from rankfill.data.entries import Entries
from rankfill.data.gaps import SPARSE, Cells, gap_depth
from rankfill.kernels.arrays import Floats, Indices, rms
from rankfill.linalg.factors import Factors
from rankfill.linalg.products import multiply_transposed
from rankfill.model.calibration import CellTerms
from rankfill.preprocessing.ordering import Ordering
from rankfill.preprocessing.standardization import ZScores

OF_ROW, OF_COL, OF_DEPTH, OF_LEVEL, OF_CELL = slice(0, 3), slice(3, 6), slice(6, 8), slice(8, 10), slice(8, 11)
"""The places of the covariates. Those of the fill's level are the first of a cell's `CellTerms`."""
_MOST_COMPONENTS = 32


@dataclass(frozen=True, eq=False)
class Covariates:
    """Of the cells that one fit has not seen."""

    pattern: Entries
    """The entries that it has seen."""
    counts: tuple[Floats, Floats]
    """Of its rows and its columns. That all long ones have lost a share says nothing about a cell, and is undone."""
    ordering: Ordering
    terms: CellTerms

    @classmethod
    def of(
        cls, factors: Factors, pattern: Entries, entries: Entries, transposed: bool, ordering: Ordering, units: ZScores
    ) -> Covariates:
        """`entries` are all of them, whose gaps are the real ones."""
        left: Floats
        right: Floats
        if entries.density < SPARSE:
            left, right = np.zeros((entries.shape[0], 0)), np.zeros((entries.shape[1], 0))
        elif transposed:
            right, left = _propensity(factors.T, entries.T)
        else:
            left, right = _propensity(factors, entries)
        turn = -1 if transposed else 1
        records, variables = (pattern.counts, pattern.col_counts)[::turn]
        in_all = (entries.counts, entries.col_counts)[::turn][1]
        by_record = records * max((len(entries) - len(records)) / len(pattern), 1.0)
        by_variable = np.maximum(in_all - 1.0, variables) * (variables > 0)
        counts = (by_variable, by_record) if transposed else (by_record, by_variable)
        return cls(pattern, counts, ordering, CellTerms(units, left, right))

    def at(self, cells: Cells, fills: Floats) -> Floats:
        """A row for each cell: `count_terms` of its row and of its column, `depth_terms`, and its own `terms`."""
        panel = self.ordering.panel if self.ordering.is_by_time else None
        depth = (
            panel.depth(panel.series(self.pattern))[cells]
            if panel
            else gap_depth(self.pattern, cells, self.ordering.axes)
        )
        counts = (count_terms(own[at]) for own, at in zip(self.counts, cells, strict=True))
        return np.column_stack([*counts, depth_terms(depth), *self.terms.at(*cells, fills)])


def count_terms(counts: Floats | Indices) -> Floats:
    return np.column_stack([np.log1p(counts), 3 / (2 + counts), counts == 0])


def depth_terms(depth: Floats) -> Floats:
    """Errors grow with the depth, until the order has no more to tell."""
    return np.column_stack([np.log(depth), 3 * depth / (3 + depth)])


def _propensity(factors: Factors, entries: Entries) -> tuple[Floats, Floats]:
    """Two factors whose product is how far a row's values raise the log odds of a gap in each column.

    It is linear discriminant analysis on the rows' factors, shrunk to nothing where chance explains it.
    """
    m, n = entries.shape
    scores = np.column_stack(
        [factors.low_rank.u[:, :_MOST_COMPONENTS], factors.row_offsets / (rms(factors.row_offsets) * m**0.5 or 1.0)]
    )
    scores -= scores.mean(axis=0)
    variances, axes = np.linalg.eigh(scores.T @ scores)
    scores = scores @ (axes[:, variances > 1e-6] * np.sqrt(m / variances[variances > 1e-6]))
    spread, rank = entries.col_counts * (1 - entries.col_counts / m), scores.shape[1]
    if not rank:
        return scores, np.zeros((n, 0))
    sums = -entries.total(lambda part, rows: multiply_transposed(part, np.ones(len(part)), scores[rows]))
    chi_squared = np.einsum("jk,jk->j", sums, sums) / np.maximum(spread, 1)
    kept = np.maximum(1 - (rank + 3 * math.sqrt(2 * rank)) / np.maximum(chi_squared, 1e-9), 0) > 0
    slopes = sums * (kept * (1 - rank / np.maximum(chi_squared, 1e-9)) / np.maximum(spread, 1))[:, None]
    return (scores, slopes) if kept.any() else (scores[:, :0], slopes[:, :0])
