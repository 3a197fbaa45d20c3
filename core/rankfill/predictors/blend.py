"""A predictor plus the weighted changes that other guesses make to it."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from rankfill.data.dataset import Dataset, Trusted
from rankfill.data.predictor import Refinement
from rankfill.kernels.arrays import Floats, Indices
from rankfill.linalg.factors import Factors
from rankfill.predictors.neighbors import MOST_CANDIDATES, Neighbors, column_blocks
from rankfill.predictors.tiles import Table
from rankfill.preprocessing.bounds import Limits
from rankfill.preprocessing.standardization import ZScores

_MOST_CANDIDATE_CELLS = 5_000_000


@dataclass(frozen=True, eq=False)
class Blend(Refinement):
    """`blending.py` fits one."""

    kind = "blend"
    factors: Factors
    limits: Limits
    trusted: Trusted
    changes: Floats
    """For every cell, what to add to the base's value within the limits. Zero where a cell was observed."""
    row_weights: Floats
    """The weights of the neighbours' guesses for a new row, which has no place in the order."""
    change_units: ZScores = field(default_factory=lambda: ZScores(np.zeros(1), np.ones(1)))

    def at(self, rows: Indices, cols: Indices) -> Floats:
        changes = self.changes[rows, cols] * self.change_units.at(rows, cols).scale
        return self.limits.clip(self.base.at(rows, cols), cols) + changes

    def fold_in(self, new_rows: Dataset) -> Floats:
        fills = self.limits.clip(self.base.fold_in(new_rows))
        if not self.row_weights.any() or np.ptp(self.factors.row_scales) > 0:
            return fills
        units, neighbors = self._candidates
        asked, changes = Table.of(fills.copy(), new_rows.observed, units), np.zeros(fills.shape)
        for block, own in neighbors:
            guesses = own.guesses(asked[:, block], np.full(len(fills), -1))
            changes[:, block] = np.tensordot(self.row_weights, guesses - asked.values[:, block], 1)
        return fills + changes * units.scale * (new_rows.observed.counts > 0)[:, None]

    @cached_property
    def _candidates(self) -> tuple[ZScores, list[tuple[slice, Neighbors]]]:
        m, n = self.changes.shape
        rows = np.arange(0, m, -(-m // min(MOST_CANDIDATES, _MOST_CANDIDATE_CELLS // n + 100)))
        known = self.trusted.rows(rows)
        units = ZScores.of(self.factors, known)
        table = Table.of(self.limits.clip(self.at(rows[:, None], np.arange(n))), known, units)
        return units, [(block, Neighbors(table[:, block])) for block in column_blocks(table.values.shape)]
